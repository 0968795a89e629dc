"""How each file of trees was read, and what in it looks like a slip."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from difflib import get_close_matches
from itertools import chain, groupby
from operator import countOf
from typing import Any

from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike, find_files, source_name, visible
from fewparse.formats.reading import Located, TreeReader
from fewparse.trees.crossing import count_raised
from fewparse.trees.dialects import DialectSource
from fewparse.trees.indices import lone_indices
from fewparse.trees.layers import layers_of, style_of, written_of
from fewparse.trees.punctuation import PunctuationFinder
from fewparse.trees.symbols import PUNCTUATION_TAGS
from fewparse.trees.tree import Tree

_COMMON, _NEARLY_EQUAL, _SMALL_SET, _FEW_SEEN_ONCE = 5, 0.66, 100, 8
_SAMPLE_LENGTH, _SLIPS_SHOWN, _NAMES_SHOWN = 12, 20, 8


@dataclass
class Slip:
    line: int
    problem: str


@dataclass
class Report:
    """How one file was read. With an `error`, the counts are of the trees before it."""

    file: str
    notation: str | None = None
    dialect: str | None = None
    trees: int = 0
    words: int = 0
    phrases: int = 0
    lemmas: int = 0
    raised: int = 0
    """Phrases with gaps, whose crossing branches the skeleton raises."""
    function_tags: Counter[str] = field(default_factory=Counter)
    empty_elements: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    """The leaves that are set aside as notes, by their tags."""
    punctuation: list[str] = field(default_factory=list)
    sample: list[str] = field(default_factory=list)
    slips: list[Slip] = field(default_factory=list)
    error: str | None = None

    def add(self, tree: Tree) -> None:
        """Count a tree."""
        dialect, notation = style_of(tree)
        if not (self.trees and tree.partial):
            self.notation, self.dialect = notation.name, dialect.name
        self.trees += 1
        self.words += len(tree)
        self.phrases += len(tree.spans)
        self.raised += count_raised(tree)
        leaves = written_of(tree).leaves
        self.lemmas += sum(leaf.lemma is not None for leaf in leaves)
        self.notes.update(leaf.tag or "bare" for leaf in leaves if leaf.kind == "note")
        self.function_tags.update(chain(*tree.functions))
        self.empty_elements.update(empty.kind for empty in tree.empties)
        samples = (self.sample or list(tree.words), list(tree.words))
        self.sample = min(samples, key=lambda words: abs(len(words) - _SAMPLE_LENGTH))

    def to_dict(self) -> dict[str, Any]:
        """What `fewparse check --json` prints."""
        return vars(self) | {"slips": [asdict(slip) for slip in self.slips]}

    @property
    def summary(self) -> str:
        """One line on what was read."""
        counts = {
            "lemmas": self.lemmas,
            "function tags": sum(self.function_tags.values()),
            "empty elements": sum(self.empty_elements.values()),
            "notes": sum(self.notes.values()),
            "phrases with crossing branches raised": self.raised,
        }
        extras = "".join(f", {count:,} {name}" for name, count in counts.items() if count)
        style = f" ({self.dialect} dialect, {self.notation} notation)" if self.trees else ""
        return visible(f"{self.file}: {self.trees:,} trees{style}, {self.words:,} words{extras}")

    def __str__(self) -> str:
        rows = {
            "sample": " ".join(self.sample),
            "punctuation tags": " ".join(self.punctuation),
            "function tags": _commonest(self.function_tags),
            "empty elements": _commonest(self.empty_elements),
            "notes, not words": _commonest(self.notes),
            "cannot be read": self.error,
        }
        lines = [f"{name}: {text}" for name, text in rows.items() if text]
        lines += [f"line {slip.line}: {slip.problem}" for slip in self.slips[:_SLIPS_SHOWN]]
        if more := len(self.slips[_SLIPS_SHOWN:]):
            lines.append(f"and {more:,} more likely slips, which --json lists")
        return "\n  ".join([self.summary, *map(visible, lines)])


def _commonest(counts: Counter[str]) -> str:
    listed = [f"{name} {count:,}" for name, count in counts.most_common(_NAMES_SHOWN)]
    more = [f"and {len(counts) - len(listed)} more"] if len(counts) > len(listed) else []
    return ", ".join(listed + more)


def summaries(trees: Iterable[Located], most: int = 3) -> list[str]:
    """A line for each file of these trees, or past `most` files one for each dialect."""
    from_files = (item for item in trees if not item.source.startswith("<trees"))
    by_file = [(source, list(group)) for source, group in groupby(from_files, lambda x: x.source)]
    reports: dict[str, Report] = {}
    for source, group in by_file:
        key = source if len(by_file) <= most else style_of(group[0].tree).dialect.name
        report = reports.setdefault(key, Report(source))
        if report.trees:
            report.file = report.file.removesuffix(" and others") + " and others"
        for item in group:
            report.add(item.tree)
    return [report.summary for report in reports.values()]


def check(
    files: PathLike | Iterable[PathLike],
    *,
    notation: str | None = None,
    dialect: DialectSource | None = None,
    encoding: str = "utf-8",
) -> list[Report]:
    """A report for each file. One that cannot be read has an `error`, and stops no other."""
    reader = TreeReader(notation, encoding, dialect, allow_partial=True, uses_skeleton=False)
    finder, reports = _SlipFinder(), []
    for path in find_files(files):
        report, punctuation = Report(source_name(path)), PunctuationFinder()
        reports.append(report)
        tags: set[str] = set()
        for item in punctuation.along(_until_error(reader, path, report), lambda x: x.tree):
            report.add(item.tree)
            finder.add(item, report)
            tags.update(item.tree.tags or ())
        report.punctuation = sorted(tags & (PUNCTUATION_TAGS | punctuation.tags))
    finder.report_rare_names()
    for report in reports:
        report.slips.sort(key=lambda slip: slip.line)
    return reports


def _until_error(reader: TreeReader, path: PathLike, report: Report) -> Iterator[Located]:
    try:
        yield from reader.locate([path])
    except FewparseError as error:
        report.error = str(error)


class _SlipFinder:
    """Looks at all files together, since a label may be rare in one and common in the rest."""

    def __init__(self) -> None:
        self._names = {kind: Counter[str]() for kind in ("label", "function tag", "tag")}
        self._first_seen: dict[tuple[str, str], tuple[Report, int]] = {}
        self._sentences: dict[int, tuple[int, str]] = {}

    def add(self, item: Located, report: Report) -> None:
        tree, _, line = item
        names = {
            "label": [span.label for span in tree.spans],
            "function tag": [tag for tags in tree.functions for tag in tags],
            "tag": tree.tags or [],
        }
        for kind, found in names.items():
            for name in set(found).difference(self._names[kind]):
                self._first_seen[kind, name] = report, line
            self._names[kind].update(found)
        for index in sorted(lone_indices(layers_of(tree), style_of(tree).dialect)):
            report.slips.append(Slip(line, f"the index {index} has no partner"))
        if not tree.partial:
            # Hashes, so that memory grows by a few bytes a tree.
            spans, place = self._sentences.setdefault(
                hash(tree.words), (hash(tree.spans), item.place)
            )
            if spans != hash(tree.spans):
                report.slips.append(Slip(line, f"this sentence has another tree at {place}"))

    def report_rare_names(self) -> None:
        for (kind, name), (report, line) in self._first_seen.items():
            counts = self._names[kind]
            if counts[name] == 1 and (like := _nearly_equal(name, counts)):
                problem = f"the {kind} {name!r} occurs once, and {like!r} {counts[like]:,} times"
                report.slips.append(Slip(line, problem))


def _nearly_equal(name: str, counts: Counter[str]) -> str | None:
    """A common name that differs in case, in the order of its letters, or in about one letter.

    A large set of names has many that are rare and alike, so there one letter is no sign. In a
    small file, such a set shows by how many of its names occur once.
    """
    common = {
        other.upper(): other for other, count in counts.most_common()[::-1] if count >= _COMMON
    }
    close = [other for other in common if sorted(other) == sorted(name.upper())]
    is_small = len(counts) <= _SMALL_SET and countOf(counts.values(), 1) <= _FEW_SEEN_ONCE
    if not close and is_small:
        close = get_close_matches(name.upper(), common, 1, _NEARLY_EQUAL)
    return common[close[0]] if close else None
