"""The small parsers that `distill` makes."""

import pytest
import tiny
import torch
from twins import all_trees

import fewparse
from fewparse import FewparseError, Tree, load
from fewparse.models.span import pupil

TEXT = tiny.SAMPLE / "text.txt"
LINES = TEXT.read_text("utf-8").splitlines()
SIZES = {
    "bilstm": {"width": 32, "vector_width": 16, "scorer_width": 16, "batch_size": 300},
    "transformer": {"layers": 1, "batch_size": 300},
}


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=tiny.needs_cuda)])
@pytest.mark.parametrize("kind", SIZES)
def test_a_student_follows_its_teacher_and_inherits_its_budget(model, tmp_path, kind, device):
    settings = SIZES[kind] | {"steps": 150}
    student = fewparse.distill(
        model, text=TEXT, output=tmp_path / "s", student=kind, settings=settings, device=device
    )
    teacher, trees = load(model), list(student.pipe(LINES))
    assert fewparse.score(teacher.pipe(LINES), trees).unlabeled.f1 > 70
    assert student.card["data"]["labeled_trees"] == teacher.card["data"]["labeled_trees"]
    assert student.card["pretraining"] == teacher.card["pretraining"]
    if device == "cpu":
        reloaded = load(tmp_path / "s", device="cpu").pipe(LINES[:40], window=1)
        assert list(map(str, reloaded)) == list(map(str, trees[:40]))
    assert student.parse(["未知", "\u200b"]).words == ("未知", "\u200b")
    with pytest.raises(FewparseError, match="large enough|must have fewer"):
        fewparse.distill(student, text=TEXT, student=kind, settings=settings)
    with pytest.raises(FewparseError, match="is the teacher"):
        fewparse.distill(model, text=TEXT, output=model, overwrite=True)


def test_distilling_leaves_the_teacher_as_it_was_and_reads_only_so_many_sentences(model):
    teacher = load(model, device="cpu")
    before = {name: tensor.clone() for name, tensor in teacher.model.state_dict().items()}
    settings = {"layers": 1, "steps": 5, "sentences": 7}
    student = fewparse.distill(teacher, text=TEXT, student="transformer", settings=settings)
    torch.testing.assert_close(teacher.model.state_dict(), before, rtol=0, atol=0)
    assert student.card["stages"] == ["5 updates on 7 of the teacher's trees"]
    assert len(student.model.encoder.backbone.layers) == 1


@torch.no_grad()
def test_a_pupil_aims_at_the_probabilities_that_listing_all_trees_gives(model):
    teacher = load(model, device="cpu", precision="float32").model
    words, other = ("The", "old", "ferry", "left"), Tree(tuple("abcd"), ((0, 2, "NP"),))
    [(tree, beliefs)] = pupil.consult(teacher, [Tree(words)])
    assert tree == teacher.parse([words])[0]

    trees = torch.from_numpy(all_trees(4))
    trees = trees[trees[:, 0, 4]] if teacher.config.rooted else trees
    scores = torch.from_numpy(teacher.score([words]).chart) * pupil._SOFTENING
    slow = ((trees * scores).sum((1, 2)).softmax(0)[:, None, None] * trees).sum(0)

    student = pupil.Pupil(teacher.config, teacher.encoder)
    student.beliefs = {words: beliefs}
    spans = torch.tensor([(0, 1, 3), (1, 0, 2)])
    believed, plain = student.span_targets([tree, other], spans, torch.zeros(2, 5, 5))
    torch.testing.assert_close(believed, slow, rtol=0, atol=0.011)
    assert plain.nonzero().tolist() == [[0, 2]]
