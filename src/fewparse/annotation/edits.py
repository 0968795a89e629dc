"""The edits that the page sends, and how each changes what is stored."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from fewparse._support.errors import FewparseError
from fewparse.annotation import editing
from fewparse.annotation.drafts import Draft, Sheet
from fewparse.annotation.labels import recognised
from fewparse.annotation.store import Store
from fewparse.formats.whole import read_whole
from fewparse.trees.crossing import count_raised
from fewparse.trees.layers import layers_of
from fewparse.trees.markup import NOTATIONS, Style, Written

Verdict = Literal["accept", "skip", "reopen", "withdraw", "undo", "redo", "note", "parse"]
Change = Literal[
    "add",
    "remove",
    "label",
    "category",
    "confirm",
    "move",
    "insert",
    "rewrite",
    "shift",
    "tag",
    "lemma",
    "respell",
]


class Edit(BaseModel):
    """`revision` is that of the sentence as the page shows it."""

    model_config = ConfigDict(extra="forbid")

    revision: int
    action: Verdict | Change
    start: int = 0
    end: int = 0
    index: int = -1
    """Of the selected bracket, or of a new insert's parent."""
    insert: int | None = None
    step: Literal[-1, 1] = 1
    text: str = ""


def changed(store: Store, draft: Draft, edit: Edit) -> tuple[Draft, str]:
    """The draft after a change, and a remark for the user if there is one."""
    sheet, text, remark = Sheet(draft), edit.text, ""
    is_numbered = sheet.leaves[0].position is not None
    if count_raised(draft.tree) or (is_numbered and edit.action in ("respell", "insert", "lemma")):
        raise FewparseError("the page would lose the gaps or leaf numbers of this tree")
    if edit.action in ("add", "label", "category") and text:
        text, remark = recognised(store, text, sheet.style.dialect)
    match edit.action, edit.insert:
        case "add", _:
            editing.add(sheet, edit.start, edit.end, text, edit.index)
        case "remove", None:
            editing.remove(sheet, edit.index)
        case "remove", int(number):
            editing.rewrite(sheet, number, None)
        case "label", _:
            editing.relabel(sheet, edit.index, text)
        case "category", _:
            editing.recategorize(sheet, edit.index, text)
        case "confirm", _:
            editing.relabel(sheet, edit.index, None)
        case "move", _:
            editing.move(sheet, edit.index, edit.start, edit.end)
        case "insert", int(number):
            editing.insert(sheet, edit.start, edit.index, number, _wordless(text, sheet.style))
        case "rewrite", int(number):
            editing.rewrite(sheet, number, _wordless(text, sheet.style))
        case "shift", int(number):
            editing.shift(sheet, number, edit.step)
        case "tag", _:
            editing.retag(sheet, edit.start, text)
        case "lemma", _:
            if not editing.set_lemma(sheet, edit.start, text):
                remark = (
                    f"Trees in the dialect {sheet.style.dialect.name} have no place for lemmas."
                )
        case "respell", _:
            editing.respell(sheet, edit.start, edit.end, text)
        case _:
            raise FewparseError("select an empty element first")
    if sheet.style.notation.first == "word" and not sheet.has_root:
        raise FewparseError("trees without labels need a bracket around the whole sentence")
    return sheet.draft(), remark


def _wordless(text: str, style: Style) -> Written:
    """Read an empty element or a note as the sentence's file spells them, or as `NP-SBJ *`."""
    if style.notation.name in ("jsonl", "export") or style.notation.first == "word":
        style = style._replace(notation=NOTATIONS["penn"])
    opening, closing = style.notation.brackets[0], style.notation.brackets[1]
    typed = text if text.startswith(opening) else f"{opening}{text}{closing}"
    *labels, content = typed[1:-1].split() or [""]
    explicit = f"{opening}{' '.join(labels)} {opening}-NONE- {content}{closing}{closing}"
    for attempt in (typed, explicit) if labels and opening not in typed[1:] else (typed,):
        try:
            tree = read_whole(f"{opening}S {attempt} {opening}X x{closing}{closing}", style)
        except FewparseError:
            continue
        if tree.words == ("x",) and len(inserts := layers_of(tree).inserts) == 1:
            return inserts[0].subtree
    raise FewparseError(f"{text} is not one empty element, such as (NP-SBJ (-NONE- *T*-1))")
