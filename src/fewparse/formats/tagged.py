"""Sentences of `word/TAG` tokens, one on each line, whose words mean what they would in a tree."""

from collections.abc import Iterable

from fewparse._support.files import split_tokens
from fewparse.formats.brackets.evidence import have_lemmas
from fewparse.trees.dialects import HISTORICAL, built_in, with_lemmas
from fewparse.trees.dialects.dialect import Dialect
from fewparse.trees.markup import Style, Written
from fewparse.trees.sentences import from_leaves, sentence_of
from fewparse.trees.symbols import MISSING_TAG, escape
from fewparse.trees.tree import Tree


def tagged_words(line: str) -> list[tuple[str, str]]:
    """Each tag and word. The tag follows the last slash, and may be missing.

    >>> tagged_words("1/2/CD //SYM / (/(")
    [('CD', '1/2'), ('SYM', '/'), ('XX', '/'), ('-LRB-', '-LRB-')]
    """
    pairs = []
    for token in split_tokens(escape(line)):
        word, _, tag = token.rpartition("/")
        pairs.append((tag, word) if word and tag else (MISSING_TAG, token))
    return pairs


def tagged_sentence(line: str, dialect: Dialect) -> Tree:
    """A tree without phrases. Empty elements are left for the parser to find."""
    leaves = [dialect.leaf(tag, word) for tag, word in tagged_words(line)]
    if not leaves:
        return Tree(())
    sentence = from_leaves(leaves, Style(dialect))
    has_empties = any(leaf.kind == "empty" for leaf in leaves)
    return sentence_of(sentence) if has_empties and sentence.words else sentence


def dialect_of_leaves(pairs: Iterable[tuple[str, str]], usual: Dialect) -> Dialect:
    """Tags and words do not show their dialect, but they do show whether they are `word-lemma`."""
    leaves = [built_in(HISTORICAL).leaf(tag, word) for tag, word in pairs]
    found = have_lemmas([Written(leaves, [])])
    # Unless the trees lead one to expect lemmas, it takes the likes of `the-the` to show them.
    parts = (leaf.written.casefold().partition("-") for leaf in leaves)
    if usual.name == "penn" and found and any(word == lemma for word, _, lemma in parts):
        usual = built_in(HISTORICAL)
    return with_lemmas(usual, found)
