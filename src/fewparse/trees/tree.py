"""The one tree type."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from fewparse._support.errors import FewparseError
from fewparse._support.files import is_token
from fewparse.trees.dialects import DialectSource
from fewparse.trees.markup import Bracket as Bracket
from fewparse.trees.markup import Markup
lazy from fewparse.formats.nltk_trees import from_nltk, to_nltk
lazy from fewparse.formats.reading import parse_trees
lazy from fewparse.formats.writing import format_tree
lazy from fewparse.trees.drawing.figure import Figure
lazy from fewparse.trees.drawing.svg import svg
lazy from fewparse.trees.empties import Empty, empties_of
lazy from fewparse.trees.layers import carry, functions_of, id_of, lemmas_of, with_functions


class Span(NamedTuple):
    """A phrase over `words[start:end]`. A plain bracket has the label `""`."""

    start: int
    end: int
    label: str = ""


# Skips the named tuple's Python-level constructor, which would dominate reading time.
make_span = functools.partial(tuple.__new__, Span)


def in_preorder(spans: Iterable[Bracket]) -> tuple[Span, ...]:
    """Sort spans as a `Tree` holds them. Those over the same words keep their order."""
    return tuple(map(make_span, sorted(spans, key=lambda span: (span[0], -span[1]))))


def cross(one: tuple[int, int], other: tuple[int, int]) -> bool:
    """Whether two stretches overlap without either containing the other."""
    return one[0] < other[0] < one[1] < other[1] or other[0] < one[0] < other[1] < one[1]


def walk(length: int, spans: Sequence[Bracket]) -> Iterator[tuple[int, range, int]]:
    """For each leaf: its position, the indices of spans that open there, and how many close."""
    open_ends: list[int] = []
    following = 0
    for position in range(length):
        first = following
        while following < len(spans) and spans[following][0] == position:
            open_ends.append(spans[following][1])
            following += 1
        depth = len(open_ends)
        while open_ends and open_ends[-1] == position + 1:
            open_ends.pop()
        yield position, range(first, following), depth - len(open_ends)


@dataclass(frozen=True, slots=True, repr=False)
class Tree:
    """An immutable constituency tree.

    `spans` are in preorder, so a unary chain is a run of spans over the same words, outermost
    first. The `TOP` wrapper and the tags are not spans. A parser also fills in `probabilities`
    (one for each span) and, for text that it tokenised, character `offsets` (a pair for each word).

    A `partial` tree says only that its `spans` are phrases and that the `forbidden` ones are not.

    These fields are the skeleton, which `==` compares and `str` shows. `markup` holds all else that
    a file or a parser gave; `format_tree` writes it, and `functions`, `empties`, `lemmas` and `id`
    read it. A copy by `dataclasses.replace` has none, since it might no longer fit.

    The constructor trusts its arguments; `Tree.from_spans` sorts and checks them.
    """

    words: tuple[str, ...]
    spans: tuple[Span, ...] = ()
    tags: tuple[str, ...] | None = None
    probabilities: tuple[float, ...] | None = None
    offsets: tuple[tuple[int, int], ...] | None = None
    partial: bool = False
    forbidden: tuple[tuple[int, int], ...] = ()
    markup: Markup | None = field(default=None, init=False, compare=False)

    def with_markup(self, markup: Markup | None) -> Tree:
        """A copy with other markup, which must fit this skeleton."""
        return marked_up(
            markup,
            self.words,
            self.spans,
            self.tags,
            self.probabilities,
            self.offsets,
            self.partial,
            self.forbidden,
        )

    @classmethod
    def from_spans(
        cls,
        words: Iterable[str],
        spans: Iterable[tuple[int, int, str] | tuple[int, int]] = (),
        tags: Iterable[str] | None = None,
        probabilities: Iterable[float] | None = None,
    ) -> Tree:
        """Build a checked tree from spans in any order; unary chains go outermost first.

        >>> print(Tree.from_spans(["gulls", "followed"], [(0, 1, "NP"), (0, 2, "S")], ["N", "V"]))
        (TOP (S (NP (N gulls)) (V followed)))
        """
        given = [Span(*span) for span in spans]
        order = sorted(range(len(given)), key=lambda i: (given[i].start, -given[i].end))
        tree = cls(tuple(words), tuple(given[i] for i in order), tuple(tags or ()) or None)
        tree._check()
        if probabilities is None:
            return tree
        values = list(probabilities)
        if len(values) != len(given) or not all(0 <= value <= 1 for value in values):
            raise FewparseError("each span needs one probability between 0 and 1")
        return replace(tree, probabilities=tuple(values[i] for i in order))

    @classmethod
    def from_string(
        cls, text: str, notation: str | None = None, dialect: DialectSource | None = None
    ) -> Tree:
        """Read one tree, as `read_trees` would."""
        trees = list(parse_trees(text, notation=notation, dialect=dialect))
        if len(trees) != 1:
            raise FewparseError(f"expected one tree, found {len(trees)}")
        return trees[0]

    @classmethod
    def from_nltk(cls, tree: Any) -> Tree:
        """Convert an `nltk.Tree`, as `read_trees` would."""
        return from_nltk(tree)

    def to_nltk(self) -> Any:
        """This tree as an `nltk.Tree` under `TOP`, with brackets in its words unescaped."""
        return to_nltk(self)

    def constrained(
        self,
        required: Iterable[tuple[int, int, str] | tuple[int, int]] = (),
        forbidden: Iterable[tuple[int, int]] = (),
    ) -> Tree:
        """A checked partial tree, with this tree's spans and the `required` ones.

        >>> print(Tree(("the", "ferry", "left")).constrained([(0, 2, "NP")]))
        (PARTIAL (NP (XX the) (XX ferry)) (XX left))
        """
        spans = Tree.from_spans(self.words, [*self.spans, *required]).spans
        ruled_out = sorted({(start, end) for start, end in (*self.forbidden, *forbidden)})
        for start, end in ruled_out:
            if not 0 <= start < end <= len(self):
                raise FewparseError(f"span {start}-{end} does not fit {len(self)} words")
        if both := {span[:2] for span in spans}.intersection(ruled_out):
            raise FewparseError("span {}-{} is both required and forbidden".format(*min(both)))
        tree = Tree(self.words, spans, self.tags, None, self.offsets, True, tuple(ruled_out))
        if self.markup is None:
            return tree
        # A required `NP-SBJ` has its function tags in the markup, like any other label.
        markup = carry(self, tree, lone_indices=True).markup
        category = self.markup.style.dialect.category
        spans = tuple(Span(start, end, category(label)) for start, end, label in spans)
        return replace(tree, spans=spans).with_markup(markup)

    def _check(self) -> None:
        if self.tags is not None and len(self.tags) != len(self.words):
            raise FewparseError(f"there are {len(self.words)} words but {len(self.tags)} tags")
        labels = [span.label for span in self.spans if span.label != ""]
        for name in (*self.words, *(self.tags or ()), *labels):
            if not is_token(name):
                raise FewparseError(f"{name!r}: words, tags and labels are text without spaces")
        open_ends = [len(self.words)]
        for start, end, _ in self.spans:
            if not 0 <= start < end <= len(self.words):
                raise FewparseError(f"span {start}-{end} does not fit {len(self.words)} words")
            while open_ends[-1] <= start:
                open_ends.pop()
            if end > open_ends[-1]:
                raise FewparseError(f"span {start}-{end} crosses another span")
            open_ends.append(end)

    def __len__(self) -> int:
        return len(self.words)

    @property
    def is_labeled(self) -> bool:
        """Whether any phrase has a label."""
        return any(span.label for span in self.spans)

    @property
    def has_root(self) -> bool:
        """Whether one phrase covers the whole sentence."""
        return bool(self.spans) and self.spans[0][:2] == (0, len(self))

    @property
    def functions(self) -> tuple[tuple[str, ...], ...]:
        """The function tags of each span."""
        return functions_of(self)

    @property
    def empties(self) -> list[Empty]:
        """The empty elements, from left to right."""
        return empties_of(self)

    @property
    def lemmas(self) -> tuple[str | None, ...]:
        """Each word's lemma, where it has one."""
        return lemmas_of(self)

    @property
    def id(self) -> str | None:
        """What its `ID` node says."""
        return id_of(self)

    def phrases(self, label: str | None = None) -> list[str]:
        """The words of each phrase, or of each phrase with a `label` like NP or NP-SBJ, in preorder."""
        by_function = with_functions(self, [label] if label else [])
        return [
            " ".join(self.words[span.start : span.end])
            for index, span in enumerate(self.spans)
            if label in (None, span.label) or index in by_function
        ]

    def walk(self) -> Iterator[tuple[int, range, int]]:
        """For each word: its position, the indices of spans that open there, and how many close."""
        return walk(len(self.words), self.spans)

    def __str__(self) -> str:
        return format_tree(self, "ptb")

    def __repr__(self) -> str:
        shown = replace(self, forbidden=())
        return f"<Tree {shown}{f' but not {self.forbidden}' if self.forbidden else ''}>"

    def _repr_svg_(self) -> str:
        """Jupyter shows this picture."""
        return svg([Figure(self).whole()])


def keeping_markup(tree: Tree, **changes: Any) -> Tree:
    """`dataclasses.replace`, for changes after which the markup still fits."""
    return replace(tree, **changes).with_markup(tree.markup)


def marked_up(markup: Markup | None, *skeleton: Any) -> Tree:
    """`Tree(*skeleton).with_markup(markup)`, without making the tree twice."""
    tree = Tree(*skeleton)
    object.__setattr__(tree, "markup", markup)
    return tree
