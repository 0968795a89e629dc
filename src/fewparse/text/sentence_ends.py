"""Where the sentences of a paragraph end.

sentencex knows the stops of each script, and which belong to abbreviations. It would keep a long
quotation whole, where treebanks cut it, so it is not shown the quotation marks and brackets.
"""

import regex
from sentencex import get_sentence_boundaries

_HIDDEN = regex.compile(
    r"""[\p{Ps}\p{Pe}"“”«»‹›`] | (?<!\w)['‘’] | ['‘’](?!\w)
      | [^\S\x20] | [\x1c-\x1f\p{Cs}]   # It fails on these.
      | (?<=[。！？])\d                  # It would see a decimal point.
    """,
    regex.VERBOSE,
)
_STOP = regex.compile(r"[\p{Sentence_Terminal}…]")
_STOP_INSIDE = regex.compile(r"\p{Sentence_Terminal}\W{0,4}\w")
_ENOUGH_TO_TELL = 2_000
# German closes a quotation with the marks that others open one with.
_AFTER_STOP = regex.compile(r"(?:[\p{Pe}\p{Pf}]|[\p{Pi}\"'](?!\w)|\s+[»”](?!\S)|\[\d+\])*\s*")
_SPEECH_VERBS = (
    "added|answered|asked|called|cried|demanded|exclaimed|inquired|muttered|replied|said|screamed"
    "|shouted|snapped|whispered|wondered|yelled|asks|says"
)
_MONTHS = "Januar|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember"
# The places, after a stop, at which a sentence goes on all the same.
_GOES_ON = regex.compile(
    rf"""[,;、]
      | (?<=[?!][^\w\s]{{0,3}}\s*|\.[^\w\s]\s*)\p{{Ll}}                  # "Where to?" she asked.
      | (?<=[?!]["”’']\s+)(?:\p{{Lu}}[\w.]*\s+){{1,3}}(?:{_SPEECH_VERBS})\b(?![,:]?\s+["“‘'])
      | (?<=[」』）]\W{{0,2}})(?:と|って|\p{{Hiragana}}、)                  # 「誰？」と言った。
      | (?<=(?<!\p{{L}}{{4}})\.\s+)\p{{Ll}}                       # 4. maí, þ.e.a.s. hann
      | (?<=\b(?i:[aiu]m|[vz][ou]m|zur|beim|ins|d(?:as|e[mnrs]))\s+\d{{1,3}}\.\s+)  # am 4. Mai
      | (?<=\b\d{{1,2}}\.\s+)(?:{_MONTHS})\b
      | (?<=\b(?:[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]{{1,2}}|bzw|vgl)\.\s+)  # Hr. Meier
      | (?<=(?:^|[.\]]\s)\s*\d{{1,2}}\.\s+)                         # 2. The next item
      | (?<=[!-~])[!-~](?<!(?<!\S)\W?\p{{L}}+\p{{Ll}}[.?!]\p{{Lu}}(?=\p{{Ll}}*\W*(?!\S)))  # a.org/?Q=1
    """,
    regex.VERBOSE,
)


def sentence_ends(paragraph: str) -> list[int]:
    """The end of each sentence, with the spaces after it.

    >>> sentence_ends('"Is it far?" Mira asked. It was.')
    [25, 32]
    """
    bare = _HIDDEN.sub(" ", paragraph)
    ends = []
    for found in get_sentence_boundaries("en", bare):
        stop = found["start_index"] + len(found["text"].rstrip())
        if stop == found["start_index"] or not _STOP.match(paragraph, stop - 1):
            continue
        end = _AFTER_STOP.match(paragraph, stop).end()
        if end < len(paragraph) and not _GOES_ON.match(paragraph, end):
            ends.append(end)
    return [*ends, len(paragraph)]


def holds_several(line: str) -> bool:
    """Whether a sentence ends early in this line. Most lines are ruled out by a quick look."""
    opening = line[:_ENOUGH_TO_TELL]
    return bool(_STOP_INSIDE.search(opening)) and len(sentence_ends(opening)) > 1
