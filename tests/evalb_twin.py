"""A slow, obvious version of evalb's rules, for one pair of well-formed lines."""

import re
from itertools import product


def read(line):
    """The (tag, word) pairs, and the [start, end, label] of each bracket in opening order."""
    leaves, brackets, open_brackets = [], [], []
    for tag, word, opening, label in re.findall(
        r"\(\s*([^\s()]+)\s+([^\s()]*)\s*\)|(\()\s*([^\s()]*)|\)", line
    ):
        if tag:
            leaves.append((tag, word))
        elif opening:
            brackets.append([len(leaves), None, label])
            open_brackets.append(brackets[-1])
        else:
            open_brackets.pop()[1] = len(leaves)
    return leaves, brackets


def same(first, second, pairs):
    return first == second or (first, second) in pairs or (second, first) in pairs


def reduced(leaves, brackets, keep, parameters):
    counted = []
    for start, end, label in brackets:
        start, end, label = sum(keep[:start]), sum(keep[:end]), re.match("[^-=]*", label)[0]
        is_deleted = any(same(label, x, parameters.equal_labels) for x in parameters.deleted)
        if start < end and not is_deleted:
            counted.append((start, end, label))
    return [leaf for leaf, kept in zip(leaves, keep, strict=True) if kept], counted


def row(gold_line, test_line, parameters):
    """Length, status, matched, gold, test and crossing brackets, words and correct tags."""
    trees = read(gold_line), read(test_line)
    length = sum(tag not in parameters.deleted_for_length for tag, _ in trees[0][0])
    keeps = [[tag not in parameters.deleted for tag, _ in leaves] for leaves, _ in trees]
    if not any(keeps[1]):
        return [length, 2, *[0] * 6]
    if sum(keeps[0]) != sum(keeps[1]):
        quotes = [
            [
                i
                for i, (t, w) in enumerate(leaves)
                if t in parameters.quote_tags and w in list("'\"/")
            ]
            for leaves, _ in trees
        ]
        for i, j in product(*quotes):
            if keeps[0][i] != keeps[1][j] and sum(keeps[0][:i]) == sum(keeps[1][:j]):
                keeps[0][i] = keeps[1][j] = True
    (gold_leaves, gold), (test_leaves, test) = (
        reduced(*tree, keep, parameters) for tree, keep in zip(trees, keeps, strict=True)
    )
    pairs = list(zip(gold_leaves, test_leaves, strict=False))
    if len(gold_leaves) != len(test_leaves) or not all(
        same(a[1], b[1], parameters.equal_words) for a, b in pairs
    ):
        return [length, 1, *[0] * 6]
    unused = list(test)
    for *span, label in gold:
        for other in unused:
            fits = not parameters.labeled or same(label, other[2], parameters.equal_labels)
            if fits and span == list(other[:2]):
                unused.remove(other)
                break
    crossing = sum(any(a < s < b < e or s < a < e < b for a, b, _ in gold) for s, e, _ in test)
    tags = sum(same(a[0], b[0], parameters.equal_labels) for a, b in pairs)
    return [length, 0, len(test) - len(unused), len(gold), len(test), crossing, len(pairs), tags]
