"""How well running text is cut into sentences, and what a parser loses by starting from it.

    python benchmarks/raw_text.py FILES [--model MODEL] [--first N]

FILES are trees, whose text is rebuilt from their words, or CoNLL-U, which has the real text.
Sentences are joined into paragraphs of ten. One that does not end in a stop ends its paragraph.
"""

import argparse
import json
from itertools import accumulate
from pathlib import Path

import regex
from icu4py.breakers import SentenceBreaker
from measuring import record
from sentencex import segment

import fewparse
from fewparse.text.tokenizer import UNSPACED_SCRIPT
from fewparse.trees.punctuation import content_mask
from fewparse.trees.symbols import unescape

STOP = regex.compile(r"\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"'“]*$")
UNSPACED = regex.compile(rf"{UNSPACED_SCRIPT}|[\u3000-\u303f\uff00-\uffef]")
JOINS_LEFT = regex.compile(r"[.,;:!?%)\]”’]+|''|n['’]t|['’](s|re|ve|ll|d|m)?", regex.IGNORECASE)
JOINS_RIGHT = regex.compile(r"[(\[“‘$]|``?")
SPELLINGS = {"``": '"', "''": '"', "`": "'"}


def rebuilt(tree):
    """A tree's sentence as it would be typed, and the offsets of its words in that."""
    text, offsets, joins, quoted = "", [], True, False
    for position, (word, tag) in enumerate(zip(map(unescape, tree.words), tree.tags, strict=True)):
        closes = word == '"' and (quoted or position == len(tree) - 1)
        quoted ^= word == '"'
        is_tight = tag == "HYPH" or UNSPACED.search(word)
        text += " " * (not (joins or closes or is_tight or JOINS_LEFT.fullmatch(word)))
        spelled = SPELLINGS.get(word, word)
        offsets.append((len(text), len(text) + len(spelled)))
        text += spelled
        joins = is_tight or JOINS_RIGHT.fullmatch(word) or (word == '"' and not closes)
    return text, offsets


def paragraphs(sentences):
    """Each paragraph's text, and where its sentences start."""
    text, starts = "", []
    for sentence in sentences:
        text += " " * bool(text and not UNSPACED.match(text[-1]))
        starts.append(len(text))
        text += sentence
        if len(starts) == 10 or not STOP.search(sentence):
            yield text, starts
            text, starts = "", []
    if starts:
        yield text, starts


def f1(gold, found):
    return 200 * len(gold & found) / (len(gold) + len(found))


def boundary_f1(texts, split):
    """Over the sentence starts inside paragraphs."""
    gold, found = set(), set()
    for number, (text, starts) in enumerate(texts):
        gold |= {(number, start) for start in starts[1:]}
        visible = (regex.compile(r"\S").search(text, start) for start in split(text))
        found |= {(number, first.start()) for first in visible if first and first.start()}
    return f1(gold, found)


def brackets(tree, offsets, unscored, shift=0):
    """Labelled spans by the characters that they cover, without punctuation at their edges."""
    for start, end, label in tree.spans:
        covered = range(offsets[start][0] + shift, offsets[end - 1][1] + shift)
        if scored := [place for place in covered if place not in unscored]:
            yield scored[0], scored[-1], label


def parsing_f1(parser, trees):
    """Labelled F1 from the treebank's tokens, from lines of text, and from one running text."""
    lines, offsets = zip(*map(rebuilt, trees), strict=True)
    text, shifts = "", []
    for paragraph, starts in paragraphs(lines):
        shifts += [len(text) + start for start in starts]
        text += paragraph + "\n\n"
    unscored = set(range(len(text))).difference(
        shift + place
        for tree, words, shift in zip(trees, offsets, shifts, strict=True)
        for word, is_content in zip(words, content_mask(tree), strict=True)
        for place in range(*word)
        if is_content
    )

    def all_brackets(found, offsets, shifts):
        parts = zip(found, offsets, shifts, strict=False)
        return {span for tree, at, shift in parts for span in brackets(tree, at, unscored, shift)}

    gold = all_brackets(trees, offsets, shifts)
    from_lines = list(parser.pipe(lines))
    running = list(parser.pipe([text], split_sentences=True))
    found = {
        "tokens": all_brackets(parser.pipe(trees), offsets, shifts),
        "lines": all_brackets(from_lines, (tree.offsets for tree in from_lines), shifts),
        "running": all_brackets(running, (tree.offsets for tree in running), [0] * len(running)),
    }
    return {name: f1(gold, spans) for name, spans in found.items()}


SPLITTERS = {
    "fewparse": lambda text: [start for start, _ in fewparse.split_sentences(text)],
    "sentencex": lambda text: accumulate(map(len, segment("en", text))),
    "icu": lambda text: accumulate(map(len, SentenceBreaker(text, "und"))),
}


def main():
    options = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    options.add_argument("files", type=Path, nargs="+")
    options.add_argument("--model", help="also score this parser, on files of trees")
    options.add_argument("--first", type=int, help="use only this many sentences of each file")
    options.add_argument("--record", type=Path, help="a JSON Lines file to add the results to")
    given = options.parse_args()
    for file in given.files:
        result = {"file": f"{file.parent.name}/{file.name}"}
        if file.suffix == ".conllu":
            lines = regex.findall(r"(?m)^# text = (.*)", file.read_text("utf-8"))[: given.first]
        else:
            trees = fewparse.read_trees(file)[: given.first]
            lines = [rebuilt(tree)[0] for tree in trees]
            if given.model:
                result["parsing"] = parsing_f1(fewparse.load(given.model), trees)
        texts = list(paragraphs(lines))
        result |= {name: boundary_f1(texts, split) for name, split in SPLITTERS.items()}
        print(json.dumps(result))
        record(given.record, result)


if __name__ == "__main__":
    main()
