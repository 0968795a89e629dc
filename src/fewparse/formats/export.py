"""The NEGRA export format, versions 3 and 4, in which phrases may have gaps.

Each line of a sentence is a word or a phrase: its text or `#number`, in version 4 its lemma, its tag
or category, its morphology, its function, its parent's number, and any secondary edges.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from fewparse._support.errors import FewparseError, InputError
from fewparse._support.files import split_tokens
from fewparse.trees.dialects import PENN
from fewparse.trees.dialects.dialect import Leaf
from fewparse.trees.markup import NOTATIONS, Bracket, Markup, Style, Written
from fewparse.trees.skeleton import count_wrappers, project
from fewparse.trees.symbols import EMPTY_ELEMENT, escape
from fewparse.trees.tree import Tree, walk

START = re.compile(r"^#BOS\s", re.MULTILINE)
STYLE = Style(PENN, NOTATIONS["export"])

_TREE = re.compile(r"^\s*[(\[]", re.MULTILINE)
_PHRASE = re.compile(r"#(\d{3,9})")
_NONE, _ROOT, _FIRST_PHRASE = "--", "0", 500

_Children = dict[str, list[Leaf | tuple[str, str]]]
"""For each phrase's number, its leaves and the numbers and labels of its phrases."""


def starts(head: str) -> bool:
    """Whether a file that starts with `head` is in this format. Its first word may be a bracket."""
    found = START.search(head)
    return found is not None and not _TREE.search(head, 0, found.start())


def read_export(lines: Iterable[str], source: str) -> Iterator[tuple[int, Tree]]:
    """Yield each tree with its line."""
    between: list[str] = []
    block: list[str] = []
    waiting, first, in_table = None, 0, False
    for number, line in enumerate(lines, 1):
        if line.startswith("#BOS") and block:
            break
        if block or line.startswith("#BOS"):
            first = first if block else number
            block.append(line)
        else:
            in_table = line.startswith("#BOT") or (in_table and not line.startswith("#EOT"))
            if line.strip() and not (in_table or line.startswith(("%%", "#EOT", "#FORMAT"))):
                raise InputError(source, number, f"expected #BOS, found {line[:40]!r}")
            between.append(line + "\n")
        if block and line.startswith("#EOS"):
            if waiting:
                yield waiting
            written = _sentence(block, source, first)
            markup = Markup(STYLE, written, "\n".join(block), before="".join(between))
            waiting, between, block = (first, project(written, STYLE).with_markup(markup)), [], []
    if block:
        raise InputError(source, first, "the sentence that starts here has no #EOS")
    if waiting and (last := waiting[1].markup):
        yield waiting[0], waiting[1].with_markup(last._replace(after="".join(between)))


def _sentence(block: list[str], source: str, first: int) -> Written:
    children: _Children = defaultdict(list)
    nodes = words = 0
    for number, line in enumerate(block[1:-1], first + 1):
        fields = split_tokens(re.sub(r"(^|\s)%%.*", "", line))
        if not fields:
            continue
        # Version 3 has no lemma, and secondary edges come in pairs.
        has_lemma = len(fields) % 2 == 0
        if len(fields) < 5 or not fields[4 + has_lemma].isdecimal():
            problem = "expected a word, a tag, morphology, a function and the parent's number"
            raise InputError(source, number, problem)
        word, (tag, _, function, parent) = fields[0], fields[1 + has_lemma : 5 + has_lemma]
        nodes += 1
        if phrase := _PHRASE.fullmatch(word):
            label = escape(tag if function in (_NONE, "-") else f"{tag}-{function}")
            children[parent].append((phrase[1], label))
            continue
        lemma = fields[1] if has_lemma and fields[1] != _NONE else None
        text = "\t".join([word, *fields[2 + has_lemma : 4 + has_lemma]])
        leaf = Leaf(word, escape(tag), True, "word", text, tag, lemma, words)
        children[parent].append(leaf.set_aside("empty") if tag == EMPTY_ELEMENT else leaf)
        words += 1
    name = "".join(split_tokens(block[0])[1:2])
    children[_ROOT].append(Leaf(name, "ID", False, "note", name, "ID", None, words))
    leaves, brackets = _descend(_by_first_word(children))
    if not (len(leaves) + len(brackets) == nodes + 2 and any(leaf.is_word for leaf in leaves)):
        problem = "this sentence is no tree: each node needs a parent, and each phrase some words"
        raise InputError(source, first, problem)
    return Written(leaves, brackets)


def _by_first_word(children: _Children) -> _Children:
    """Each phrase's children, in the order in which their first words come."""
    above = {n[0]: (up, n) for up, nodes in children.items() for n in nodes if len(n) == 2}
    leaves = [(up, n) for up, nodes in children.items() for n in nodes if isinstance(n, Leaf)]
    ordered: _Children = defaultdict(list)
    for parent, leaf in sorted(leaves, key=lambda item: item[1].position or 0):
        ordered[parent].append(leaf)
        while parent in above:
            parent, phrase = above.pop(parent)
            ordered[parent].append(phrase)
    return ordered


def _descend(children: _Children) -> Written:
    leaves: list[Leaf] = []
    brackets: list[Bracket] = []
    pending: list[Leaf | tuple[str, str] | int] = [(_ROOT, "VROOT")]
    while pending:
        node = pending.pop()
        if isinstance(node, int):
            brackets[node] = brackets[node][0], len(leaves), brackets[node][2]
        elif isinstance(node, Leaf):
            leaves.append(node)
        else:
            pending += [len(brackets), *reversed(children.pop(node[0], []))]
            brackets.append((len(leaves), 0, node[1]))
    return Written(leaves, brackets)


def write_export(written: Written, style: Style, name: str) -> str:
    """A sentence in version 4. Secondary edges, notes and indices have no place in it."""
    leaves, brackets = written
    wrappers, is_partial = count_wrappers(brackets, len(leaves))
    if is_partial:
        raise FewparseError("export cannot hold a partial tree; write it as jsonl")
    first = max(_FIRST_PHRASE, len(leaves))
    words, phrases, above = [], [], [_ROOT]
    for position, opened, closed in walk(len(leaves), brackets):
        for index in opened:
            start, end, text = brackets[index]
            if index < wrappers or all(leaf.kind == "note" for leaf in leaves[start:end]):
                above.append(above[-1])
                continue
            label, number = style.dialect.label(text), str(first + len(brackets) - 1 - index)
            function = "-".join(label.functions) or _NONE
            phrases.append([f"#{number}", _NONE, label.category, _NONE, function, above[-1]])
            above.append(number)
        if (leaf := leaves[position]).kind != "note":
            own = leaf.written.split("\t")[1:] if style == STYLE else []
            tag = leaf.tag if leaf.is_word else EMPTY_ELEMENT
            row = [leaf.word, leaf.lemma or _NONE, tag or _NONE, *(own or [_NONE] * 2), above[-1]]
            words.append((position if leaf.position is None else leaf.position, row))
        del above[len(above) - closed :]
    rows = [*(row for _, row in sorted(words)), *reversed(phrases)]
    return "\n".join([f"#BOS {name}", *map("\t".join, rows), f"#EOS {name}"])
