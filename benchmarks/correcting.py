"""A gold tree standing in for an annotator, who mends the topmost mistake first."""

from typing import NamedTuple

from fewparse import Tree
from fewparse.annotation import editing
from fewparse.annotation.drafts import Draft, Sheet
from fewparse.trees.transforms import chains


class Correction(NamedTuple):
    """An add, remove or relabel. `index` is the bracket to select, or None for the words."""

    action: str
    start: int
    end: int
    index: int | None = None
    label: str = ""


def next_correction(tree, gold):
    wanted, shown = chains(gold), chains(tree)
    for start, end in sorted(wanted.keys() | shown.keys(), key=lambda s: (s[0] - s[1], s[0])):
        right, has = wanted.get((start, end), ()), shown.get((start, end), ())
        indices = [i for i, span in enumerate(tree.spans) if span[:2] == (start, end)]
        crossed = [(s, e) for s, e in wanted if s < start < e < end or start < s < end < e]
        if has and crossed:
            # Adding the right bracket takes the wrong one away too.
            return Correction("add", *crossed[0], None, wanted[crossed[0]][-1])
        if len(has) > len(right):
            surplus = (i for i in indices if tree.spans[i].label not in right)
            return Correction("remove", start, end, next(surplus, indices[0]))
        for index, label, own in zip(indices[::-1], right[::-1], has[::-1], strict=False):
            if label != own:
                return Correction("relabel", start, end, index, label)
        if len(has) < len(right):
            return Correction("add", start, end, indices[0] if has else None, right[-len(has) - 1])
    return None


def corrections(gold, completer):
    """Yield each draft with its correction, until the parser's tree has the gold brackets."""
    draft = completer(Draft.start(Tree(gold.words)))
    while correction := next_correction(draft.tree, gold):
        yield draft, correction
        sheet, (action, start, end, index, label) = Sheet(draft), correction
        if action == "add":
            editing.add(sheet, start, end, label)
        elif action == "remove":
            editing.remove(sheet, index)
        else:
            editing.recategorize(sheet, index, label)
        draft = completer(sheet.draft())
