"""Word ids for models that learn their own word vectors."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from unicodedata import normalize

from fewparse.trees.symbols import is_punctuation, unescape

UNKNOWN, BOUNDARY = 0, 1
SENTENCE_END = "\n"
"""Stands for `BOUNDARY` in running text. No token can be spelled like it."""
_RESERVED = 2
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


@dataclass(frozen=True)
class Vocabulary:
    """The known words, and how text is simplified before they are looked up."""

    words: Sequence[str] = ()
    counts: Sequence[int] = ()
    """How often each id occurred, those of `UNKNOWN` and `BOUNDARY` included."""
    lowercase: bool = True
    fold_numbers: bool = True
    keep_punctuation: bool = True

    def fitted(self, sentences: Iterable[Sequence[str]], size: int, min_count: int) -> Vocabulary:
        """This preprocessing, with the `size` most frequent words seen `min_count` times or more."""
        forms: Counter[str] = Counter()
        for word, count in Counter(word for words in sentences for word in words).items():
            if self.keeps(word):
                forms[self.form(word)] += count
        ranked = sorted(forms.items(), key=lambda item: (-item[1], item[0]))
        known = {form: count for form, count in ranked[:size] if count >= min_count}
        counts = (forms.total() - sum(known.values()), 0, *known.values())
        return replace(self, words=tuple(known), counts=counts)

    def __len__(self) -> int:
        return _RESERVED + len(self.words)

    def keeps(self, word: str) -> bool:
        return self.keep_punctuation or not is_punctuation(word)

    def form(self, word: str) -> str:
        word = normalize("NFC", unescape(word))
        word = word.lower() if self.lowercase else word
        return _NUMBER.sub("N", word) if self.fold_numbers and not word.isalpha() else word

    @cached_property
    def ids(self) -> dict[str, int]:
        known = {word: index for index, word in enumerate(self.words, _RESERVED)}
        return known | {SENTENCE_END: BOUNDARY}

    def encode(self, words: Iterable[str]) -> list[int]:
        """The ids of the words that are kept."""
        return [self.ids.get(self.form(word), UNKNOWN) for word in words if self.keeps(word)]
