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
