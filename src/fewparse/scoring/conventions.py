"""The field's ways of deciding which words and brackets count."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from fewparse._support.errors import check_choice
from fewparse._support.files import split_tokens
from fewparse.trees.punctuation import PunctuationFinder, content_mask
from fewparse.trees.symbols import PUNCTUATION_TAGS
from fewparse.trees.tree import Tree

_COLLINS_TAGS = frozenset({",", ":", "``", "''", "."})
# The grammar induction scripts keep only the Penn Treebank's 36 word tags. Listing what goes
# instead gives the same on that treebank, and does not delete every word of another.
NON_WORD_TAGS = PUNCTUATION_TAGS | {"$", "#", "HYPH", "NFP"}


@dataclass(frozen=True)
class Convention:
    """A named way to score. The defaults are evalb's."""

    name: str
    deleted_tags: frozenset[str]
    average: Literal["corpus", "sentence"] = "corpus"
    whole_sentence: Literal["counted", "dropped", "one-dropped"] = "counted"
    duplicates: Literal["counted", "merged", "merged-if-found"] = "counted"
    one_word_phrases: bool = True
    fewest_words: int = 1
    """Sentences with fewer words after deletion have no part in the average."""
    equal_labels: tuple[tuple[str, str], ...] = (("ADVP", "PRT"),)
    finds_punctuation: bool = True
    """Whether the gold trees' own punctuation tags are deleted too."""
    max_length: int | None = None
    """Sentences with more words after deletion are not scored."""

    def is_too_long(self, length: int) -> bool:
        return self.max_length is not None and length > self.max_length

    def deleting(self, found: frozenset[str]) -> Convention:
        """This convention for gold trees whose punctuation has the tags `found`."""
        is_same = not self.finds_punctuation or found <= self.deleted_tags
        return self if is_same else replace(self, deleted_tags=self.deleted_tags | found)

    def kept_words(self, gold: Tree) -> list[bool]:
        """Which words count. The gold tags decide, or the spelling if there are none."""
        return content_mask(gold, self.deleted_tags)

    def counted_brackets[Spanned: tuple[int, int, object]](
        self, spans: list[Spanned], length: int
    ) -> list[Spanned]:
        """Which of the spans over `length` kept words count."""
        if not self.one_word_phrases:
            spans = [span for span in spans if span[1] - span[0] > 1]
        if self.whole_sentence == "counted":
            return spans
        whole = sum(span[1] - span[0] == length for span in spans)
        return spans[whole if self.whole_sentence == "dropped" else min(whole, 1) :]

    @property
    def signature(self) -> str:
        """Everything that decides a score. Scores are comparable if their signatures are equal."""
        return "|".join(
            [
                f"convention:{self.name}",
                f"average:{self.average}",
                f"whole-sentence:{self.whole_sentence}",
                f"one-word:{'counted' if self.one_word_phrases else 'dropped'}",
                f"duplicates:{self.duplicates}",
                f"equal:{' '.join('='.join(pair) for pair in self.equal_labels)}",
                f"deleted:{' '.join(sorted(self.deleted_tags))}",
                *([] if self.max_length is None else [f"max-length:{self.max_length}"]),
            ]
        )


_SHEN = Convention("shen", NON_WORD_TAGS, "sentence", "dropped", "merged", one_word_phrases=False)
_KIM = replace(_SHEN, name="kim", whole_sentence="one-dropped", fewest_words=2)
_YANG = replace(_SHEN, name="yang", fewest_words=2)

CONVENTIONS = {
    convention.name: convention
    for convention in [
        Convention("default", PUNCTUATION_TAGS),
        Convention("collins", _COLLINS_TAGS, finds_punctuation=False),
        _SHEN,
        _KIM,
        replace(_KIM, name="kim-corpus", average="corpus"),
        _YANG,
        replace(_YANG, name="yang-corpus", average="corpus", duplicates="merged-if-found"),
    ]
}


def find_convention(
    convention: str | Convention,
    punctuation: Iterable[str] | None = None,
    max_length: int | None = None,
) -> Convention:
    """Look a convention up by name. With `punctuation`, it deletes those tags and no others."""
    if not isinstance(convention, Convention):
        check_choice("convention", convention, CONVENTIONS)
        convention = CONVENTIONS[convention]
    if max_length is not None:
        convention = replace(convention, max_length=max_length)
    if punctuation is None:
        return convention
    tags = split_tokens(punctuation) if isinstance(punctuation, str) else punctuation
    return replace(convention, deleted_tags=frozenset(tags), finds_punctuation=False)


def fitted[Item](
    convention: Convention, items: Iterable[Item], gold_of: Callable[[Item], Tree]
) -> Iterator[tuple[Item, Convention]]:
    """Each item of a stream, and the convention with the punctuation tags of its gold trees."""
    finder, known, current = PunctuationFinder(), frozenset[str](), convention
    for item in finder.along(items, gold_of):
        if finder.tags is not known:
            known, current = finder.tags, convention.deleting(finder.tags)
        yield item, current
