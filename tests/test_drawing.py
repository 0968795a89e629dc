from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import strategies
from hypothesis import given
from rich.cells import cell_len

from fewparse import Tree, draw

GOLD = Tree.from_string("(S (NP (DT The) (NN ferry)) (VP (VBD left) (ADVP (RB early))) (. .))")
HEBREW = Tree.from_string("(S (NP (NN הסירה)) (VP (VB יצאה)))")


def texts(picture):
    nodes = ElementTree.fromstring(picture).iter("{http://www.w3.org/2000/svg}text")
    return [(node.text, float(node.get("x"))) for node in nodes]


def test_terminal_picture():
    assert draw(Tree.from_string("(S (NP (D the) (N sea)) (V rose))")).splitlines() == [
        "       S",
        "   ┌───┴───┐",
        "   NP      │",
        " ┌─┴──┐    │",
        " D    N    V",
        "the  sea  rose",
    ]


def test_wide_scripts_line_up():
    *_, tags, words = draw(Tree.from_string("(S (N 渡船渡船) (V x))")).splitlines()
    assert tags.index("V") == cell_len(words[: words.index("x")])


def test_right_to_left_trees():
    assert [line.split()[-1] for line in draw(HEBREW).splitlines()] == list(HEBREW.words)
    x = dict(texts(draw(HEBREW, to="svg")))
    assert x["הסירה"] == x["NN"] > x["יצאה"] == x["VB"]


@given(strategies.trees() | strategies.trees(tagged=False))
def test_every_node_is_drawn(tree):
    expected = sorted([*tree.words, *(tree.tags or ()), *(span.label for span in tree.spans)])
    assert sorted(text for text, _ in texts(tree._repr_svg_()) if text != "•") == expected
    for width in (1, 1000):
        shown = draw(tree, width=width).translate(dict.fromkeys(map(ord, "─│┌┐└├┤┬┴┼•\n"), " "))
        assert sorted(filter(None, shown.split(" "))) == expected


def test_words_stay_text():
    tree = Tree.from_spans(["<script>x</script>", "\x1b[2J", "[red]"], [(0, 3, '"><img>')])
    elements = set()
    page = HTMLParser()
    page.handle_starttag = lambda tag, attributes: elements.add(tag)
    page.feed(draw(tree, to="html"))
    assert "svg" in elements
    assert not elements & {"script", "img", "link"}
    assert texts(draw(tree, to="svg"))[0][0] == "<script>x</script>"
    assert "\x1b[2J" not in draw(tree, color=True)
    assert "[red]" in draw(tree, color=True)


def test_differences_are_marked_and_the_worst_come_first():
    bad = Tree.from_spans(GOLD.words, [(0, 4, "S"), (0, 3, "NP"), (0, 2, "VP"), (3, 4, "PRT")])
    bad = replace(bad, probabilities=(1, 0.25, 1, 1))
    picture = draw([GOLD, bad], gold=[GOLD, GOLD], limit=1)
    assert "Sentence 2, predicted: labeled F1 50.0" in picture
    assert "Sentence 1" not in picture
    marked = [item for item in picture.split() if item[0] in "+-~" and item[1:].isupper()]
    assert sorted(marked) == ["+NP", "-VP", "~NP", "~VP"]
    assert "+NP 25%" in picture


def test_draw_command_takes_the_format_from_the_name(run, write, tmp_path):
    run("draw", write("a", str(GOLD)), "-o", tmp_path / "a.svg")
    assert "ferry" in dict(texts((tmp_path / "a.svg").read_text()))
