"""Files from Hugging Face, with a time limit on every request.

`from_pretrained` and `snapshot_download` list a repository without one, and can wait for ever.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from fewparse._support.progress import Progress

_MEGABYTE = 1_000_000


def download(
    repository: str,
    choose: Callable[[list[str]], Iterable[str]],
    seconds: float,
    progress: Progress,
) -> list[Path]:
    """Put the chosen files into the hub's cache. The hub has `seconds` to say which there are."""
    from huggingface_hub import hf_hub_download, model_info
    from tqdm import tqdm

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

    names = [file.rfilename for file in model_info(repository, timeout=seconds).siblings or ()]
    return [Path(hf_hub_download(repository, name, tqdm_class=Relay)) for name in choose(names)]


def advice_if_gated(error: BaseException, repository: str) -> str | None:
    """What to do, if the repository's owner asks users to agree to terms."""
    from huggingface_hub.errors import GatedRepoError

    if not isinstance(error, GatedRepoError):
        return None
    return (
        f"{repository} is gated. Accept its terms at https://huggingface.co/{repository}, "
        "and then log in with `hf auth login` or set HF_TOKEN"
    )
