"""Make a folder for accuracy.py from the public parts of the Wall Street Journal.

    python benchmarks/wsj.py TEXT SAMPLE FOLDER

TEXT is Mikolov's ptb.train.txt, and SAMPLE the folder treebank/combined of NLTK's data. The text is
in lower case, has no punctuation, and writes N and <unk>, so the sample's words are respelled to
match. The text becomes train.trees, without brackets. FOLDER-sample has the sample's own words,
with their punctuation, both to train on and to score.
"""

import re
import sys
from dataclasses import replace
from pathlib import Path

import fewparse
from fewparse.scoring.conventions import find_convention
from fewparse.trees.skeleton import clean
from fewparse.trees.transforms import keep_words


def respelled(tree, known):
    tree = keep_words(tree, find_convention("default").kept_words(tree))
    words = ("N" if re.fullmatch(r"[-\d.,:\\/%]+", w) else w.lower() for w in tree.words)
    return replace(tree, words=tuple(word if word in known else "<unk>" for word in words))


def write(folder, sentences, gold):
    Path(folder).mkdir(exist_ok=True)
    flat = (fewparse.Tree.from_spans(words, [(0, len(words), "S")]) for words in sentences)
    fewparse.write_trees(flat, Path(folder, "train.trees"))
    fewparse.write_trees(gold, Path(folder, "test.trees"))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    text, sample, folder = sys.argv[1:]
    sentences = list(filter(None, map(str.split, Path(text).read_text("utf-8").splitlines())))
    known = {word for words in sentences for word in words}
    gold = [clean(tree) for tree in fewparse.read_trees(sorted(Path(sample).glob("*.mrg")))]
    write(folder, sentences, [respelled(tree, known) for tree in gold])
    write(f"{folder}-sample", [tree.words for tree in gold], gold)
