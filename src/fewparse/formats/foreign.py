"""Naming the formats that hold no trees that fewparse reads, with a way out of each."""

import re

from fewparse._support.errors import InputError

_TO_EXPORT = "Convert it to the NEGRA export format, with disco-dop: discodop treetransforms"
_FORMATS = {
    r"<alpino(?:_ds)?[\s>]": (
        f"this is Alpino XML. {_TO_EXPORT} --inputfmt=alpino --outputfmt=export FILE"
    ),
    r"<(?:non)?terminals[\s>]": (
        f"this is TIGER-XML. {_TO_EXPORT} --inputfmt=tiger --outputfmt=export FILE"
    ),
    r"(?m)^1(?:-\d+)?(?:\t[^\t\n]+){5}\t[\d_]+(?:\t[^\t\n]+)+$": (
        "this is CoNLL-U or CoNLL-X, which has dependencies and no phrases. To get trees for its sentences, "
        "give it to `fewparse parse`"
    ),
    r"(?m)^\S+(?:[ \t]+\S+){2,}[ \t]+\((?:TOP|ROOT|S)[^\s)]*\*": (
        "this is CoNLL with one word on each line. Use the treebank's .parse or .mrg files"
    ),
    r"(?m)^#\d+:\d+\.\[\d+\] ": (
        "this is the Sinica Treebank's notation. NLTK's sinica_treebank reader gives trees, "
        "which fewparse.write_trees can save"
    ),
    r"(?m)^\(<[TL] ": "these are CCGbank's derivations. Convert them to Penn brackets first",
    r"\A\s*[^\s()]+\t\s*\(": (
        "each tree follows a number or a name and a tab. Keep only the column of trees"
    ),
    r"\A\s*(?:[^\s/]+/[^\s/]+[ \t]+){2}": (
        "these are tagged words, with no phrases. To get trees for them, give the file to "
        "`fewparse parse`"
    ),
    # The Chinese Treebank has brackets between its lines of markup.
    r"\A\s*<[?!\w](?![\s\S]*\n\s*[(\[])": (
        "this is XML. Convert it to Penn brackets or to the NEGRA export format"
    ),
}


def refuse_foreign(head: str, source: str) -> None:
    """Raise if `head`, the start of a file, is in a known format that is not read."""
    for pattern, problem in _FORMATS.items():
        if found := re.search(pattern, head):
            raise InputError(source, head.count("\n", 0, found.start()) + 1, problem)
