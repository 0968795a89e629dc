"""A small model-labelled sample, for trying fewparse without a treebank."""

from pathlib import Path
from typing import Any

from fewparse._support.errors import FewparseError
from fewparse._support.files import PathLike
from fewparse.formats.reading import read_trees
from fewparse.formats.writing import write_trees
from fewparse.parser.folder import MANIFEST, info
from fewparse.scoring.score import Score, score
from fewparse.training.api import train
from fewparse.training.data import digest_trees

SAMPLE = Path(__file__).parents[1] / "sample"


def demo(folder: PathLike, **options: Any) -> Score:
    """Copy the sample into `folder`, train `model` there, and score its `predicted.trees`.

    `options` go to `train`. The sentences are short and plain, so the score is no benchmark.
    """
    folder = Path(folder)
    copies = {folder / source.name: source.read_bytes() for source in SAMPLE.iterdir()}
    for target, content in copies.items():
        if target.exists() and target.read_bytes() != content:
            raise FewparseError(f"{target} is not the demo's own file; choose another folder")
    is_earlier_demo = all(target.exists() for target in copies)
    for output in (folder / "model", folder / "predicted.trees"):
        if output.exists() and not is_earlier_demo:
            raise FewparseError(f"{output} exists; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for target, content in copies.items():
        target.write_bytes(content)
    parser = train(
        folder / "train.trees",
        text=folder / "text.txt",
        output=folder / "model",
        effort="quick",
        overwrite=_is_demo_model(folder / "model"),
        **options,
    )
    gold = read_trees(folder / "test.trees")
    predicted = list(parser.pipe(gold))
    write_trees(predicted, folder / "predicted.trees")
    return score(gold, predicted)


def _is_demo_model(path: Path) -> bool:
    trees = digest_trees(read_trees(SAMPLE / "train.trees"))
    return (path / MANIFEST).exists() and info(path)["data"]["sha256"]["trees"] == trees
