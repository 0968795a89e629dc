"""Choosing the style of a bracketed file, from the options and from its records."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from fewparse._support.errors import AmbiguousNotationError, FewparseError, InputError
from fewparse.formats.brackets.detection import detect_notation, spread_sample
from fewparse.formats.brackets.evidence import evident_dialects, have_lemmas, lemma_runs
from fewparse.formats.brackets.reader import BracketReader
from fewparse.formats.brackets.records import Record, hide_brackets
from fewparse.formats.brackets.refusals import refuse_false_words, refuse_other_shapes
from fewparse.trees.dialects import HISTORICAL, HISTORICAL_LEMMAS, PENN, with_lemmas
from fewparse.trees.dialects.dialect import Dialect
from fewparse.trees.markup import NOTATIONS, Notation, Style, Written
from fewparse.trees.skeleton import project
from fewparse.trees.symbols import PARTIAL
from fewparse.trees.tree import Tree

_JSON_ARRAY = re.compile(r'\[\s*\{\s*"')
_PENN_CLAUSE = re.compile(r"\(S[\s-][\s\S]*\(VP\s")


@dataclass(frozen=True)
class StyleChooser:
    """One file's name, and the options of `TreeReader` that bear on its style."""

    source: str
    notation: str | None = None
    dialect: Dialect | None = None
    only_if_ambiguous: bool = False

    def choose(self, records: list[Record]) -> Style:
        """The style of a file's first records. Raises if none would read them rightly."""
        if _JSON_ARRAY.match(records[0].text):
            problem = "this is a JSON array; write one object on each line"
            raise InputError(self.source, records[0].line, problem)
        if self.dialect:
            return Style(self.dialect, self._notation(records, self.dialect))
        evident, sample = _evident(records), spread_sample(records)
        dialect = _best(evident)
        if not (dialect.features or dialect.position):
            refuse_other_shapes(_without_nested(sample, dialect), self.source)
        notation = self._notation(records, dialect)
        style = self._with_any_lemmas(Style(_best(evident, notation), notation), records)
        self._refuse_penn_among(style.dialect, records)
        trees = [tree for _, _, tree in _readable(sample, style) if tree.words]
        refuse_false_words(trees, self.source, records[0].line)
        return style

    def confirm(self, style: Style, records: list[Record]) -> None:
        """Files of two treebanks may have been joined. Evidence that is merely absent is no sign."""
        if self.dialect:
            return
        own = style.dialect
        self._refuse_penn_among(own, records)
        found = self._with_any_lemmas(style, records, so_far=own.name == HISTORICAL_LEMMAS).dialect
        if own is PENN and _best(_evident(spread_sample(records)), style.notation) is not PENN:
            found = _best(_evident(records), style.notation)
        if found is not own:
            raise self._two_dialects(own, found, records[0].line)

    def for_partial(self, style: Style, records: list[Record]) -> Style:
        """Partial trees are often typed without tags into a file whose other trees have them."""
        dialect, notation = style
        if notation.first == "word":
            problem = (
                f"{PARTIAL} could be a word here. Give partial trees labels, or use JSON Lines"
            )
            raise InputError(self.source, records[0].line, problem)
        is_named = self.notation and not self.only_if_ambiguous and notation.first == "label"
        if is_named or _without_nested(records, dialect) != records:
            return style
        own = NOTATIONS[detect_notation(records, self.source, labeled=True)]
        return style if own == notation else self._with_any_lemmas(Style(dialect, own), records)

    def _notation(self, records: list[Record], dialect: Dialect) -> Notation:
        name, opening = self.notation, records[0].text[0]
        if dialect.spaces_in_leaves and name is None:
            return NOTATIONS["square-tags" if opening == "[" else "penn"]
        records = _without_nested(records, dialect)
        if name is None or self.only_if_ambiguous:
            try:
                return NOTATIONS[detect_notation(records, self.source)]
            except AmbiguousNotationError:
                if name is None and dialect is not PENN:
                    # Only trees with labels have a dialect.
                    return NOTATIONS[detect_notation(records, self.source, labeled=True)]
                if name is None or name in ("jsonl", "export"):
                    raise
        expected = "[" if name.startswith("square") else "("
        if opening != expected:
            problem = f"--notation {name} expects trees that start with {expected!r}"
            raise InputError(self.source, records[0].line, problem)
        if name == "square":
            name = detect_notation(records, self.source, labeled=True)
        return NOTATIONS[name]

    def _with_any_lemmas(self, style: Style, records: list[Record], so_far: bool = False) -> Style:
        if self.dialect or style.dialect.name not in (HISTORICAL, HISTORICAL_LEMMAS):
            return style
        plain = style._replace(dialect=with_lemmas(style.dialect, False))
        sample = [(line, written) for line, written, _ in _readable(spread_sample(records), plain)]
        for (_, before), (line, after) in pairwise(lemma_runs(sample)):
            if before != after:
                twins = with_lemmas(style.dialect, before), with_lemmas(style.dialect, after)
                raise self._two_dialects(*twins, line)
        found = have_lemmas([written for _, written in sample], so_far=so_far)
        return style._replace(dialect=with_lemmas(style.dialect, found))

    def _refuse_penn_among(self, dialect: Dialect, records: list[Record]) -> None:
        """Historical trees have no `S` over a `VP`, and their dialect would cut Penn's words."""
        for record in records if dialect.name in (HISTORICAL, HISTORICAL_LEMMAS) else ():
            is_like_penn = "(ID" not in record.text and _PENN_CLAUSE.search(record.text)
            if is_like_penn and _best(_evident([record])) is PENN:
                raise self._two_dialects(dialect, PENN, record.line)

    def _two_dialects(self, own: Dialect, other: Dialect, line: int) -> InputError:
        return InputError(
            self.source,
            line,
            f"the trees about here seem to be in the dialect {other.name}, and others in "
            f"{own.name}. Divide the file, or name one with --dialect",
        )


def _evident(records: Sequence[Record]) -> list[Dialect]:
    return evident_dialects("\n".join(record.text for record in records))


def _best(dialects: list[Dialect], notation: Notation | None = None) -> Dialect:
    is_untagged = notation is not None and notation.first == "label"
    return next(dialect for dialect in dialects if is_untagged or not dialect.untagged)


def _without_nested(records: Sequence[Record], dialect: Dialect) -> list[Record]:
    if not dialect.nested:
        return list(records)
    return [record._replace(text=hide_brackets(dialect.nested, record.text)) for record in records]


def _readable(records: Sequence[Record], style: Style) -> list[tuple[int, Written, Tree]]:
    """Malformed records are passed over, so that faults are reported in the file's order."""
    reader, trees = BracketReader(style, ""), []
    for record in records:
        with suppress(FewparseError):
            trees += [(record.line, tree, project(tree, style)) for tree in reader.read(record)]
    return trees
