import json

import pytest
import tiny
from annotator import HISTORICAL
from nltk import tgrep
from nltk.tree import ParentedTree

import fewparse
from fewparse import FewparseError
from fewparse.searching.patterns import Pattern

SAMPLE = tiny.SAMPLE / "train.trees"


def nodes(pattern, text):
    return [hit.node for hit in fewparse.search(pattern, fewparse.Tree.from_string(text))]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "pattern",
    [
        "NP",
        "NP < DT",
        "VP << (PP < (IN < of|in))",
        "NP !< DT",
        "NP [< PRP | < NNS]",
        "/^V/ . NP",
        "NP $. VP",
        "S <1 NP <-1 /\\./",
        "NN ,, VBD",
        "@ N /^NN/; NP <: @N",
        "ADJP|ADVP >> SBAR",
        'DT < i@"THE"',
        "NP <<' NN",
    ],
)
def test_counts_are_those_of_nltk_on_its_own_trees(pattern):
    trees = [ParentedTree.fromstring(fewparse.format_tree(t)) for t in fewparse.read_trees(SAMPLE)]
    expected = sum(map(len, tgrep.tgrep_positions(pattern, trees)))
    assert len(list(fewparse.search(pattern, SAMPLE))) == expected > 0


def test_words_have_parents_and_nodes_that_look_alike_are_two():
    tree = "(S (NP (N a)) (V b) (NP (N a)))"
    assert nodes("a > (N > (NP $. V))", tree) == ["a"]
    assert nodes("a . b", tree) == ["a"]
    assert nodes("NP >>, S", tree) == ["(NP (N a))"]
    assert nodes("S < NP", tree) == [tree]


@pytest.mark.parametrize(
    ("pattern", "count"),
    [
        ("NP", 1),
        ("@NP", 6),
        ("@NP|PP", 7),
        ("NP-SBJ < /^\\*T\\*/", 1),
        ("NP-SBJ $+ VBD", 4),
        ("PP $-- NP-SBJ", 1),
        ("NP-OB1 <<- sank", 1),
        ("__ < boat", 1),
        ("/-sink$/", 1),
        ("ID", 3),
        ("@NP=it > (IP-MAT < (PP $ =it))", 2),
        ("PP|VBD=x < *: =x > IP-SUB", 1),
    ],
)
def test_whole_trees_and_tregex_spellings(run, write, pattern, count):
    assert run("search", pattern, write("tale.psd", HISTORICAL), "--count").stdout == f"{count}\n"


def test_hits_are_printed_with_their_places(run, write):
    tale = write("tale.psd", HISTORICAL)
    assert run("search", "PP", tale).stdout == f"{tale}:5: (PP (P at-at) (NP (N-D dawn-dawn)))\n"
    assert json.loads(run("search", "PP", tale, "--json").stdout)["id"] == "TALE,.1"


@pytest.mark.parametrize(
    "pattern", ["", "NP <", "NP < (DT", "/(/", "NP <<<< DT", "NP < =x", "NP DT"]
)
def test_a_bad_pattern_is_a_message(pattern):
    with pytest.raises(FewparseError, match="not a TGrep2 pattern"):
        list(fewparse.search(pattern, SAMPLE))


def test_only_what_every_match_has_is_required():
    assert Pattern('@VP < (PP << "of") !< NP').required == ["VP", "PP", "of"]
    assert Pattern("VP [< PP | < NP]").required == ["VP"]
    assert Pattern("VP|NP < PP").required == Pattern("* < /N.|V/").required == []
