"""Random trees for property tests."""

from hypothesis import strategies as st

from fewparse import Tree

AWKWARD = [
    "(",
    ")",
    "[",
    "]",
    "a(b)",
    "#",
    ";;",
    "%",
    "*",
    "0",
    "\\",
    "12\u00a0000",
    "<b>",
    "&",
    "渡船",
]
WORDS = st.sampled_from(["the", "ferry", "left", "at", "dawn", ",", ".", *AWKWARD])
LABELS = st.sampled_from(["S", "NP", "VP", "ADVP", "PRT"])
TAGS = st.sampled_from(["DT", "NN", "VBD", ",", ".", "PRP$", "-LRB-"])


@st.composite
def spans(draw, length, labels=LABELS):
    found, pending = [], [(0, length)]
    while pending:
        start, end = pending.pop()
        found += [(start, end, label) for label in draw(st.lists(labels, max_size=2))]
        if end - start > 1:
            split = draw(st.integers(start + 1, end - 1))
            pending += [(start, split), (split, end)]
    return found


@st.composite
def trees(draw, tagged=True, labels=LABELS, rooted=False):
    words = draw(st.lists(WORDS, min_size=1, max_size=9))
    root = [(0, len(words), draw(labels))] if rooted else []
    tags = [draw(TAGS) for _ in words] if tagged else None
    return Tree.from_spans(words, root + draw(spans(len(words), labels)), tags)


@st.composite
def pairs(draw):
    gold = draw(trees())
    return gold, Tree.from_spans(gold.words, draw(spans(len(gold))), gold.tags)


WHOLE_WORDS = st.sampled_from(["the", "ferry", "left", "-LRB-", "12\u00a0000", "渡船", "#", ";"])
_EMPTIES = {
    "penn": [
        "(NP{} (-NONE- *T*-{}))",
        "(NP-SBJ{} (-NONE- *-{}))",
        "(SBAR{} (-NONE- 0) (S (-NONE- *T*-{})))",
        "(WHNP{} (-NONE- 0))",
        "(-NONE- *U*)",
        "(CODE <p>)",
    ],
    "historical-lemmas": [
        "(NP{} *T*-{})",
        "(NP-SBJ{} *con*)",
        "(WNP{} 0)",
        "(C 0)",
        "(CP{} (C 0) (NP *ICH*-{}))",
        "(CODE {{COM:x}})",
    ],
}


@st.composite
def whole_texts(draw, dialect="penn"):
    """A bracketed tree with function tags, empty elements, indices, notes and, if it can, lemmas."""
    index = st.sampled_from(["", "", "", "-1", "-2", "=1"])

    def word():
        tag, text = draw(st.sampled_from([("N", ""), ("N-D", ""), ("VBD", ""), (".", ".")]))
        text = text or draw(WHOLE_WORDS)
        if dialect != "penn" and text.isalpha():
            text = f"{text}{draw(st.sampled_from(['', '$']))}-{draw(st.sampled_from([text, 'go']))}"
        return f"({tag} {text})"

    def empty():
        return draw(st.sampled_from(_EMPTIES[dialect])).format(draw(index), draw(st.integers(1, 2)))

    def phrase(depth):
        kinds = [word, lambda: phrase(depth - 1)] if depth else [word]
        children = [draw(st.sampled_from(kinds))() for _ in range(draw(st.integers(1, 3)))]
        for _ in range(draw(st.integers(0, 1))):
            children.insert(draw(st.integers(0, len(children))), empty())
        functions = draw(st.sampled_from(["", "", "-SBJ", "-LOC-PRD", ";X"]))
        return f"({draw(LABELS)}{functions}{draw(index)} {' '.join(children)})"

    wrapper = draw(st.sampled_from(["{}", "( {})", "(TOP {})", "( {} (ID a,1))", "( (CODE x) {})"]))
    return wrapper.format(phrase(3))


def whole_trees(dialect="penn"):
    return whole_texts(dialect).map(lambda text: Tree.from_string(text, "penn", dialect))


ANY_WHOLE_TREES = whole_trees() | whole_trees("historical-lemmas")


@st.composite
def crossing_texts(draw):
    """A tree whose numbered leaves are in any order."""
    tree = draw(trees(rooted=True))
    order = draw(st.permutations(range(len(tree))))
    words = [f"{place}={word}" for place, word in zip(order, tree.words, strict=True)]
    return str(Tree(tuple(words), tree.spans, tree.tags))
