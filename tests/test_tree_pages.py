"""The pages of `draw` and `score -o`, also in a browser, and LaTeX that compiles."""

import base64
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st

from fewparse import Tree, draw, format_tree, score
from fewparse._support import tables
from fewparse.scoring.conventions import CONVENTIONS
from fewparse.scoring.differences import worst_first

GOLD = """(INTJ (UH oh) (. .))
(S (NP (D The) (N ferry)) (VP (V tried) (S (VP (T to) (V leave)))) (. .))
(S (NP (N We)) (VP (V rowed)))
"""
PREDICTED = """(NP (UH oh) (. .))
(S (D The) (N ferry) (VP (V tried) (NP (T to) (V leave))) (. .))
(S (NP (N We)) (VP (V rowed)))
"""
LONG = Tree.from_spans([f"<word{n}>" for n in range(70)], [(n, 70, "S") for n in range(0, 70, 5)])


def cells(page):
    return [re.findall(r"<t[dh][^>]*>([^<]*)", row) for row in re.findall("<tr>.*</tr>", page)]


def test_the_page_of_errors_opens_with_the_score_and_the_commonest_errors(run, write, tmp_path):
    files, output = (write("gold", GOLD), write("predicted", PREDICTED)), tmp_path / "errors.html"
    printed, page = run("score", *files, "-o", output).stdout, output.read_text("utf-8")
    assert printed == run("score", *files).stdout
    assert cells(page)[2][:4] == ["labeled", "71.43", "55.56", "62.50"]
    assert "convention:default" in page
    assert sorted(cells(page)[4:]) == [
        ["missed bracket", "NP (1), VP (1)", "2"],
        ["wrong label", "NP for S (1), NP for INTJ (1)", "2"],
    ]
    assert re.findall('<section id="s(.)', page) == ["2", "1"]
    run("score", *files, "-o", output, "--convention", "shen", "--max-length", 5)
    assert "convention:shen" in output.read_text("utf-8")
    assert "errors.html" in run("score", *files, "-o", tmp_path / "a.json").stderr


@given(
    st.lists(strategies.pairs(), min_size=1, max_size=3),
    st.sampled_from(["default", "kim", "shen"]),
)
def test_the_marks_are_the_errors_that_the_score_counts(pairs, convention):
    result = score(*zip(*pairs, strict=True), convention)
    measure = result.labeled if result.has_labels else result.unlabeled
    compared = worst_first(pairs, result, CONVENTIONS[convention])
    missed = sum(bool(mark) for item in compared for mark in item.gold.marks)
    extra = sum(bool(mark) for item in compared for mark in item.predicted.marks)
    assert (missed, extra) == (measure.gold - measure.matched, measure.predicted - measure.matched)


def test_trees_can_be_picked_by_number(run, write):
    path = write("a", "".join(f"(NP (CD n{n}))" for n in range(1, 10)))
    assert re.findall(r"n\d", run("draw", path, "--sentence", "2,7-8").stdout) == ["n2", "n7", "n8"]
    page = run("draw", path, "--gold", path, "--sentence", 5, "--to", "html").stdout
    assert re.findall('<section id="(..)', page) == ["s5"]
    assert "no sentence 12" in run("draw", path, "--sentence", 12).stderr
    assert "3,7-9" in run("draw", path, "--sentence", "x").stderr


def test_a_tree_drawn_sideways_has_every_node():
    (address,) = re.findall('base64,([^"]*)', draw(LONG, to="html"))
    picture = ElementTree.fromstring(base64.b64decode(address))
    texts = [node.text for node in picture.iter("{http://www.w3.org/2000/svg}text")]
    assert sorted(texts) == sorted([*LONG.words, *["S"] * 14])
    assert int(picture.get("width")) < 800


def test_the_page_in_a_browser(write, tmp_path):
    pytest.importorskip("selenium")
    import browsing

    trees = [LONG, *map(Tree.from_string, GOLD.splitlines() * 5), LONG]
    page = write("trees.html", draw(trees, gold=trees, to="html"))
    with browsing.launch("chromium", tmp_path) as browser:
        browser.get(f"{page.as_uri()}#s17")
        script = browser.execute_script
        assert script("return document.querySelector(':target h2 a').text") == "Sentence 17"
        assert (
            0 <= script("return document.querySelector(':target').getBoundingClientRect().top") < 99
        )
        browser.find_element("css selector", ":target figure a").click()
        browsing.eventually((tmp_path / "sentence-17-gold.svg").exists)
        assert script("return find('The ferry tried to leave', false, false, true)")
        overflowing = """return [...document.querySelectorAll('svg')].filter(
            svg => svg.getBoundingClientRect().right > document.documentElement.clientWidth).length"""
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
        for width in (1280, 500):
            browser.set_window_size(width, 720)
            assert script(overflowing) == 0


def test_latex_compiles(tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("LaTeX is not installed")
    words = [word for word in strategies.AWKWARD if word.isascii()] + list('_^~{}$,=|"')
    tree = Tree.from_spans(words, [(0, 3, "NP,x=[1]"), (0, 2)], words)
    body = (
        format_tree(tree, "latex")
        + "\n\n"
        + tables.latex(tables.Table(["a"], [[w] for w in words]))
    )
    packages = r"\usepackage[T1]{fontenc}\usepackage{booktabs,forest}"
    document = rf"\documentclass{{article}}{packages}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "a.tex").write_text(document, "utf-8")
    command = ["pdflatex", "-halt-on-error", "-draftmode", "a.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert result.returncode == 0, result.stdout[-900:]
