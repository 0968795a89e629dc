"""The model folder: versioned JSON and safetensors, written whole or not at all. No pickle."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel, ConfigDict, JsonValue
lazy from huggingface_hub import snapshot_download

from fewparse import __version__
from fewparse._support.downloads import advice_if_gated, cached_encoder, download, encoder_files
from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike, checksum, temporary_sibling
from fewparse._support.progress import Progress
from fewparse._support.settings import Description
from fewparse.parser.card import START, Card, summary
from fewparse.text.english import is_english
from fewparse.text.tokenizer import TokenStyle

# Format 2 adds settings and weights whose absence means what format 1 did, so nothing is migrated.
FORMAT_VERSION = 2
MANIFEST, DESCRIPTION, WEIGHTS, CARD = (
    "model.json",
    "network.json",
    "weights.safetensors",
    "README.md",
)
BUILT_IN = ("en", "multilingual")
BUILT_IN_ROOT = Path(__file__).parents[1] / "builtin"
NO_START = "none"
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_SECONDS_FOR_THE_HUB = 10
_CHECKED = (DESCRIPTION, WEIGHTS)
FILES = (MANIFEST, *_CHECKED)
"""All that loading reads."""


class SavedNetwork(Description):
    """What `network.json` holds."""

    kind: str
    token_style: TokenStyle
    model: dict[str, JsonValue]
    """The description that the model's own class reads."""
    base: dict[str, JsonValue] | None = None
    """For a packed model, the encoder on Hugging Face that its adapters belong to."""


class _Manifest(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)

    format: int
    fewparse: str
    card: Card
    crc32: dict[str, int]


def check_destination(path: PathLike, *, overwrite: bool) -> None:
    """Raise now if a model could not be saved at `path` later. Mends an interrupted save."""
    folder = Path(path).resolve()
    _settle(folder)
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        if not all((folder / name).is_file() for name in (MANIFEST, DESCRIPTION)):
            raise FewparseError(f"{path} exists and is not a model; choose another output folder")
        if not overwrite:
            raise FewparseError(f"{path} already holds a model; pass --overwrite to replace it")
    if Path.cwd().is_relative_to(folder):
        raise FewparseError(f"{path} is the current folder; give the model a folder of its own")
    nearest = next(parent for parent in folder.parents if parent.exists())
    probe = temporary_sibling(nearest / folder.name)
    try:
        probe.mkdir()
        probe.rmdir()
    except OSError as error:
        raise FewparseError(f"cannot write a model to {path}: {error.strerror}") from None


def write_model(
    path: PathLike,
    card: Card,
    network: SavedNetwork,
    write_weights: Callable[[Path], None],
    *,
    overwrite: bool,
) -> None:
    """Build the folder beside its destination, then move it into place."""
    check_destination(path, overwrite=overwrite)
    folder = Path(path).resolve()
    draft = temporary_sibling(folder)
    draft.mkdir(parents=True)
    try:
        write_weights(draft / WEIGHTS)
        (draft / DESCRIPTION).write_text(json.dumps(network.model_dump(exclude_none=True)), "utf-8")
        (draft / WEIGHTS).chmod((draft / DESCRIPTION).stat().st_mode)
        (draft / CARD).write_text(f"# A fewparse model\n\n```\n{summary(card)}\n```\n", "utf-8")
        checksums = {name: checksum(draft / name) for name in _CHECKED}
        manifest = _Manifest(
            format=FORMAT_VERSION, fewparse=__version__, card=card, crc32=checksums
        )
        (draft / MANIFEST).write_text(json.dumps(manifest.model_dump(), indent=2) + "\n", "utf-8")
        for file in draft.iterdir():
            with file.open("rb+") as handle:
                os.fsync(handle.fileno())
        if folder.exists():
            folder.rename(_previous(folder))
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        _settle(folder)


def _previous(folder: Path) -> Path:
    """Where a model waits during the two renames that replace it."""
    return folder.parent / f".{folder.name}.previous"


def _settle(folder: Path) -> None:
    """Finish a replacement or undo it, also one that a kill interrupted."""
    previous = _previous(folder)
    if previous.exists() and not folder.exists():
        previous.rename(folder)
    elif previous.exists():
        # Whatever else the user kept beside the old model stays.
        for entry in previous.iterdir():
            if not (folder / entry.name).exists():
                entry.rename(folder / entry.name)
        shutil.rmtree(previous)


def fitting_model(sentences: Iterable[Iterable[str]]) -> str:
    """The built-in model for a language."""
    return "en" if is_english(sentences) else "multilingual"


def built_in_folder(name: str) -> Path:
    return BUILT_IN_ROOT / name


def name_of(folder: PathLike) -> str:
    """What a card calls a start."""
    path = Path(folder).resolve()
    is_built_in = path == built_in_folder(path.name).resolve()
    return f"the built-in model {path.name}" if is_built_in else f"the model {path.name}"


def locate(path: PathLike) -> Path:
    """A model's folder. A string that names none here is a built-in model, or on Hugging Face."""
    if not Path(path).exists() and (previous := _previous(Path(path).resolve())).exists():
        return previous
    # A folder `en` of texts, or a file of that name, hides nothing.
    if path in BUILT_IN and not any(Path(path, name).exists() for name in FILES):
        return built_in_folder(str(path))
    is_repository = isinstance(path, str) and _REPOSITORY.fullmatch(path)
    if not is_repository or Path(path).parent.exists():
        return Path(path)
    return _download(str(path))


def _download(repository: str) -> Path:
    """The newest version or, if the hub is slow to answer or cannot, the one in the cache."""
    try:
        return download(repository, lambda _: FILES, _SECONDS_FOR_THE_HUB, Progress())[0].parent
    except Exception as error:  # The hub's client raises many unrelated types.
        with suppress(Exception):
            cached = snapshot_download(
                repository, allow_patterns=list(FILES), local_files_only=True
            )
            return Path(cached)
        raise FewparseError(
            advice_if_gated(error, repository)
            or f"{repository} is neither a model folder nor a Hugging Face repository that can be "
            f"reached ({type(error).__name__})"
        ) from error


def find_model(path: PathLike) -> Path | None:
    """The folder, if `path` names a model, whole or not."""
    folder = Path(path) if Path(path).is_file() else locate(path)
    return folder if (folder / MANIFEST).exists() else None


def _read_manifest(path: PathLike) -> _Manifest:
    file = Path(path) / MANIFEST
    if not file.is_file():
        raise FewparseError(f"{path} is not a model folder: it has no {MANIFEST}")
    try:
        manifest = json.loads(file.read_bytes())
        if manifest["format"] <= FORMAT_VERSION:
            return _Manifest.model_validate(manifest)
    except ValueError, KeyError, TypeError:
        raise FewparseError(f"{file} is damaged; copy or train the model again") from None
    raise FewparseError(
        f"{path} was saved by a newer fewparse (format {manifest['format']}); upgrade"
    )


def read_model(path: PathLike) -> tuple[Card, SavedNetwork, Path]:
    """The card, the description and the weights file, once they are known to be as saved."""
    folder = locate(path)
    manifest = _read_manifest(folder)
    for name in _CHECKED:
        if not (folder / name).is_file() or checksum(folder / name) != manifest.crc32.get(name):
            raise FewparseError(
                f"{folder / name} is missing, cut short or changed; copy the model again"
            )
    try:
        network = SavedNetwork.model_validate(json.loads((folder / DESCRIPTION).read_bytes()))
    except ValueError:
        raise FewparseError(f"{folder / DESCRIPTION} does not describe a model") from None
    return manifest.card, network, folder / WEIGHTS


def _base(path: PathLike) -> tuple[str, str] | None:
    """The repository and the revision of a packed model's encoder."""
    if read_card(path)["recipe"] != START or not (base := read_model(path)[1].base):
        return None
    return str(base["repository"]), str(base["revision"])


def is_ready(path: PathLike) -> bool:
    """Whether a model loads without a download."""
    return (base := _base(path)) is None or cached_encoder(*base) is not None


def make_ready(path: PathLike, progress: Progress) -> None:
    """Download any encoder that the model lacks, which `load` would do without showing how far it is."""
    if base := _base(path):
        encoder_files(*base, progress)


def read_files(path: PathLike) -> dict[str, bytes]:
    """A model as it can travel to where its folder is not."""
    folder = locate(path)
    return {name: (folder / name).read_bytes() for name in FILES}


@contextmanager
def unpacked(files: Mapping[str, bytes], scratch: PathLike | None = None) -> Iterator[Path]:
    """A temporary folder, inside `scratch`, with what `read_files` gave."""
    with TemporaryDirectory(dir=scratch) as folder:
        for name in files.keys() & FILES:
            Path(folder, name).write_bytes(files[name])
        yield Path(folder)


def read_card(path: PathLike) -> Card:
    """The card alone."""
    return _read_manifest(locate(path)).card


def info(path: PathLike) -> dict[str, Any]:
    """A saved model's card: what it predicts, and what it was trained on. Does not load the model."""
    folder = locate(path)
    manifest = _read_manifest(folder)
    size = sum((folder / name).stat().st_size for name in _CHECKED)
    saved = {"format": manifest.format, "fewparse": manifest.fewparse, "bytes": size}
    return {**manifest.card, "saved": saved}
