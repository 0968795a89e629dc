"""Which sentences to annotate next."""

import heapq
import math
import os
import random
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from unicodedata import normalize

import regex

from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike
from fewparse._support.progress import Progress
from fewparse.formats.reading import TreeReader, TreeSource
from fewparse.parser.folder import NO_START, fitting_model, locate, make_ready
from fewparse.text.reading import TextReader
from fewparse.text.sentences import Sentence, TextSource, Words
from fewparse.text.tagged_text import Scheme
from fewparse.text.tokenizer import DEFAULT_STYLE, Tokenizer
from fewparse.trees.dialects import DialectSource
lazy from fewparse.models.span.model import SpanModel
lazy from fewparse.parser.parser import Parser, load

CANDIDATES = 2_000
"""How many sentences a model parses in order to choose among them."""
# Outside these lengths, a sentence has too little structure or tires the annotator.
_GOOD_LENGTHS = range(6, 41)
_MOST_RANKED, _FREQUENT_WORDS = 20_000, 150
# What a feature is still worth once a chosen sentence has it.
_FADE = 0.5
_LONGEST_WORD = 40
# In words. Without it short sentences win, and they teach nothing about long phrases.
_OVERHEAD = 8
# Many scripts write their vowels as marks.
_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}]+")
_LETTER, _LETTER_OR_DIGIT = re.compile(r"[^\W\d_]"), re.compile(r"[^\W_]")


def suggest(
    model: Parser | PathLike | None,
    text: TextSource,
    n: int = 20,
    *,
    exclude: TreeSource | None = None,
    start_from: PathLike | None = None,
    format: str | None = None,
    field: str = "text",
    tokenized: bool = False,
    notation: str | None = None,
    dialect: DialectSource | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
    device: str = "auto",
    progress: Progress | None = None,
) -> list[Sentence]:
    """The `n` lines of `text` whose trees would teach the most for each word, best first.

    Without a `model`, the doubts are those of the model that `train` would `start_from`. If that is
    "none", the lines are only varied. Sentences that have trees in `exclude` are left out, as are
    duplicates and junk, so there may be fewer than `n`. Each is as it was given: a line, the lines
    of a CoNLL-U sentence, or a tree.
    """
    progress = progress or Progress()
    if model is not None and start_from is not None:
        raise FewparseError("give either a model or --from")
    model = model or (None if start_from == NO_START else start_from)
    if isinstance(model, str | os.PathLike):
        model = _load(model, device, progress)
    reader = TreeReader(notation, encoding, dialect, allow_partial=True)
    excluded = [] if exclude is None else list(reader.stream(exclude))
    known, scheme = (
        [tree.words for tree in excluded],
        model.scheme if model else Scheme.of(excluded),
    )
    tokenizer = model.tokenizer if model else Tokenizer(DEFAULT_STYLE)
    lines: dict[Words, Sentence] = {}
    found = TextReader(format, encoding, field, dialect=dialect, scheme=scheme).sentences(
        text, None if tokenized else tokenizer, progress
    )
    for passage, sentence in found:
        lines.setdefault(sentence.words, passage.as_given)
    sentences = list(lines)
    if model is None and start_from is None and sentences:
        try:
            model = _load(fitting_model(sentences[:CANDIDATES]), device, progress)
        except FewparseError as error:
            progress.note(f"Choosing by variety alone: {error}")
    chosen = rank(sentences, n, model, known, seed=seed, progress=progress)
    return [lines[sentences[index]] for index in chosen]


def _load(model: PathLike, device: str, progress: Progress) -> Parser:
    make_ready(folder := locate(model), progress)
    return load(folder, device=device)


def rank(
    sentences: Sequence[Words],
    count: int,
    parser: Parser | None,
    known: Iterable[Words],
    *,
    candidates: int = CANDIDATES,
    seed: int = 0,
    progress: Progress | None = None,
) -> list[int]:
    """The positions of the best sentences: doubtful ones that show what is common and not yet known."""
    known = list(known)
    wanted = max(candidates if parser else _MOST_RANKED, 2 * count)
    longest = parser.model.most_tokens if parser else math.inf
    order = [
        i for i in _usable(sentences, known, random.Random(seed)) if len(sentences[i]) <= longest
    ]
    good = [index for index in order if len(sentences[index]) in _GOOD_LENGTHS]
    others = [index for index in order if len(sentences[index]) not in _GOOD_LENGTHS]
    chosen: list[int] = []
    for group in (good[:wanted], others[:wanted]):
        if group and len(chosen) < count:
            pool = [sentences[index] for index in group]
            doubts = _doubts(parser, pool, progress or Progress()) if parser else [1.0] * len(pool)
            chosen += [group[i] for i in _cover(pool, doubts, known, count - len(chosen))]
    return chosen


def is_junk(words: Words) -> bool:
    """Whether a line is mostly numbers, marks or one word over and over."""
    content = [word for word in words if _LETTER_OR_DIGIT.search(word)]
    worded = [word for word in content if _LETTER.search(word) and len(word) <= _LONGEST_WORD]
    is_mostly_words = 2 * len(worded) >= len(content) and 3 * len(worded) >= len(words)
    return len(worded) < 2 or not is_mostly_words or 3 * len(set(worded)) <= len(worded)


def _usable(sentences: Sequence[Words], known: list[Words], rng: random.Random) -> Iterator[int]:
    """In random order, without junk, and without sentences that differ only in marks, digits or case."""

    def essence(words: Words) -> str:
        return str(_NOT_LETTERS.sub("", normalize("NFKC", "".join(words)).casefold()))

    seen = set(map(essence, known))
    for index in rng.sample(range(len(sentences)), len(sentences)):
        key = essence(sentences[index])
        if key not in seen and not is_junk(sentences[index]):
            seen.add(key)
            yield index


def _doubts(parser: Parser, sentences: Sequence[Words], progress: Progress) -> list[float]:
    """For each word of each sentence, how many brackets two draws from the model disagree on."""
    model = parser.model
    if not isinstance(model, SpanModel) or model.config.loss != "crf":
        raise FewparseError("only a span parser with the crf loss can say what it is unsure of")

    def doubts(batch: list[Words]) -> list[float]:
        marginals = model.span_probabilities(model.score(batch))
        totals = (marginals * (1 - marginals)).sum((1, 2))
        return [2 * float(total) / len(words) for total, words in zip(totals, batch, strict=True)]

    progress.start("Finding doubtful sentences", len(sentences))
    return model.in_batches(doubts, sentences, list(map(model.size, sentences)), progress)


def _cover(
    sentences: Sequence[Words], doubts: Sequence[float], known: Sequence[Words], count: int
) -> list[int]:
    """Greedily take the sentence whose features are worth the most for each word.

    A feature is worth more the more sentences have it, and less each time that it is taken.
    """
    counts = Counter(word.lower() for words in sentences for word in words)
    frequent = {word for word, _ in counts.most_common(_FREQUENT_WORDS)}

    def features(words: Words) -> list[Hashable]:
        forms = [word.lower() for word in words]
        classes = [
            f if f in frequent else (f[-2:], w[0].isupper())
            for f, w in zip(forms, words, strict=True)
        ]
        return list(dict.fromkeys([*forms, *pairwise(["", *classes, ""])]))

    found = list(map(features, sentences))
    frequency = Counter(feature for features in found for feature in features)
    worth = {feature: math.log(number) for feature, number in frequency.items()}

    def take(features: Iterable[Hashable]) -> None:
        for feature in features:
            worth[feature] = worth.get(feature, 0) * _FADE

    def cost(index: int) -> float:
        gain = 1 + sum(worth[feature] for feature in found[index])
        return -gain * math.sqrt(doubts[index]) / (len(sentences[index]) + _OVERHEAD)

    for words in known:
        take(features(words))
    # Worth only falls, so a sentence that still leads once it is valued again is the best.
    heap = sorted((cost(index), index) for index in range(len(sentences)))
    chosen: list[int] = []
    while heap and len(chosen) < count:
        _, index = heapq.heappop(heap)
        if heap and (now := cost(index)) > heap[0][0]:
            heapq.heappush(heap, (now, index))
        else:
            chosen.append(index)
            take(found[index])
    return chosen
