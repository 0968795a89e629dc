"""`fewparse.annotate` and `fewparse.annotated_trees`."""

import mimetypes
import os
import socket
import webbrowser
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

lazy import uvicorn
lazy from filelock import FileLock, Timeout

from fewparse._support.errors import FewparseError, MissingExtraError
from fewparse._support.files import PathLike
from fewparse._support.progress import Progress
from fewparse.annotation import exporting
from fewparse.annotation.first_parser import choose_first_parser
from fewparse.annotation.importing import Sources, open_project
from fewparse.annotation.labels import DEFAULT_LABELS, check_label, settle
from fewparse.annotation.project import DATABASE, Project
from fewparse.formats.reading import TreeReader, TreeSource
from fewparse.formats.writing import WHOLE, formatter
from fewparse.parser.card import START
from fewparse.parser.folder import BUILT_IN, NO_START, locate, read_model
from fewparse.text.reading import TextReader
from fewparse.text.sentences import TextSource
from fewparse.text.tokenizer import TokenStyle
from fewparse.trees.dialects import DialectSource
from fewparse.trees.tree import Tree
lazy from fewparse.annotation.desk import Desk
lazy from fewparse.annotation.web import make_app
lazy from fewparse.training.api import options_for
lazy from fewparse.training.recipes import choose_recipe

HOST, DEFAULT_PORT = "127.0.0.1", 8731


def annotate(
    project: PathLike,
    *,
    text: TextSource | None = None,
    trees: TreeSource | None = None,
    model: PathLike | None = None,
    labels: Sequence[str] | None = None,
    encoder: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    port: int | None = None,
    browser: bool = False,
    export: PathLike | None = None,
    to: str = WHOLE,
    unfinished: bool = False,
    format: str | None = None,
    field: str = "text",
    tokenized: bool = False,
    notation: str | None = None,
    dialect: DialectSource | None = None,
    encoding: str = "utf-8",
    progress: Progress | None = None,
) -> None:
    """Serve the annotation page for the folder `project`, until interrupted.

    `text` and `trees` are added to the project. It also remembers the `labels`, the `model` that
    retraining starts from, and the `encoder` and `settings` for `train`. With `export`, the trees
    are written there in the format `to`, and nothing is served.
    """
    if export is None and not all(map(find_spec, ("fastapi", "uvicorn"))):
        raise MissingExtraError("annotate", "annotate")
    if export is None and (unfinished or to != WHOLE):
        raise FewparseError("--to and --unfinished go with --export")
    if model and model != NO_START and encoder:
        raise FewparseError("give either a model or an encoder")
    formatter(to)
    progress = progress or Progress()
    chosen_labels = None if labels is None else list(dict.fromkeys(map(check_label, labels)))
    start = _locate_start(project, model) if model else None
    style, model_labels = _conventions(start) if start and start != NO_START else (None, [])
    text_reader = TextReader(format, encoding, field, notation=notation, dialect=dialect)
    tree_reader = TreeReader(notation, encoding, dialect, allow_partial=True, uses_skeleton=False)
    sources = Sources(text, trees, text_reader, tree_reader, tokenized)
    opened = open_project(project, sources, style, progress)
    _remember(opened, start, encoder, settings)
    with opened.transaction(write=True) as store:
        choose_first_parser(store, has_imported_trees=trees is not None)
        settle(store, chosen_labels, model_labels)
    if export is not None:
        count = exporting.export(opened, export, to=to, unfinished=unfinished)
        progress.note(f"Wrote {count:,} trees" if count > 1 else "Wrote one tree")
        return
    if start and opened.model.exists():
        progress.note(f"{model} takes effect at the next retraining")
    _serve(opened, port, browser, progress)


def _locate_start(project: PathLike, model: PathLike) -> str | None:
    """The usual start command must still open its project after the model has been moved."""
    # The place of a built-in model changes with the installation, so its name is what is kept.
    if model == NO_START or (model in BUILT_IN and locate(model) != Path(model)):
        return str(model)
    if not Path(model).exists() and Path(project, DATABASE).exists():
        with Project(project).transaction() as store:
            if store.setting("training", {}).get("start_from") == str(Path(model).resolve()):
                return None
    return str(locate(model).resolve())


def _serve(project: Project, port: int | None, browser: bool, progress: Progress) -> None:
    try:
        lock = FileLock(project.folder / ".server.lock").acquire(blocking=False)
    except Timeout:
        progress.note("This project is being served already, and its page has what was added.")
        return
    with lock, _listen(port) as listener:
        desk = Desk(project)
        desk.trainer.tidy()
        desk.load_model()
        if desk.problem:
            progress.note(desk.problem)
        desk.trainer.start(only_if_due=True)
        port = listener.getsockname()[1]
        # Windows takes this type from its registry, where it is often wrong.
        mimetypes.add_type("text/javascript", ".js")
        config = uvicorn.Config(make_app(desk, port), log_config=None, access_log=False, ws="none")
        address = f"http://{HOST}:{port}/"
        progress.note(f"Annotate at {address} and stop with Ctrl-C. Every edit is saved.")
        if browser:
            webbrowser.open(address)
        try:
            uvicorn.Server(config).run([listener])
        finally:
            desk.trainer.stop()


def annotated_trees(project: PathLike, *, unfinished: bool = False) -> list[Tree]:
    """A project's accepted trees, in its documents' order.

    `unfinished` adds what is decided of other sentences, as partial trees.
    """
    return list(exporting.project_trees(Project(project), unfinished=unfinished).values())


def _conventions(model: str) -> tuple[TokenStyle | None, list[str]]:
    card, description, _ = read_model(model)
    if card["recipe"] == START:
        return None, []
    if card["model"] != "span" or card["recipe"] in ("paper", "distilled"):
        raise FewparseError(
            f"{model} cannot be trained further; give a model of the default recipe"
        )
    # The first labels get keys, so the usual ones come first.
    usual = [label for label in DEFAULT_LABELS if label in card["labels"]]
    return description.token_style, usual + card["labels"]


def _check_training(options: dict[str, Any]) -> None:
    if choose_recipe(options_for(**options)).card_settings()["loss"] != "crf":
        raise FewparseError("annotation needs the crf loss, which gives probabilities")


def _listen(port: int | None) -> socket.socket:
    """Without a port, take the usual one, so that open tabs survive a restart, or else any."""
    for candidate in (DEFAULT_PORT, 0) if port is None else (port,):
        try:
            return socket.create_server((HOST, candidate))
        except OSError as error:
            cause = os.strerror(error.errno or 0)
    raise FewparseError(f"cannot listen on port {port}: {cause}")


def _remember(
    project: Project,
    start: str | None,
    encoder: PathLike | None,
    settings: Mapping[str, Any] | None,
) -> None:
    with project.transaction(write=True) as store:
        options = store.setting("training", {})
        if start or encoder:
            is_local = encoder and encoder != "scratch" and Path(encoder).exists()
            name = encoder and str(Path(encoder).resolve() if is_local else encoder)
            origin = {"start_from": start, "encoder": name}
            # Settings that were meant for another encoder may not fit this one.
            options = options if origin.items() <= options.items() else origin
        if settings:
            options["settings"] = options.get("settings", {}) | dict(settings)
            _check_training(options)
        store.set("training", options)
