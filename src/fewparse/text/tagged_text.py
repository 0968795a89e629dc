"""Text that comes with tags, lemmas, IDs and notes: `word/TAG` lines, CoNLL-U and trees."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from fewparse._support.errors import InputError
from fewparse._support.files import text_problem
from fewparse.formats import conllu
from fewparse.formats.brackets.evidence import evident_dialects
from fewparse.formats.reading import Located, TreeReader
from fewparse.formats.tagged import dialect_of_leaves, tagged_sentence, tagged_words
from fewparse.text.sentences import Passage
from fewparse.trees.dialects import DIALECT_NAMES, PENN, with_lemmas
from fewparse.trees.dialects.dialect import Dialect
from fewparse.trees.sentences import sentence_of
from fewparse.trees.symbols import EMPTY_ELEMENT
from fewparse.trees.tree import Tree

_LEAF = re.compile(r"\(([^\s()]+)\s+([^\s()]+)\)")


@dataclass(frozen=True)
class Scheme:
    """How the user's trees, or a model's, are written. It decides what a text leaves open."""

    dialect: Dialect = PENN
    tags: Collection[str] = ()

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> Scheme:
        styles = (tree.markup.style for tree in trees if tree.markup)
        tags = {tag for tree in trees for tag in tree.tags or ()}
        return cls(next((style.dialect for style in styles), PENN), tuple(sorted(tags)))


@dataclass(frozen=True)
class TaggedFile:
    """One file that begins with the lines `head`. A `dialect` that was named is not doubted."""

    source: str
    head: Sequence[str]
    encoding: str
    dialect: Dialect | None
    scheme: Scheme

    def of_lines(self, lines: Iterable[str], first: int = 1) -> Iterator[Passage]:
        pairs = (pair for line in self.head for pair in tagged_words(line))
        dialect = self.dialect or dialect_of_leaves(pairs, self.scheme.dialect)
        for number, line in enumerate(lines, first):
            if problem := text_problem(line, self.encoding):
                yield Passage("", self.source, number, problem=problem)
            else:
                sentence = tagged_sentence(line, dialect)
                yield Passage(sentence, self.source, number, sentence.id, original=line)

    def of_conllu(self, lines: Iterable[str]) -> Iterator[Passage]:
        column = conllu.tag_column(self.head, self.scheme.tags)
        dialect = self.dialect or with_lemmas(self.scheme.dialect, conllu.has_lemmas(self.head))
        for block in conllu.blocks(lines):
            place = Passage("", self.source, block.line, block.comment("sent_id"))
            try:
                original = "\n".join(self._all_text(block.lines, block.line)) + "\n"
                sentence = conllu.conllu_sentence(block, column, dialect, self.source)
            except InputError as error:
                yield place._replace(line=error.line, problem=error.problem)
            else:
                text = block.comment("text") if sentence.offsets else None
                yield place._replace(sentence=sentence, text=text, original=original)

    def trees(self, lines: Iterable[str], notation: str | None) -> Iterator[Located]:
        reader = TreeReader(
            notation,
            self.encoding,
            self._dialect_of_trees(),
            allow_partial=True,
            uses_skeleton=False,
        )
        return reader.from_lines(self._all_text(lines, 1), self.source)

    def _dialect_of_trees(self) -> Dialect | None:
        """Flat trees have no evidence of one. None leaves the choice to the reader of trees."""
        text, usual = "\n".join(self.head), self.scheme.dialect
        if self.dialect or usual.name not in DIALECT_NAMES:
            return self.dialect or usual
        if evident_dialects(text)[0] is not PENN or EMPTY_ELEMENT in text or usual.untagged:
            return None
        found = dialect_of_leaves(_LEAF.findall(text), usual)
        return None if found is PENN else found

    def _all_text(self, lines: Iterable[str], first: int) -> Iterator[str]:
        for number, line in enumerate(lines, first):
            if problem := text_problem(line, self.encoding):
                raise InputError(self.source, number, problem)
            yield line


def passage_of(tree: Tree, source: str, line: int) -> Passage:
    """A tree's sentence, to be parsed anew."""
    return Passage(sentence_of(tree), source, line, tree.id, original=tree)
