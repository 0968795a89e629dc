"""The `.out` files in `fixtures/evalb` are what the C program printed for the trees beside them."""

import json
import random
import tracemalloc
from itertools import islice, pairwise
from pathlib import Path

import evalb_twin
import pytest

from fewparse import InputError, evalb, score
from fewparse.scoring.evalb import Parameters, reading

CASES = Path(__file__).parent / "fixtures/evalb"
GOLD = "(TOP (S (NP-SBJ (DT The) (NN tide)) (VP (VBD rose) (ADVP (RB fast))) (. .)))\n"
TEST = "(TOP (S (DT The) (NP (NN tide) (VBN rose)) (PRT (RB fast)) (. .)))\n"
PARAMETERS = (
    "# remark\r\nDELETE_LABEL TOP\r\nDELETE_LABEL\t.\r\nEQ_LABEL ADVP PRT\r\nMAX_ERROR 0\r\n"
)


def test_a_row_and_the_summary(run, write):
    lines = run(
        "evalb", "-p", write("p", PARAMETERS), write("g", GOLD), write("t", TEST)
    ).stdout.splitlines()
    assert (
        lines[3] == "   1    5    0   50.00  66.67     2      4    3      1      4     3    75.00"
    )
    assert "Bracketing FMeasure       =  57.14" in lines


def test_flags_act_in_order(run, write):
    files = write("g", GOLD * 2), write("t", TEST.replace("tide", "sea") * 2)
    parameters = "-p", write("p", PARAMETERS)
    stopped = run("evalb", "-e", 1, *parameters, *files)
    assert (stopped.returncode, "Summary" in stopped.stdout) == (1, False)
    finished = run("evalb", *parameters, "-e1", "-c", 7, *files)
    assert (finished.returncode, "len<=7" in finished.stdout) == (0, True)
    assert finished.stderr.startswith("1 : Words unmatch (tide|sea)")


@pytest.mark.parametrize("second", [GOLD[:-2], GOLD.strip() + ")", "(NP the tide)", GOLD + GOLD])
def test_malformed_files_are_located(run, write, second):
    result = run("evalb", write("g", GOLD * 2), write("t", "\ufeff" + GOLD + second))
    assert result.returncode == 1
    assert f"t:{2 + (second == GOLD + GOLD)}: " in result.stderr


@pytest.mark.parametrize("batch", [1, 400, reading.BATCH_CHARACTERS])
@pytest.mark.parametrize("kind", ["labeled", "unlabeled"])
@pytest.mark.parametrize("trees", ["", "odd-"])
def test_the_report_is_that_of_the_c_program(run, monkeypatch, trees, kind, batch):
    monkeypatch.setattr(reading, "BATCH_CHARACTERS", batch)
    monkeypatch.chdir(CASES)
    result = run("evalb", "-p", f"{kind}.prm", f"{trees}gold.trees", f"{trees}test.trees")
    assert (result.returncode, result.stdout) == (0, Path(f"{trees}{kind}.out").read_text())


@pytest.mark.parametrize("kind", ["labeled", "unlabeled"])
def test_score_gives_the_figures_of_the_c_program(kind):
    measure = getattr(score(CASES / "gold.trees", CASES / "test.trees"), kind)
    report = (CASES / f"{kind}.out").read_text()
    assert (
        f"{measure.recall:6.2f} {measure.precision:6.2f} "
        f"{measure.matched:6d} {measure.gold:5d} {measure.predicted:5d}"
    ) in report
    assert f"FMeasure       = {measure.f1:6.2f}" in report.partition("-- len")[0]


LABELS = [
    "NP",
    "NP-SBJ",
    "NP=2",
    "S",
    "",
    "-X",
    "ADVP",
    "PRT",
    "LONG-LABEL-1",
    "LONGLABEL",
    "名詞句",
]
TAGS = ["NN", ",", "POS", "''", "PRT", "ADVP", "LONGLABEL"]
WORDS = ["a", "'", "/", "harbours", "harboursX", "harboursY", "渡船場", "é"]


def random_tree(rng, leaves, space):
    if len(leaves) == 1 and rng.random() < 0.6:
        return "({} {})".format(*leaves[0])
    cuts = sorted({0, len(leaves), *rng.choices(range(len(leaves)), k=2)})
    children = (random_tree(rng, leaves[a:b], space) for a, b in pairwise(cuts))
    return f"({rng.choice(LABELS)}{space}{space.join(children)})"


def random_pair(rng, oddities):
    leaves = [(rng.choice(TAGS), rng.choice(WORDS)) for _ in range(rng.randint(1, 9))]
    changed = [
        (
            rng.choice(TAGS) if rng.random() < 0.1 else tag,
            rng.choice(WORDS) if rng.random() < 0.05 else word,
        )
        for tag, word in leaves
    ]
    more = rng.choice(oddities)
    return [random_tree(rng, x, rng.choice(["", " ", "\t "])) + more for x in (leaves, changed)]


@pytest.mark.parametrize("seed", range(12))
def test_rows_equal_those_of_the_twin(write, monkeypatch, seed):
    monkeypatch.setattr(reading, "BATCH_CHARACTERS", 3000)
    rng = random.Random(seed)
    oddities = ["", "", " (())", "(S (NN b))", *["(NP) (NN )"] * (seed % 3 == 0)]
    pairs = [random_pair(rng, oddities) for _ in range(200)]
    parameters = Parameters(
        max_errors=200,
        labeled=seed % 4,
        deleted={"''", *rng.sample([",", "S", "PRT", ""], 1)},
        deleted_for_length={","},
        quote_tags={"POS", "''", "NN"},
        equal_labels=[("ADVP", "PRT"), ("PRT", "NP"), ("LONGLABEL", "NN")][: seed % 5],
        equal_words=[("a", "harboursX")],
    )
    files = [write(name, "\n".join(pair[i] for pair in pairs)) for i, name in enumerate("gt")]
    rows = list(evalb(*files, parameters))[3 : 3 + len(pairs)]
    found = [[int(field) for field in row.split()[1:] if "." not in field] for row in rows]
    assert found == [evalb_twin.row(*pair, parameters) for pair in pairs]


def test_the_listing_shows_what_was_compared(write):
    gold = write("g", GOLD + "(S (NP-SBJ (NN harbourside)) (. .))")
    lines = list(evalb(gold, gold, Parameters(debug=1, deleted={"."})))
    assert [line[:38].rstrip() for line in lines[15:19]] == [
        "  0 : NN      harbourside",
        "  0   1 : S",
        "  0   1 : NP",
        "========",
    ]


def test_a_no_break_space_between_brackets_is_no_label(write):
    files = write("g", "( (NN tide))"), write("t", "(\u00a0(NN tide))")
    assert "Bracketing FMeasure       = 100.00" in evalb(*files)


@pytest.mark.parametrize("fault", [b"(NP the tide)", b"(NN \xff)"])
def test_the_rows_before_a_fault_are_reported(write, fault):
    lines = evalb(write("g", GOLD * 3), write("t", GOLD.encode() * 2 + fault))
    assert [line[:4] for line in islice(lines, 3, 5)] == ["   1", "   2"]
    with pytest.raises(InputError, match="t:3: "):
        next(lines)


def test_memory_does_not_grow_with_the_files(write, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_CHARACTERS", 10_000)
    peaks = []
    for size in (500, 5000):
        path = write("g", "".join(GOLD.replace("tide", f"tide{n:09}") for n in range(size)))
        tracemalloc.start()
        assert sum(1 for _ in evalb(path, path)) > size
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_recorded_runs(run, shared, monkeypatch):
    monkeypatch.chdir(shared / "evalb")
    for case in json.loads((shared / "evalb/cases.json").read_text()):
        result = run("evalb", *case["args"], case["gold"], case["test"])
        name = case["case"].removeprefix("edge/")
        if name in ("missing-close", "untagged-words"):
            assert result.returncode == 1
            assert f"{name}.test:" in result.stderr
        elif name == "byte-order-mark":
            assert "Bracketing FMeasure       = 100.00" in result.stdout
        else:
            assert result.stdout == (shared / "evalb" / case["stdout"]).read_text(), case
            assert result.returncode == (case["exit"] or name.startswith("test-file")), case


def test_files_beyond_the_limits_of_evalb(run, shared):
    paths = list((shared / "evalb/beyond-limits").iterdir())
    assert paths
    for path in paths:
        report = run("evalb", "-p", shared / "evalb/params/collins.prm", path, path).stdout
        assert "Number of Valid sentence  =      2\nBracketing Recall         = 100.00" in report
