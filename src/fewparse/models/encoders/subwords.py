"""From words to a pretrained model's subword ids."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from statistics import fmean
from unicodedata import normalize

import regex
from tokenizers import Tokenizer

from fewparse.text.tokenizer import UNSPACED_SCRIPT
from fewparse.trees.symbols import unescape

# A word is represented by its first and last subword, so the middle of a very long one can go.
_MOST_PIECES = 12
_MOST_CHARACTERS = 200
_TREEBANK_SPELLINGS = {
    "``": '"',
    "''": '"',
    "`": "'",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
}
# Encoders were pretrained on running text, where these have no space before them or after them.
# A straight quote could be either, and guessing which made no difference to F1.
_UNSPACED = rf"{UNSPACED_SCRIPT}|[\u3000-\u303f\uff00-\uffef]"
_JOINS_LEFT = regex.compile(
    rf"(?:[.,;:!?%)\]}}”’/-]|\.\.\.|n['’]t|['’]\p{{L}}{{1,2}})$|{_UNSPACED}"
)
_JOINS_RIGHT = frozenset("([{“‘$/-")
_SENTENCEPIECE_SPACE = "▁"


class Subwords:
    """Splits words one at a time, which keeps them aligned and lets the results be cached."""

    def __init__(self, tokenizer: Tokenizer, unknown_id: int) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # A word spelled like `<s>` or `[CLS]` is an ordinary word.
        tokenizer.encode_special_tokens = True
        self.tokenizer, self.unknown_id = tokenizer, unknown_id
        probe = tokenizer.encode("a")
        content = [i for i, special in enumerate(probe.special_tokens_mask) if not special]
        self.prefix: list[int] = probe.ids[: content[0]]
        self.suffix: list[int] = probe.ids[content[-1] + 1 :]
        # A unigram model, such as XLM-R's, also has them among its ordinary pieces.
        added = tokenizer.get_added_tokens_decoder()
        self._control_ids = {number for number, token in added.items() if token.special}
        self._pieces = lru_cache(maxsize=1 << 16)(self._split)

    @classmethod
    def from_json(cls, tokenizer: str, unknown_id: int) -> Subwords:
        return cls(Tokenizer.from_str(tokenizer), unknown_id)

    def __call__(self, words: Sequence[str]) -> list[tuple[int, ...]]:
        """The ids of each word: at least one, even for a word that the tokenizer discards."""
        return [
            self._pieces(word, previous in _JOINS_RIGHT)
            for previous, word in zip(["", *words], words, strict=False)
        ]

    def unknown_share(self, sentences: Iterable[Sequence[str]]) -> float:
        """The share of the words that have a character which the tokenizer lacks."""
        return fmean(self.unknown_id in ids for words in sentences for ids in self(words))

    def _split(self, word: str, follows_opener: bool) -> tuple[int, ...]:
        text = _TREEBANK_SPELLINGS.get(word) or normalize("NFC", unescape(word[:_MOST_CHARACTERS]))
        is_joined = follows_opener or bool(_JOINS_LEFT.match(text))
        encoding = self.tokenizer.encode(
            text if is_joined else " " + text, add_special_tokens=False
        )
        ids = [self.unknown_id if i in self._control_ids else i for i in encoding.ids]
        if is_joined and ids and encoding.tokens[0].startswith(_SENTENCEPIECE_SPACE):
            # SentencePiece puts a space before any text.
            bare = encoding.tokens[0][1:]
            if not bare:
                ids = ids[1:]
            elif (bare_id := self.tokenizer.token_to_id(bare)) is not None:
                ids[0] = bare_id
        if len(ids) > _MOST_PIECES:
            ids = ids[: _MOST_PIECES - 1] + ids[-1:]
        return tuple(ids) or (self.unknown_id,)
