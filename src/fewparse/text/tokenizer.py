"""Ordinary text into tokens like those of the training trees.

ICU finds the word boundaries, with dictionaries for scripts that are written without spaces. What
treebanks disagree on (hyphens, clitics, abbreviations) is then settled from the user's trees.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, pairwise

import regex
from icu4py.breakers import WordBreaker

from fewparse._support.files import INVISIBLE
from fewparse.text.english import is_english
from fewparse.trees.symbols import PUNCTUATION_TAGS
from fewparse.trees.tree import Tree

Offsets = list[tuple[int, int]]

UNSPACED_SCRIPT = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_UNSPACED = regex.compile(UNSPACED_SCRIPT)
_UNSPACED_ALPHABET = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_HANGUL = regex.compile(r"\p{Hangul}")
_CHUNK = re.compile(r"\S+")
_INVISIBLE = re.compile(f"[{INVISIBLE}]")
_SPACE_WITHOUT_WIDTH = regex.compile(rf"(?<={UNSPACED_SCRIPT})\u200b")
_ENGLISH_CLITIC = re.compile(r"(n['’]t|['’](s|re|ve|ll|d|m)|(?<=^can)not)$", re.IGNORECASE)
# Some keyboards make an accent easier to type than an apostrophe.
_ACCENT_FOR_APOSTROPHE = re.compile(r"(?<=[^\W\d])[´`](?=[^\W\d])|^´(?=[^\W\d]{1,2}$)")
_LOST_SPACE = regex.compile(r"\W?\p{L}+\p{Ll}(\.)\p{Lu}\p{Ll}+\W*")
_ELISION = re.compile(r"[^\W\d]{1,6}['’]")
_ONE_TOKEN = re.compile(
    r"""(?:https?://|www\.)[^\s<>"]*[\w/]    # web address
      | (?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+
      | -[LR][RSC]B-
      | (?<=\d)[:/](?=\d)                     # time, date or fraction
      | (?<=[A-Z])&(?=[A-Z])
      | ([-.`'!?*=_…—])\1+""",
    re.VERBOSE,
)
_LONGEST_EXCEPTION, _MOST_CLITICS = 6, 3
# A line whose stretches between spaces are this short on average has been segmented already.
_SEGMENTED_LENGTH, _SEGMENTED_LENGTH_IN_LETTERS = 4, 7


@dataclass(frozen=True)
class TokenStyle:
    """How a treebank cuts text into tokens."""

    joiners: str = "-"
    """The marks that stay inside a word."""
    english_clitics: bool = False
    """`don't` is `do n't`."""
    elisions: bool = False
    """`l'eau` is `l' eau`."""
    exceptions: tuple[str, ...] = ()
    """Words of the trees that the rules would cut up."""

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> TokenStyle:
        """Learn the style from trees."""
        words = [word for tree in trees for word in tree.words]
        clitics = [found.start() for word in words if (found := _ENGLISH_CLITIC.search(word))]
        split, whole = clitics.count(0), len(clitics) - clitics.count(0)
        style = cls(
            "".join(mark for mark in "-/" if _stays_inside(mark, trees)),
            split > whole or (split == whole and is_english([words])),
            any(_ELISION.fullmatch(word) for word in words) and not is_english([words]),
        )
        rules = Tokenizer(style)
        cut_up = {
            word for word in set(words) if len(rules(word)) > 1 and any(map(str.isalnum, word))
        }
        return replace(style, exceptions=tuple(sorted(cut_up)))


def _stays_inside(mark: str, trees: Sequence[Tree]) -> bool:
    inside = re.compile(rf"[^\W\d]{mark}[^\W\d]")
    joined = sum(bool(inside.search(word)) for tree in trees for word in tree.words)
    # A hyphen that is tagged as punctuation is a dash.
    alone = sum(
        word == mark and tag not in PUNCTUATION_TAGS
        for tree in trees
        for word, tag in zip(tree.words, tree.tags or [""] * len(tree), strict=True)
    )
    return joined > alone or (joined == alone and mark == "-")


DEFAULT_STYLE = TokenStyle(english_clitics=True)
"""For text without trees. Clitics are only cut off words like "don't", so it suits any language."""


class Tokenizer:
    """Finds tokens as character offsets. Every visible character is in exactly one."""

    def __init__(self, style: TokenStyle) -> None:
        self.style = style
        self._exceptions = frozenset(style.exceptions)
        self._cuts = lru_cache(maxsize=1 << 15)(self._find_cuts)

    def __call__(self, line: str) -> Offsets:
        if line.isascii() or not _INVISIBLE.search(line):
            return self._of_visible(line)
        line = _SPACE_WITHOUT_WIDTH.sub(" ", line)
        places = [place for place, character in enumerate(line) if character not in INVISIBLE]
        found = self._of_visible(_INVISIBLE.sub("", line))
        return [(places[start], places[end - 1] + 1) for start, end in found]

    def _of_visible(self, line: str) -> Offsets:
        chunks, segmented = list(_CHUNK.finditer(line)), is_segmented(line)
        offsets: Offsets = []
        for chunk, following in pairwise([*chunks, None]):
            assert chunk is not None
            text, start = chunk[0], chunk.start()
            if text.isascii() and text.isalnum() and text.lower() != "cannot":
                offsets.append(chunk.span())
                continue
            context = (
                "end" if following is None else "capital" if following[0][0].isupper() else "inner"
            )
            cuts = self._cuts(text, context, segmented)
            offsets += [(start + left, start + right) for left, right in pairwise(cuts)]
        return offsets

    def _find_cuts(self, text: str, context: str, segmented: bool) -> tuple[int, ...]:
        """Token edges in a stretch without spaces. `context` is what follows it."""
        style, text = self.style, _ACCENT_FOR_APOSTROPHE.sub("'", text)
        # ICU's own offsets count UTF-16 units, not characters.
        edges = [0, *accumulate(map(len, WordBreaker(text, "und")))]
        cuts = set(edges)
        for before, edge, after in zip(edges, edges[1:], [*edges[2:], None], strict=False):
            left, right = text[before:edge], text[edge:after]
            if (
                right in style.joiners
                and _ends_in_letter(left)
                and text[edge + 1 : edge + 2].isalnum()
            ):
                cuts -= {edge, edge + 1}
            elif right == "." and _is_abbreviation(left, text[edge + 1 :], context):
                cuts.discard(edge)
            elif right[:1].isalnum() and _ends_in_letter(left):
                pair = left[-1] + right[0]
                if _HANGUL.search(pair) or (segmented and _UNSPACED.search(pair)):
                    cuts.discard(edge)
            if style.english_clitics and (clitics := _clitic_starts(left)):
                cuts.update(before + start for start in clitics)
            elif style.elisions and (elision := _ELISION.match(left)):
                cuts.add(before + elision.end())
        if lost := _LOST_SPACE.fullmatch(text):
            is_title = _is_abbreviation(text[: lost.start(1)], "", "capital")
            cuts.update(lost.span(1)[is_title:])
        for token in _ONE_TOKEN.finditer(text):
            is_joiner = token.end() - token.start() == 1
            cuts -= set(range(token.start() + (not is_joiner), token.end() + is_joiner))
        is_clitic = style.english_clitics and _ENGLISH_CLITIC.fullmatch(text)
        if is_clitic or (style.elisions and _ELISION.fullmatch(text)):
            return 0, len(text)
        return self._join_exceptions(text, sorted(cuts | {0, len(text)}))

    def _join_exceptions(self, text: str, cuts: list[int]) -> tuple[int, ...]:
        kept, index = [0], 0
        while index + 1 < len(cuts):
            reach = range(min(index + _LONGEST_EXCEPTION, len(cuts) - 1), index + 1, -1)
            index = next(
                (i for i in reach if text[cuts[index] : cuts[i]] in self._exceptions), index + 1
            )
            kept.append(cuts[index])
        return tuple(kept)


def _clitic_starts(word: str) -> list[int]:
    """There may be several, as in "wouldn't've"."""
    starts = [len(word)]
    while len(starts) <= _MOST_CLITICS and (clitic := _ENGLISH_CLITIC.search(word, 0, starts[-1])):
        starts.append(clitic.start())
    return starts[1:]


def is_segmented(line: str) -> bool:
    """Whether someone has put spaces between the words of a script that has none."""
    if line.isascii() or not _UNSPACED.search(line):
        return False
    # Numbers and foreign words have spaces around them in ordinary text too.
    lengths = [len(c) for c in line.split() if _UNSPACED.search(c) or not any(map(str.isalnum, c))]
    longest = _SEGMENTED_LENGTH_IN_LETTERS if _UNSPACED_ALPHABET.search(line) else _SEGMENTED_LENGTH
    return len(lengths) > 2 and sum(lengths) <= longest * len(lengths)


def _ends_in_letter(text: str) -> bool:
    """Digits count, and so do accents and vowel signs that are characters of their own."""
    return unicodedata.category(text[-1])[0] in "LMN"


def _is_abbreviation(word: str, rest: str, context: str) -> bool:
    """Whether the full stop between `word` and `rest` belongs to the word."""
    if not _ends_in_letter(word) or rest.startswith("."):
        return False
    if rest or context == "end":
        return rest[:1] in (",", ";", ":") or (
            context != "end" and "." in word and word[-1].isalpha()
        )
    is_title = word.istitle() and (len(word) <= 2 or word in ("Mrs", "Prof", "Gen", "Sen", "Rev"))
    return context == "inner" or is_title or ("." in word and word[-1].isalpha())
