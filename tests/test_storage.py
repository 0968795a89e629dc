import json
import shutil

import pytest

from fewparse import FewparseError, load
from fewparse.parser import weights


@pytest.fixture
def copy(model, tmp_path):
    return shutil.copytree(model, tmp_path / "model")


@pytest.mark.parametrize("name", ["model.json", "network.json", "weights.safetensors"])
@pytest.mark.parametrize("damage", ["cut", "removed", "flipped"])
def test_a_damaged_folder_gives_a_message(copy, name, damage):
    content = (copy / name).read_bytes()
    (copy / name).unlink()
    if damage != "removed":
        (copy / name).write_bytes(content[:-9] + (b"?" + content[-8:]) * (damage == "flipped"))
    with pytest.raises(FewparseError, match=name):
        load(copy)


def test_a_newer_format_is_named(copy):
    (copy / "model.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(FewparseError, match="newer fewparse"):
        load(copy)


def test_a_failed_save_leaves_the_previous_model_whole(copy, monkeypatch):
    def full_disk(tensors, file):
        file.write_bytes(b"part")
        raise OSError(28, "No space left on device")

    loaded = load(copy)
    monkeypatch.setattr(weights, "save_file", full_disk)
    with pytest.raises(OSError, match="No space"):
        loaded.save(copy, overwrite=True)
    assert load(copy).parse("Gulls followed.") == loaded.parse("Gulls followed.")
    assert list(copy.parent.iterdir()) == [copy]


def test_only_a_model_is_replaced_and_only_on_request(copy, write):
    loaded, notes = load(copy), write("model/notes.txt", "mine")
    with pytest.raises(FewparseError, match="--overwrite"):
        loaded.save(copy)
    with pytest.raises(FewparseError, match="not a model"):
        loaded.save(copy.parent, overwrite=True)
    loaded.save(copy, overwrite=True)
    assert (notes.read_text(), list(copy.parent.iterdir())) == ("mine", [copy])


def test_info(run, model):
    card = json.loads(run("info", model, "--json").stdout)
    assert (card["data"]["labeled_trees"], card["settings"]["steps"]) == (70, 150)
    assert card["pretraining"] in run("info", model).stdout
