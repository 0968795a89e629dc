"""The `Parser`: a trained model with its tokenizer and its card."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NoReturn, Unpack

import torch

from fewparse._support.errors import FewparseError, InputError
from fewparse._support.files import PathLike
from fewparse._support.progress import Progress
from fewparse.models import MODEL_KINDS, find_model_class
from fewparse.models.base import Model
from fewparse.nn.hardware import choose_device, choose_dtype, choose_int8_levels
from fewparse.parser.card import Card
from fewparse.parser.folder import SavedNetwork, read_model, write_model
from fewparse.parser.weights import read_weights, write_weights
from fewparse.text.batching import windows
from fewparse.text.phrases import Document, Parsed, Phrase, documents_of
from fewparse.text.reading import ReadingOptions, TextReader
from fewparse.text.sentences import Passage, Sentence, TextSource
from fewparse.text.tagged_text import Scheme
from fewparse.text.tokenizer import Tokenizer, TokenStyle
from fewparse.trees.layers import carry
from fewparse.trees.markup import NOTATIONS
from fewparse.trees.tree import Tree

# With fewer, most batches would be small remainders, each with a shape to prepare kernels for.
_BATCHES_AHEAD = 40


class Parser:
    """Made by `fewparse.train` or `fewparse.load`. `card` says what it was trained on."""

    def __init__(self, model: Model, style: TokenStyle, card: Card) -> None:
        self.model, self.card = model.eval(), card
        self.tokenizer = Tokenizer(style)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Parser cannot be pickled or copied; call fewparse.load in each process")

    @property
    def scheme(self) -> Scheme:
        """Tagged text is taken to be written like the training trees."""
        return Scheme(self.model.dialect, self.model.tags)

    def parse(
        self,
        sentence: Sentence,
        *,
        tokenized: bool = False,
        format: str | None = None,
        required: Iterable[tuple[int, int, str] | tuple[int, int]] = (),
        forbidden: Iterable[tuple[int, int]] = (),
    ) -> Tree:
        """Parse one sentence: a string, a list of tokens, or the words of a tree.

        A string is tokenised like the training trees or, if `tokenized`, split at ASCII whitespace.
        With the `format` "tagged" it is `word/TAG` tokens, and with "trees" a tree's tags count.
        The tree has the `required` spans, and none of the `forbidden`. A partial tree is completed.
        """
        passage, words = next(
            TextReader(format, scheme=self.scheme).passages([sentence])
        ).tokenized(None if tokenized else self.tokenizer, self.model.most_tokens)
        if passage.problem:
            raise FewparseError(passage.problem)
        if required or forbidden:
            words = words.constrained(required, forbidden)
        return next(self._parse_groups([[words]], None, Progress()))[0]

    def pipe(
        self,
        text: TextSource,
        *,
        tokenized: bool = False,
        window: int | None = None,
        batch_size: int | None = None,
        on_error: Callable[[InputError], object] | None = None,
        progress: Progress | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> Iterator[Tree]:
        """Parse a stream of sentences, or a file of them, and yield a tree for each, in order.

        About `window` tokens are read ahead and sorted by length, which bounds the memory. A batch
        has about `batch_size` subwords. A blank sentence gives a tree without words, and so does a
        bad one if there is an `on_error` to tell. With `split_sentences`, each file or string is
        running text, in which the offsets then count. `format`, `field`, `id`, `encoding`,
        `notation` and `dialect` are as for the command. A complete `Tree` counts for its words alone, unless
        `format` is "trees".
        """
        passages = TextReader(scheme=self.scheme, **reading).passages(text)
        for group in self.parse_passages(passages, tokenized, window, batch_size, progress):
            for passage, tree in group:
                if error := passage.error:
                    if on_error is None:
                        raise error
                    on_error(error)
                yield tree

    def pipe_documents(
        self,
        documents: TextSource,
        *,
        tokenized: bool = False,
        window: int | None = None,
        batch_size: int | None = None,
        progress: Progress | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> Iterator[Document]:
        """Split documents into sentences, parse those, and yield each document in order.

        A document is a string, a mapping with a text and an id, a text file, or a row of JSON Lines,
        CSV or Parquet. A bad one does not raise, but has `errors`. The options are those of `pipe`.
        """
        reading.setdefault("split_sentences", True)
        reader = TextReader(scheme=self.scheme, keep_empty=True, **reading)
        groups = self.parse_passages(
            reader.passages(documents), tokenized, window, batch_size, progress
        )
        return documents_of(chain.from_iterable(groups))

    def phrases(self, document: str, *labels: str) -> list[Phrase]:
        """The phrases of running text that have one of the `labels`, or all, with their offsets."""
        [parsed] = self.pipe_documents([document])
        if parsed.errors:
            raise parsed.errors[0]
        return [phrase._replace(id=None) for phrase in parsed.phrases(*labels)]

    def parse_passages(
        self,
        passages: Iterable[Passage],
        tokenized: bool,
        window: int | None,
        batch_size: int | None,
        progress: Progress | None,
    ) -> Iterator[list[Parsed]]:
        """What a `TextReader` gave, each with its tree, a window at a time."""
        tokenizer, limit = None if tokenized else self.tokenizer, self.model.most_tokens
        waiting: deque[list[Passage]] = deque()

        def groups() -> Iterator[list[Tree]]:
            for group in windows(
                (passage.tokenized(tokenizer, limit) for passage in passages),
                lambda pair: len(pair[1]) + 1,
                window or _BATCHES_AHEAD * self.model.cpu_batch_size,
            ):
                waiting.append([passage for passage, _ in group])
                yield [words for _, words in group]

        for trees in self._parse_groups(groups(), batch_size, progress or Progress()):
            yield list(zip(waiting.popleft(), trees, strict=True))

    def _parse_groups(
        self, groups: Iterable[list[Tree]], batch_size: int | None, progress: Progress
    ) -> Iterator[list[Tree]]:
        for group in groups:
            filled = [sentence for sentence in group if sentence.words]
            trees = iter(self.model.parse(filled, progress, batch_size))
            progress.advance(len(group) - len(filled))
            yield [
                _in_place_of(sentence, next(trees)) if sentence.words else sentence
                for sentence in group
            ]

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a model folder, which replaces another only with `overwrite`."""
        weights = partial(write_weights, self.model.stored_weights())
        write_model(path, self.card, self.describe(), weights, overwrite=overwrite)

    def describe(self) -> SavedNetwork:
        """All that is saved besides the card and the weights."""
        return SavedNetwork(
            kind=self.model.kind,
            token_style=self.tokenizer.style,
            model=self.model.describe().model_dump(mode="json", exclude_none=True),
        )


def _in_place_of(sentence: Tree, tree: Tree) -> Tree:
    """The tree with its sentence's offsets, and with its layers if the model gave it none."""
    given = sentence.markup
    if tree.markup is None and given and given.style.notation == NOTATIONS["penn"]:
        tree = carry(sentence.with_markup(given._replace(indented=False)), tree)
    if sentence.offsets == tree.offsets:
        return tree
    # Several times faster than `replace`, which a small model would notice.
    placed = Tree(tree.words, tree.spans, tree.tags, tree.probabilities, sentence.offsets)
    return placed if tree.markup is None else placed.with_markup(tree.markup)


def load(
    path: PathLike,
    *,
    device: str = "auto",
    precision: str = "auto",
    decoder: str | None = None,
    model_class: str | None = None,
    whole_trees: bool = True,
) -> Parser:
    """Load a model folder, a Hugging Face repository, "en" or "multilingual". No code of it runs.

    A folder needs no network, and a built-in model only for its encoder, on first use.
    `decoder` replaces the saved one, for the models that have several. A model of an outside
    class loads only if `model_class` names that class, as `package.module:Class`. Without
    `whole_trees` it predicts no function tags or empty elements, which is faster.
    """
    card, network, file = read_model(path)
    if model_class is None and network.kind not in MODEL_KINDS:
        raise FewparseError(
            f"{path} is a model of the outside class {network.kind!r}. If you trust that code, "
            "name it with --model-class"
        )
    kind = find_model_class(model_class or network.kind)
    if network.kind in MODEL_KINDS and kind.kind != network.kind:
        raise FewparseError(f"{path} is a built-in {network.kind} model; leave --model-class out")
    target = choose_device(device)
    dtype, levels = choose_dtype(target, precision), choose_int8_levels(target, precision)
    try:
        description, weights = read_weights(network, file)
        # Building a network draws random numbers, which are the caller's to keep.
        with torch.random.fork_rng(devices=[]):
            model = kind.restore(description, dtype)
        # Copies, since the file is mapped into memory and may be replaced.
        types = {name: tensor.dtype for name, tensor in model.state_dict().items()}
        saved = {name: weights.pop(name).to(types[name], copy=True) for name in list(weights)}
        model.load_state_dict(saved, assign=True)
    except FewparseError:
        raise
    except Exception as error:  # tokenizers raises nothing narrower.
        raise FewparseError(
            f"{path} does not fit the installed fewparse or transformers: {error}"
        ) from error
    model.use_int8(levels)
    if decoder is not None:
        model.use_decoder(decoder)
    if not whole_trees:
        model.keep_to_skeletons()
    return Parser(model.to(target), network.token_style, card)
