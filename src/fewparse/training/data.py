"""What a run may learn from. No test tree has a way in."""

import hashlib
import os
import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from fewparse._support.errors import FewparseError, InputError
from fewparse._support.progress import Progress
from fewparse.formats.brackets.writer import whole
from fewparse.formats.checking import summaries
from fewparse.formats.reading import TreeReader, TreeSource
from fewparse.parser.card import DataRecord, Lineage
from fewparse.text.reading import TextReader
from fewparse.text.sentences import MOST_TOKENS, TextSource, Words
from fewparse.text.tagged_text import Scheme
from fewparse.text.tokenizer import DEFAULT_STYLE, Tokenizer, TokenStyle
from fewparse.training.seeds import seeded
from fewparse.trees.layers import dressed, layered, layers_of, style_of, written_of
from fewparse.trees.tree import Tree

# Enough for any recipe, and few enough to hold in memory.
MOST_SENTENCES = 200_000
_STYLE_SAMPLE = 2_000


@dataclass(frozen=True)
class Data:
    """Gold trees, a shuffled sample of the plain sentences, and a teacher's trees."""

    trees: list[Tree]
    dev: list[Tree]
    text: list[Words]
    sentences_given: int
    style: TokenStyle
    predicted: list[Tree]
    teacher: Lineage | None
    further_dev: Mapping[str, list[Tree]] = field(default_factory=dict)
    """By name, other trees that each choose a checkpoint, so that one run serves several budgets."""
    text_tags: Mapping[Words, tuple[str, ...]] = field(default_factory=dict)
    """The tags that came with sentences of the text."""

    def tagged(self, sentences: list[Words]) -> list[Words | Tree]:
        """Sentences of the text, with any tags that they came with."""
        tags = self.text_tags
        return [Tree(words, tags=tags[words]) if words in tags else words for words in sentences]

    def dev_trees_also_trained_on(self) -> int:
        """These count once in the budget."""
        sentences = {tree.words for tree in self.trees}
        return sum(tree.words in sentences for tree in self.dev)

    def describe(self, sentences_used: int = 0) -> DataRecord:
        """Sizes and hashes, for the model card."""
        inherited = self.teacher["labeled_trees"] if self.teacher else 0
        return {
            "labeled_trees": len(self.trees)
            + len(self.dev)
            - self.dev_trees_also_trained_on()
            + inherited,
            "training_trees": len(self.trees),
            "dev_trees": len(self.dev),
            "sentences": self.sentences_given,
            "sha256": {
                "trees": digest_trees(self.trees),
                "dev": digest(map(str, self.dev)),
                "text": digest(map(" ".join, self.text)),
                "predicted": digest(map(str, self.predicted)),
                "layers": digest(map(_layers, self.trees + self.predicted)),
                "text_tags": digest(map(" ".join, self.text_tags.values())),
            },
            "sentences_used": sentences_used,
        }


def digest(lines: Iterable[str]) -> str:
    """A hash of content, which the layout of its file does not change."""
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def _layers(tree: Tree) -> str:
    """All nodes, without the layout of their file."""
    if tree.markup is None:
        return ""
    layers = layers_of(tree)
    wrapped = dressed(tree, layers._replace(wrappers=layers.wrappers or ("TOP",)), tree.markup)
    return whole(written_of(wrapped), style_of(tree).notation)


def digest_trees(trees: Iterable[Tree]) -> str:
    """The same for trees."""
    return digest(map(repr, trees))


@dataclass(frozen=True)
class Sources:
    """How the user's files are to be read."""

    reader: TreeReader = field(default_factory=TreeReader)
    """Its encoding holds for the text too."""
    tokenized: bool = False
    progress: Progress = field(default_factory=Progress)
    """Is told how each file was read."""
    text_format: str | None = None
    text_field: str = "text"
    scheme: Scheme = field(default_factory=Scheme)
    """A model's, for tagged text that comes without trees."""

    def read(
        self,
        trees: TreeSource | None = None,
        dev: TreeSource | None = None,
        text: TextSource | None = None,
        predictions: TreeSource | None = None,
        seed: int = 0,
        inherited: TokenStyle | None = None,
    ) -> Data:
        """Read and check everything. Text is tokenised like an `inherited` style, or like the trees."""
        reader = self.reader
        gold = _read_trees(trees, replace(reader, allow_partial=True), "trees", self.progress)
        predicted = _read_trees(predictions, reader, "teacher", self.progress)
        dev_trees = _read_trees(
            dev, replace(reader, only_if_ambiguous=bool(gold or predicted)), "dev", self.progress
        )
        style = _token_style(gold or predicted[:_STYLE_SAMPLE], inherited)
        scheme = Scheme.of(gold or predicted) if gold or predicted else self.scheme
        tagged, given = self._read_text(text, predicted, style, scheme, seeded(seed, "text"))
        sample, text_tags = [words for words, _ in tagged], {w: tags for w, tags in tagged if tags}
        if self.tokenized and not (gold or predicted or inherited):
            style = TokenStyle.of([Tree(words) for words in sample[:_STYLE_SAMPLE]])
        about = None
        if predicted:
            name = f"the predictions in {_name(predictions, 'a list')}"
            about = Lineage(name=name, labeled_trees=0, pretraining=None, complete=False)
            seeded(seed, "predictions").shuffle(predicted)
        return Data(gold, dev_trees, sample, given, style, predicted, about, text_tags=text_tags)

    def _read_text(
        self,
        text: TextSource | None,
        predicted: list[Tree],
        style: TokenStyle,
        scheme: Scheme,
        rng: random.Random,
    ) -> tuple[list[tuple[Words, tuple[str, ...]]], int]:
        """Up to `MOST_SENTENCES` sentences with any tags, drawn evenly, and how many there were."""
        if text is None and not predicted:
            return [], 0
        tokenizer = None if self.tokenized else Tokenizer(style)
        reader = TextReader(
            self.text_format,
            self.reader.encoding,
            self.text_field,
            dialect=self.reader.dialect,
            scheme=scheme,
        )
        source = predicted if text is None else text
        sentences = reader.sentences(source, tokenizer, self.progress)
        sample: list[tuple[Words, tuple[str, ...]]] = []
        spellings: dict[str, str] = {}
        count = 0
        for count, (_, sentence) in enumerate(sentences, 1):
            slot = count - 1 if count <= MOST_SENTENCES else rng.randrange(count)
            if slot < MOST_SENTENCES:
                words, tags = (
                    tuple(map(spellings.setdefault, items, items, strict=True))
                    for items in (sentence.words, sentence.tags or ())
                )
                sample[slot : slot + 1] = [(words, tags)]
        rng.shuffle(sample)
        return sample, count


def _token_style(trees: list[Tree], inherited: TokenStyle | None) -> TokenStyle:
    if inherited is None:
        return TokenStyle.of(trees) if trees else DEFAULT_STYLE
    exceptions = {*inherited.exceptions, *TokenStyle.of(trees).exceptions}
    return replace(inherited, exceptions=tuple(sorted(exceptions)))


def _read_trees(
    sources: TreeSource | None, reader: TreeReader, role: str, progress: Progress
) -> list[Tree]:
    """Sources that were given must hold some trees."""
    if sources is None:
        return []
    located = list(reader.locate(sources))
    for tree, source, line in located:
        if len(tree) > MOST_TOKENS:
            raise InputError(
                source, line, f"this tree has {len(tree):,} words; the limit is {MOST_TOKENS:,}"
            )
    if not located:
        raise FewparseError(f"{_name(sources, role)}: there are no trees in it")
    for line_about_file in summaries(located):
        progress.note(line_about_file)
    trees = (layered(item.tree) for item in located)
    return [replace(t, probabilities=None, offsets=None).with_markup(t.markup) for t in trees]


def _name(source: object, fallback: str) -> str:
    """How a message refers to an argument: by its files, if it is files."""
    items = source if isinstance(source, list | tuple) else [source]
    files = [
        os.fspath(item)
        for item in items
        if isinstance(item, str | os.PathLike) and str(item).strip()
    ]
    return ", ".join(files[:3]) or fallback
