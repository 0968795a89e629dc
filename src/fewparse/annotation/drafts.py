"""A tree that is being worked on, in the form that is stored and in the form that is changed."""

from dataclasses import dataclass, replace
from enum import IntEnum

from fewparse.trees.dialects.dialect import Leaf
from fewparse.trees.layers import dressed, layers_of, leaves_of, style_of, written_of
from fewparse.trees.markup import NOTATIONS, OUTSIDE, Insert, Layers, Markup, Style, Written
from fewparse.trees.symbols import EMPTY_ELEMENT, MISSING_TAG, SQUARE
from fewparse.trees.tree import Span, Tree

_PLACEHOLDERS = {"word": MISSING_TAG, "empty": EMPTY_ELEMENT, "note": "CODE"}


class Decided(IntEnum):
    """How much of a phrase is the user's. The rest is left to the parser."""

    NOTHING, BRACKET, CATEGORY, LABEL = range(4)


@dataclass(frozen=True)
class Draft:
    """The whole `tree` that is shown, and which parts of it the user has decided."""

    tree: Tree
    decided: tuple[Decided, ...]
    """For each span."""
    forbidden: frozenset[tuple[int, int]] = frozenset()
    tagged: frozenset[int] = frozenset()
    """The words whose tags are not the parser's."""
    follows: bool = False
    """Whether the parser completes the tree anew after each edit."""
    owns_empties: bool = False
    """Whether the empty elements and indices are the user's. They refer to each other, so all are."""

    @classmethod
    def of(cls, tree: Tree) -> Draft:
        """A finished tree, opened again."""
        named = tuple(Decided.LABEL if span.label else Decided.BRACKET for span in tree.spans)
        tagged = frozenset(n for n, tag in enumerate(tree.tags or ()) if tag != MISSING_TAG)
        return cls(tree, named, frozenset(tree.forbidden), tagged, owns_empties=True)

    @classmethod
    def start(cls, tree: Tree, like: Tree | None = None) -> Draft:
        """A sentence or partial tree with a top bracket, spelled `like` the project's trees."""
        sheet = Sheet(replace(cls.of(tree), owns_empties=bool(tree.empties)))
        for phrase in sheet.phrases:
            if phrase.label == sheet.style.dialect.category(phrase.label):
                phrase.decided = min(phrase.decided, Decided.CATEGORY)
        if like is not None and can_spell(style_of(like), tree):
            sheet.spell_like(like)
        if not (sheet.has_root or (0, len(tree)) in tree.forbidden):
            sheet.phrases.insert(0, Phrase(0, len(tree), ""))
        return sheet.draft()

    @property
    def decisions(self) -> Tree:
        """The decided brackets, categories and tags, as a partial skeleton."""
        pairs = list(zip(self.tree.spans, self.decided, strict=True))
        spans = [span for span, decided in pairs if decided >= Decided.CATEGORY]
        bare = {span[:2] for span, decided in pairs if decided} - {span[:2] for span in spans}
        given = enumerate(self.tree.tags or ())
        tags = tuple(tag if n in self.tagged else MISSING_TAG for n, tag in given)
        sentence = Tree(self.tree.words, tags=tags if self.tagged and tags else None)
        return sentence.constrained([*spans, *bare], self.forbidden)


@dataclass(eq=False)
class Phrase:
    """A bracket, which stays the same object while its place and whole `label` change."""

    start: int
    end: int
    label: str
    decided: Decided = Decided.NOTHING
    probability: float | None = None

    @property
    def words(self) -> tuple[int, int]:
        return self.start, self.end

    def contains(self, start: int, end: int) -> bool:
        return self.start <= start and end <= self.end


@dataclass(eq=False)
class Wordless:
    """An empty element or a note, after `position` words."""

    position: int
    parent: Phrase | None
    subtree: Written

    @property
    def is_note(self) -> bool:
        return self.subtree.is_note


class Sheet:
    """A draft taken apart for changing. Among phrases over the same words, the outer comes first."""

    def __init__(self, draft: Draft) -> None:
        tree, layers = draft.tree, layers_of(draft.tree)
        self.style, self.wrappers = style_of(tree), layers.wrappers
        self._like, self._offsets = tree.markup or Markup(), tree.offsets
        self.leaves = list(leaves_of(tree))
        columns = tree.spans, whole_labels(tree), draft.decided
        chances = tree.probabilities or [None] * len(tree.spans)
        self.phrases = [
            Phrase(start, end, label, decided, chance)
            for (start, end, _), label, decided, chance in zip(*columns, chances, strict=True)
        ]
        self.inserts = [
            Wordless(position, None if parent == OUTSIDE else self.phrases[parent], subtree)
            for position, parent, subtree in layers.inserts
        ]
        self.forbidden, self.tagged = set(draft.forbidden), set(draft.tagged)
        self.follows, self.owns_empties = draft.follows, draft.owns_empties

    def chain(self, words: tuple[int, int]) -> list[Phrase]:
        return [phrase for phrase in self.phrases if phrase.words == words]

    def spell_like(self, model: Tree) -> None:
        """Take on another tree's dialect, wrapper and layout."""
        style = style_of(model)
        if style != self.style:
            write = style.dialect.write_leaf
            self.leaves = [write(w.word, w.tag or MISSING_TAG, w.lemma) for w in self.leaves]
        if not style.notation.has_tags and not self._has_tags:
            self.leaves = [leaf._replace(tag="", written_tag="") for leaf in self.leaves]
        self.style, self.wrappers = style, layers_of(model).wrappers
        self._like = self._like._replace(indented=(model.markup or Markup()).indented)

    def use_tags(self) -> None:
        """Change to the notation that has a tag on each leaf, and so room for everything."""

        def tagged(leaf: Leaf) -> Leaf:
            tag = _PLACEHOLDERS[leaf.kind]
            return leaf if leaf.written_tag else leaf._replace(tag=tag, written_tag=tag)

        is_square = self.style.notation.brackets == SQUARE
        self.style = self.style._replace(notation=NOTATIONS["square-tags" if is_square else "penn"])
        self.leaves = list(map(tagged, self.leaves))
        for insert in self.inserts:
            leaves, brackets = insert.subtree
            kept = [b for b in brackets if b[2] != EMPTY_ELEMENT or leaves[b[0]].written_tag]
            insert.subtree = Written(list(map(tagged, leaves)), kept)

    @property
    def has_root(self) -> bool:
        return bool(self.chain((0, len(self.leaves))))

    @property
    def _has_tags(self) -> bool:
        return any(leaf.tag not in ("", "_", MISSING_TAG) for leaf in self.leaves)

    def draft(self) -> Draft:
        """Put the parts together again."""
        notation = self.style.notation
        is_plain = self.has_root and not (self.inserts or any(p.label for p in self.phrases))
        if not notation.has_tags and (
            self._has_tags or (notation.first == "word" and not is_plain)
        ):
            self.use_tags()
        phrases = sorted(self.phrases, key=lambda phrase: (phrase.start, -phrase.end))
        category = self.style.dialect.category
        chances = [phrase.probability for phrase in phrases if phrase.probability is not None]
        skeleton = Tree(
            tuple(leaf.word for leaf in self.leaves),
            tuple(Span(phrase.start, phrase.end, category(phrase.label)) for phrase in phrases),
            tuple(leaf.tag or MISSING_TAG for leaf in self.leaves) if self._has_tags else None,
            tuple(chances) if self.follows and len(chances) == len(phrases) else None,
        )
        if self._offsets and len(self._offsets) == len(skeleton):
            skeleton = replace(skeleton, offsets=self._offsets)
        inserts = [Insert(i.position, _home(i, phrases), i.subtree) for i in self.inserts]
        layers = Layers(self.wrappers, [phrase.label for phrase in phrases], self.leaves, inserts)
        like = self._like._replace(style=self.style, text=None)
        # Written out, the inserts are in the order in which the page shows and numbers them.
        written = written_of(dressed(skeleton, layers, like))
        return Draft(
            skeleton.with_markup(like._replace(nodes=written)),
            tuple(phrase.decided for phrase in phrases),
            frozenset(self.forbidden),
            frozenset(self.tagged),
            self.follows,
            self.owns_empties,
        )


def can_spell(style: Style, tree: Tree) -> bool:
    """Whether a sentence can change to a style without loss. New leaves cannot be numbered."""
    dialect = style.dialect
    if dialect.position or style.notation.name == "export" or tree.empties:
        return False
    return bool(dialect.lemma_separator or dialect.with_lemma) or not any(tree.lemmas)


def whole_labels(tree: Tree) -> list[str]:
    """Each span's label with its function tags and indices. A plain bracket has none."""
    labels = layers_of(tree).labels_over(tree.spans)
    return [label if span.label else "" for span, label in zip(tree.spans, labels, strict=True)]


def _home(insert: Wordless, phrases: list[Phrase]) -> int:
    """Its parent if that is still there, or else what lies closest around, or what has come between."""
    position, parent = insert.position, insert.parent
    between = [n for n, phrase in enumerate(phrases) if phrase.start < position < phrase.end]
    if parent is None:
        around = []
    elif parent in phrases and parent.contains(position, position):
        around = [phrases.index(parent)]
    else:
        reach = min(position, parent.start), max(position, parent.end)
        around = [n for n, phrase in enumerate(phrases) if phrase.contains(*reach)]
    return max([OUTSIDE, *around, *between])
