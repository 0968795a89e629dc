"""Files from Hugging Face, with a time limit on every request.

`from_pretrained` and `snapshot_download` list a repository without one, and can wait for ever.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

lazy from huggingface_hub import hf_hub_download, model_info, try_to_load_from_cache
lazy from huggingface_hub.errors import GatedRepoError
lazy from tqdm import tqdm

from fewparse._support.errors import FewparseError
from fewparse._support.files import log
from fewparse._support.progress import Progress

ENCODER_FILES = ("config.json", "tokenizer.json", "model.safetensors")
SECONDS_FOR_AN_ENCODER = 30
_MEGABYTE = 1_000_000


def download(
    repository: str,
    choose: Callable[[list[str]], Iterable[str]],
    seconds: float,
    progress: Progress,
    revision: str | None = None,
) -> list[Path]:
    """Put the chosen files into the hub's cache. The hub has `seconds` to say which there are."""

    class Relay(tqdm):  # type: ignore[misc]
        """Shows nothing itself. Small files are not worth a report."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            self._bytes, total = options.get("initial", 0), options.get("total") or 0
            self._progress = progress if total >= 5 * _MEGABYTE else Progress()
            self._progress.start(f"Downloading {repository}, in MB", total // _MEGABYTE)
            self._progress.advance(self._bytes // _MEGABYTE)
            super().__init__(*arguments, **options | {"disable": True})

        def update(self, n: float = 1) -> None:
            before, self._bytes = self._bytes, self._bytes + int(n)
            self._progress.advance(self._bytes // _MEGABYTE - before // _MEGABYTE)

    listed = model_info(repository, revision=revision, timeout=seconds).siblings or ()
    return [
        Path(hf_hub_download(repository, name, revision=revision, tqdm_class=Relay))
        for name in choose([file.rfilename for file in listed])
    ]


def cached_encoder(repository: str, revision: str) -> list[Path] | None:
    """The `ENCODER_FILES` of one commit, if they are all in the cache."""
    cached = [try_to_load_from_cache(repository, name, revision=revision) for name in ENCODER_FILES]
    found = [Path(path) for path in cached if isinstance(path, str)]
    return found if len(found) == len(cached) else None


def encoder_files(repository: str, revision: str, progress: Progress) -> list[Path]:
    """The same files, downloaded if need be. Once they are here, the hub is never asked again."""
    if found := cached_encoder(repository, revision):
        return found
    log.warning(f"Downloading the encoder {repository}, which is needed only once")
    try:
        return download(
            repository, lambda _: ENCODER_FILES, SECONDS_FOR_AN_ENCODER, progress, revision
        )
    except Exception as error:  # The hub's client raises many unrelated types.
        raise FewparseError(
            f"cannot download the encoder {repository} ({type(error).__name__}). Check your "
            "connection to huggingface.co. For a machine without one, run `hf download "
            f"{repository} {' '.join(ENCODER_FILES)} --revision {revision}` elsewhere, and copy the folder "
            "~/.cache/huggingface/hub"
        ) from error


def advice_if_gated(error: BaseException, repository: str) -> str | None:
    """What to do, if the repository's owner asks users to agree to terms."""
    if not isinstance(error, GatedRepoError):
        return None
    return (
        f"{repository} is gated. Accept its terms at https://huggingface.co/{repository}, "
        "and then log in with `hf auth login` or set HF_TOKEN"
    )
