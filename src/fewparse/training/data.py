"""What a run may learn from. No test tree has a way in."""

from __future__ import annotations

import hashlib
import os
import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

from fewparse import storage
from fewparse.errors import FewparseError, InputError
from fewparse.files import PathLike
from fewparse.parser import Parser, load
from fewparse.text.sentences import MOST_TOKENS, TextSource, read_sentences
from fewparse.text.tokenizer import Tokenizer, TokenStyle
from fewparse.training.run import Run
from fewparse.trees.reading import TreeReader, TreeSource
from fewparse.trees.tree import Tree

# Enough for any recipe, and few enough to hold in memory.
MOST_SENTENCES = 200_000
_MOST_TAUGHT, _LONGEST_TAUGHT, _STYLE_SAMPLE = 50_000, 100, 2_000

Words = tuple[str, ...]
Teacher = Parser | TreeSource


@dataclass(frozen=True)
class Data:
    """Gold trees, a shuffled sample of the plain sentences, and a teacher's trees."""

    trees: list[Tree]
    dev: list[Tree]
    text: list[Words]
    sentences_given: int
    style: TokenStyle
    predicted: list[Tree]
    teacher: dict[str, Any] | None
    """What the teacher, or the model that is being adapted, was trained on, as far as that is known."""

    def dev_trees_also_trained_on(self) -> int:
        """These count once in the budget."""
        sentences = {tree.words for tree in self.trees}
        return sum(tree.words in sentences for tree in self.dev)

    def describe(self) -> dict[str, Any]:
        """Sizes and hashes, for the model card."""
        inherited = (self.teacher and self.teacher["labeled_trees"]) or 0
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
            },
        }


def digest(lines: Iterable[str]) -> str:
    """A hash of content, which the layout of its file does not change."""
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()


def digest_trees(trees: Iterable[Tree]) -> str:
    """The same for trees."""
    return digest(map(repr, trees))


def lineage(name: str, card: Mapping[str, Any]) -> dict[str, Any]:
    """What a model passes on to one that learns from it."""
    unknown = card["teacher"] is not None and not card["teacher"]["complete"]
    return _teacher(name, card["data"]["labeled_trees"], card["pretraining"], not unknown)


@dataclass(frozen=True)
class Sources:
    """How the user's files are to be read."""

    notation: str | None
    encoding: str
    tokenized: bool

    def read(
        self,
        trees: TreeSource | None,
        dev: TreeSource | None,
        text: TextSource | None,
        teacher: Teacher | None,
        run: Run,
        style: TokenStyle | None = None,
    ) -> Data:
        """Read and check everything. Without a `style`, that of the trees or the teacher is used."""
        if trees is not None and teacher is not None:
            raise FewparseError("give either trees or a teacher")
        is_path = isinstance(teacher, str | os.PathLike)
        if is_path and (storage.locate(cast(PathLike, teacher)) / storage.MANIFEST).exists():
            teacher = load(cast(PathLike, teacher), device=str(run.device))
        reader = TreeReader(self.notation, self.encoding)
        gold = _read_trees(trees, replace(reader, allow_partial=True), "trees")
        predicted = [] if isinstance(teacher, Parser) else _read_trees(teacher, reader, "teacher")
        dev_trees = _read_trees(
            dev, replace(reader, only_if_ambiguous=bool(gold or predicted)), "dev"
        )
        if isinstance(teacher, Parser):
            style = teacher.tokenizer.style
        elif style:
            exceptions = {*style.exceptions, *TokenStyle.of(gold).exceptions}
            style = replace(style, exceptions=tuple(sorted(exceptions)))
        elif gold or predicted:
            style = TokenStyle.of(gold or predicted[:_STYLE_SAMPLE])
        else:
            style = TokenStyle(english_clitics=True)
        sample, given = self._read_text(text, predicted, style, run.random("text"))
        if self.tokenized and not gold and teacher is None:
            style = TokenStyle.of([Tree(words) for words in sample[:_STYLE_SAMPLE]])

        about = None
        if isinstance(teacher, Parser):
            if not sample:
                raise FewparseError(
                    "a model can only teach with some plain sentences; give them with --text"
                )
            sentences = [words for words in sample if len(words) <= _LONGEST_TAUGHT][:_MOST_TAUGHT]
            run.progress.start("Parsing the text with the teacher", len(sentences))
            predicted = teacher.model.parse(sentences, run.progress)
            about = lineage(teacher.card["model"], teacher.card)
        elif teacher is not None:
            about = _teacher(
                f"the predictions in {_name(teacher, 'a list')}", 0, None, complete=False
            )
            run.random("predictions").shuffle(predicted)
        return Data(gold, dev_trees, sample, given, style, predicted, about)

    def _read_text(
        self, text: TextSource | None, predicted: list[Tree], style: TokenStyle, rng: random.Random
    ) -> tuple[list[Words], int]:
        """Up to `MOST_SENTENCES` sentences drawn evenly from the stream, and how many it had."""
        if text is None and not predicted:
            return [], 0
        tokenizer = None if self.tokenized else Tokenizer(style)
        sentences = read_sentences(predicted if text is None else text, tokenizer, self.encoding)
        sample: list[Words] = []
        spellings: dict[str, str] = {}
        count = 0
        for count, sentence in enumerate((tree.words for tree in sentences if tree.words), 1):
            slot = count - 1 if count <= MOST_SENTENCES else rng.randrange(count)
            if slot < MOST_SENTENCES:
                sample[slot : slot + 1] = [tuple(map(spellings.setdefault, sentence, sentence))]
        if not sample:
            raise FewparseError(f"{_name(text, 'text')}: there are no sentences in it")
        bracketed = sum(
            words[0][0] == "(" and "".join(words[-2:]).endswith("))") for words in sample
        )
        if bracketed > len(sample) / 2:
            raise FewparseError(
                f"{_name(text, 'text')} holds trees, not plain sentences. "
                "`fewparse convert --to text` writes their words"
            )
        rng.shuffle(sample)
        return sample, count


def _teacher(
    name: str, labeled_trees: int, pretraining: str | None, complete: bool
) -> dict[str, Any]:
    return {
        "name": name,
        "labeled_trees": labeled_trees,
        "pretraining": pretraining,
        "complete": complete,
    }


def _read_trees(sources: TreeSource | None, reader: TreeReader, role: str) -> list[Tree]:
    """Sources that were given must hold some trees."""
    if sources is None:
        return []
    trees = []
    for tree, source, line in reader.locate(sources):
        if len(tree) > MOST_TOKENS:
            raise InputError(
                source, line, f"this tree has {len(tree):,} words; the limit is {MOST_TOKENS:,}"
            )
        trees.append(replace(tree, probabilities=None, offsets=None))
    if not trees:
        raise FewparseError(f"{_name(sources, role)}: there are no trees in it")
    return trees


def _name(source: object, fallback: str) -> str:
    """How a message refers to an argument: by its files, if it is files."""
    items = source if isinstance(source, list | tuple) else [source]
    files = [
        os.fspath(item)
        for item in items
        if isinstance(item, str | os.PathLike) and str(item).strip()
    ]
    return ", ".join(files[:3]) or fallback
