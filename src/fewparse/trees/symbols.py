"""Symbols with a fixed meaning in treebanks: wrappers, placeholders and escapes."""

import re
import unicodedata
from functools import lru_cache

WRAPPERS = frozenset({"", "TOP", "ROOT", "VROOT", "S1"})
PARTIAL = "PARTIAL"
"""The wrapper of a tree in which only some phrases are marked."""
EMPTY_ELEMENT = "-NONE-"

# Penn notation has no way to leave out a tag or a label.
MISSING_TAG = "XX"
MISSING_LABEL = "NT"

PUNCTUATION_TAGS = frozenset(
    {",", ":", "``", "''", ".", "-LRB-", "-RRB-", '"', "PU", "QUOT", "PUNCT", "$,", "$."}
)

PENN_WORD_TAG = re.compile(
    "CC|CD|DT|EX|FW|IN|JJ[RS]?|LS|MD|NNP?S?|PDT|POS|PRP[$]?|RB[RS]?|RP|SYM|TO|UH|VB[DGNPZ]?"
    "|WDT|WP[$]?|WRB|HYPH|NFP|ADD|GW|[$#]"
)
USUAL_PHRASE_LABEL = re.compile(r"(?:S|SBAR|[NVPIC]P|AD[JV]P|FRAG|INTJ)(?:[-=][A-Z0-9]+)*")

ROUND, SQUARE = "()", "[]"
_ESCAPES = {ROUND: ("-LRB-", "-RRB-"), SQUARE: ("-LSB-", "-RSB-")}


def escape(text: str, brackets: str = ROUND) -> str:
    """Spell `brackets` so that they can stand inside a tree that is written with them."""
    opening, closing = _ESCAPES[brackets]
    return text.replace(brackets[0], opening).replace(brackets[1], closing)


def unescape(word: str, brackets: str = ROUND) -> str:
    """Undo `escape`."""
    opening, closing = _ESCAPES[brackets]
    return word.replace(opening, brackets[0]).replace(closing, brackets[1])


@lru_cache(maxsize=1 << 16)
def is_punctuation(word: str) -> bool:
    """Whether a word is made only of punctuation marks. Penn's backquotes count."""
    return all(mark == "`" or unicodedata.category(mark)[0] == "P" for mark in unescape(word))
