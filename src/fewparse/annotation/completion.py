"""Letting the parser complete a draft around the user's decisions."""

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, zip_longest

lazy import torch

from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike
from fewparse.annotation.drafts import Decided, Draft, Phrase, Sheet
from fewparse.annotation.editing import with_tag
from fewparse.trees.dialects.dialect import Label
from fewparse.trees.transforms import chains
from fewparse.trees.tree import Span, Tree
lazy from fewparse.models.span.model import SpanModel
lazy from fewparse.parser.parser import load

_REMEMBERED_SENTENCES = 16


class Completer:
    """Parses around decisions. Edits reuse the network's scores, unless they change words or tags."""

    def __init__(
        self, model: SpanModel | None = None, labels: Collection[str] | None = None
    ) -> None:
        """With `labels`, the scheme is the user's, and the model's other names are left out."""
        self.model, self._labels = model, labels
        self.sample: Tree | None = None
        """A parse, which shows how the parser spells its trees."""
        if model is not None:
            # A cached method would make a cycle, which keeps a replaced model in memory.
            self._score = lru_cache(_REMEMBERED_SENTENCES)(
                lambda words, tags: model.score([words], [tags])
            )
            # The first parse also compiles or loads the kernels, which no edit should wait for.
            self.sample = self._parse(model, Tree(("a", "b")).constrained())

    def __call__(self, draft: Draft) -> Draft:
        """The draft as the parser completes it, which it then follows. Unchanged if it cannot."""
        if self.model is None or len(draft.tree) > self.model.most_tokens:
            return replace(draft, follows=False)
        return _merged(draft, self._parse(self.model, draft.decisions))

    def _parse(self, model: SpanModel, decisions: Tree) -> Tree:
        with torch.no_grad():
            [parse] = model.decode(self._score(decisions.words, decisions.tags), [decisions])
        if self._labels is None:
            return parse
        own = {*self._labels, *(span.label for span in decisions.spans)}
        return _only_named(parse, own)


def _only_named(parse: Tree, labels: Collection[str]) -> Tree:
    """The skeleton with these labels alone. A chain that has none is one bracket, to be labelled."""
    spans = tuple(
        Span(*extent, label)
        for extent, chain in chains(parse).items()
        for label in [name for name in chain if name in labels] or [""]
    )
    chances = dict(zip((span[:2] for span in parse.spans), parse.probabilities or (), strict=True))
    return Tree(parse.words, spans, parse.tags, tuple(chances[span[:2]] for span in spans))


def load_completer(model: PathLike, labels: Collection[str] | None = None) -> Completer:
    parser = load(model, device="cpu")
    if not isinstance(parser.model, SpanModel):
        raise FewparseError(f"{model} is not a span parser, so it cannot follow corrections")
    return Completer(parser.model, labels)


def _merged(draft: Draft, parse: Tree) -> Draft:
    """The parse, with all that the user has decided and all that the sentence came with."""
    sheet, proposal = Sheet(draft), Sheet(Draft(parse, (Decided.NOTHING,) * len(parse.spans)))
    dialect = sheet.style.dialect
    # Empty elements in another dialect's spelling would make the exported file unreadable.
    takes_empties = not sheet.owns_empties and proposal.style.dialect.empty == dialect.empty
    for words, group in groupby(proposal.phrases, lambda phrase: phrase.words):
        decided, chain = [p for p in sheet.chain(words) if p.decided], list(group)
        named = [phrase for phrase in decided if phrase.decided >= Decided.CATEGORY]
        level = Decided.BRACKET if decided else Decided.NOTHING
        for phrase, own in zip_longest(chain, named):
            phrase.decided = own.decided if own else level
            guess = dialect.label(phrase.label)
            guess = guess if takes_empties else guess._replace(coindex=None, gap=None)
            phrase.label = _label(own, guess, sheet)
        for old, phrase in zip(sheet.chain(words), chain, strict=False):
            for insert in sheet.inserts:
                insert.parent = phrase if insert.parent is old else insert.parent
    if not sheet.owns_empties:
        sheet.inserts = [insert for insert in sheet.inserts if insert.is_note]
    if takes_empties:
        sheet.inserts[:0] = [insert for insert in proposal.inserts if not insert.is_note]
    for word, tag in enumerate((parse.tags or ()) if sheet.style.notation.has_tags else ()):
        if word not in sheet.tagged:
            sheet.leaves[word] = with_tag(sheet.leaves[word], tag, dialect)
    sheet.phrases, sheet.follows = proposal.phrases, True
    return sheet.draft()


def _label(own: Phrase | None, guess: Label, sheet: Sheet) -> str:
    """A label that the user gave whole keeps its function tags, and its index if that is theirs."""
    if own is None or own.decided < Decided.LABEL:
        return sheet.style.dialect.write_label(guess)
    if sheet.owns_empties:
        return own.label
    functions = sheet.style.dialect.label(own.label).functions
    return sheet.style.dialect.write_label(guess._replace(functions=functions))
