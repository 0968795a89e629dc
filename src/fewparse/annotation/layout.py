"""Writing a corrected tree so that only the correction differs from its file."""

import json
import re
from contextlib import suppress
from difflib import SequenceMatcher

from fewparse._support.errors import FewparseError
from fewparse.formats.jsonl import to_row
from fewparse.formats.whole import read_whole, whole_text
from fewparse.trees.layers import style_of, written_of
from fewparse.trees.markup import Markup
from fewparse.trees.tree import Tree, keeping_markup

_SPACE = " \t\r\n"


def has_same_nodes(one: Tree, other: Tree) -> bool:
    """Whether two trees differ at most in their layout and the comments around them."""
    first, second = (list(map(list, written_of(tree))) for tree in (one, other))
    return first == second and one.forbidden == other.forbidden


def laid_out_like(old: Tree | None, new: Tree) -> Tree:
    """`new` without its probabilities, with the line breaks and comments of `old` as it was read."""
    new, markup = keeping_markup(new, probabilities=None), new.markup
    if old is None or old.markup is None or old.markup.text is None or markup is None:
        return new
    if has_same_nodes(old, new):
        return old
    markup = markup._replace(before=old.markup.before, after=old.markup.after, text=None)
    new = new.with_markup(markup)
    if markup.style != old.markup.style or markup.style.notation.name == "export":
        return new
    if markup.style.notation.name == "jsonl":
        return new.with_markup(markup._replace(text=_row_text(old.markup.text, new)))
    before, after = _tokens(old), _tokens(new)
    with suppress(ValueError, FewparseError):
        text = _patched(old.markup.text, before, after, markup.style.notation.brackets)
        if _tokens(read_whole(text, markup.style)) == after:
            return new.with_markup(markup._replace(text=text))
    # A comment inside the old text got in the way, so all of that text is kept as one.
    kept = "".join(f"// {line}\n" for line in old.markup.text.split("\n"))
    return new.with_markup(markup._replace(before=markup.before + kept))


def _row_text(old: str, tree: Tree) -> str:
    """Fields of the user's own stay."""
    given = json.loads(old)
    dropped = ("offsets", "partial", "required", "forbidden", "whole")
    kept = {key: value for key, value in given.items() if key not in dropped}
    return json.dumps(kept | to_row(tree), ensure_ascii=False)


def _tokens(tree: Tree) -> list[str]:
    opening, closing = map(re.escape, style_of(tree).notation.brackets)
    text = whole_text(tree.with_markup((tree.markup or Markup())._replace(text=None)))
    return re.findall(f"{opening}|{closing}|[^{opening}{closing}{_SPACE}]+", text)


def _patched(source: str, before: list[str], after: list[str], brackets: str) -> str:
    """Each token that stays keeps the space in front of it."""
    gaps, reached = [], 0
    for token in before:
        found = source.index(token, reached)
        gaps.append(source[reached:found])
        reached = found + len(token)
    parts: list[str] = []
    for kind, first, last, start, end in SequenceMatcher(None, before, after, False).get_opcodes():
        own = gaps[first:last]
        if kind != "equal" and any(gap.strip(_SPACE) for gap in own):
            raise ValueError("a comment would be lost")
        for token, gap in zip(after[start:end], [*own, *[""] * (end - start)], strict=False):
            parts += [_gap(parts[-1] if parts else "", token, gap, brackets), token]
    return "".join(parts) + source[reached:]


def _gap(previous: str, token: str, old: str, brackets: str) -> str:
    """The old space between two tokens if it can stand there, or else the usual one."""
    if old.strip(_SPACE) or not previous or previous == token == brackets[0]:
        return old
    return "" if previous == brackets[0] or token == brackets[1] else old or " "
