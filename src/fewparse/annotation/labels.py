"""A project's set of labels, whose order is that of their keys."""

from collections import Counter
from collections.abc import Iterable, Sequence

from fewparse._support.errors import FewparseError
from fewparse._support.files import is_token
from fewparse.annotation.rows import folded
from fewparse.annotation.store import Store
from fewparse.trees.dialects import PENN
from fewparse.trees.dialects.dialect import Dialect
from fewparse.trees.symbols import EMPTY_ELEMENT, MISSING_LABEL, PARTIAL, WRAPPERS

DEFAULT_LABELS = ("S", "NP", "VP", "PP", "SBAR", "ADJP", "ADVP")
_RESERVED = {*WRAPPERS, EMPTY_ELEMENT, PARTIAL, MISSING_LABEL}
_LONGEST = 200


def check_label(label: str, dialect: Dialect = PENN) -> str:
    """Refuse a whole label that would not come back from an exported file as it is."""
    if not is_token(label) or len(label) > _LONGEST or set(label) & set("()[]"):
        raise FewparseError(f"{label!r}: a label is short, without spaces or brackets")
    if dialect.category(label) in _RESERVED or dialect.is_note(label):
        raise FewparseError(f"{label} has a meaning of its own in tree files; choose another label")
    return label


def whole_labels_used(usage: Counter[str]) -> list[str]:
    """The most frequent first."""
    return [name for name, _ in usage.most_common() if not _is_empty_element(name)]


def empties_used(usage: Counter[str]) -> list[str]:
    return [name for name, _ in usage.most_common() if _is_empty_element(name)]


def _is_empty_element(name: str) -> bool:
    return name[0] in "([*" or name == "0"


def recognised(store: Store, typed: str, dialect: Dialect) -> tuple[str, str]:
    """The label that the user means, and a remark if that is not plain. It joins the set if it is new.

    A category or function tag that differs from a known one only in case is taken for that one.
    """
    labels, typed = store.setting("labels", []), typed[0] + typed[1:].rstrip("-")
    known = [dialect.label(name) for name in (*labels, *whole_labels_used(store.usage()))]
    given = dialect.label(typed)
    functions = [tag for label in known for tag in label.functions]
    meant = given._replace(
        category=_closest(given.category, [label.category for label in known]),
        functions=tuple(_closest(tag, functions) for tag in given.functions),
    )
    label = typed if meant == given else dialect.write_label(meant)
    if meant.category in {name.category for name in known}:
        return label, "" if label == typed else f"{typed} was taken for {label}."
    check_label(label, dialect)
    store.set("labels", [*labels, meant.category])
    store.set("added_labels", [*store.setting("added_labels", []), meant.category])
    return label, f"{meant.category} is a new label."


def _closest(name: str, known: Sequence[str]) -> str:
    return name if name in known else next((k for k in known if folded(k) == folded(name)), name)


def choose_in_page(store: Store, labels: Sequence[str]) -> None:
    """No labels means the present ones, in the order of frequency."""
    before = store.setting("labels", [])
    added = [check_label(label) for label in labels if label not in before]
    store.set("added_labels", _unique(store.setting("added_labels", []), added))
    store.set("labels", _unique(labels or before))
    store.set("has_label_order", bool(labels))
    _sort(store)


def settle(store: Store, given: Sequence[str] | None = None, of_model: Sequence[str] = ()) -> None:
    """Take in the labels of trees and options. Only new ones count, so the page's changes stay."""
    labels, offered = store.setting("labels"), store.setting("offered_labels", [])
    fresh = [name for name in _unique(_frequencies(store), of_model) if name not in offered]
    store.set("offered_labels", [*offered, *fresh])
    if labels is None and not fresh and not store.counts()["accepted"]:
        labels = DEFAULT_LABELS
    labels = _unique(labels or (), fresh)
    if given is not None and list(given) != store.setting("given_labels"):
        from_page = store.setting("added_labels", [])
        labels = _unique(given, (label for label in labels if label in from_page))
        store.set("given_labels", list(given))
        store.set("has_label_order", True)
    store.set("labels", labels)
    _sort(store)


def _frequencies(store: Store) -> Counter[str]:
    """Of the categories."""
    usage, category, counts = store.usage(), store.dialect().category, Counter[str]()
    for name in whole_labels_used(usage):
        counts[category(name)] += usage[name]
    return counts


def _sort(store: Store) -> None:
    if not store.setting("has_label_order"):
        counts = store.usage() | _frequencies(store)
        labels = store.setting("labels")
        store.set("labels", sorted(labels, key=lambda label: -counts[label]))


def _unique(*groups: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(label for group in groups for label in group))
