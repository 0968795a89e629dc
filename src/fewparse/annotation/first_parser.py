"""The parser that proposes trees until a project has trained its own."""

from pathlib import Path

from fewparse._support.errors import FewparseError
from fewparse.annotation.store import Store
from fewparse.parser.folder import BUILT_IN, NO_START, fitting_model

_SAMPLE = 500


def choose_first_parser(store: Store, *, has_imported_trees: bool) -> None:
    """Give a project without trees a built-in model.

    Imported trees have a scheme of their own, into which its labels and tags must not stray.
    """
    options = store.setting("training", {})
    if has_imported_trees or options.get("start_from") or options.get("encoder"):
        store.set("built_in", None)
    elif not (store.setting("built_in") or store.one("SELECT 1 FROM trees")):
        store.set("built_in", fitting_model(store.pool(_SAMPLE).values()))


def first_parser(store: Store) -> str | None:
    """A folder, or the name of a built-in model."""
    start: str | None = store.setting("training", {}).get("start_from") or store.setting("built_in")
    return None if start == NO_START else start


def is_gone(start: str) -> bool:
    return start not in (*BUILT_IN, NO_START) and not Path(start).exists()


def moved_start(folder: str) -> FewparseError:
    return FewparseError(f"{folder} is gone; give its new place with --model, or an --encoder")
