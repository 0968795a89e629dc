"""How many keys an edit takes in the annotation page. It needs Node.js 26.

    python benchmarks/keys.py MODEL FOLDER [SENTENCES]

The model's parses of random dev trees are corrected until they have the gold brackets. The label
keys go by frequency in the training trees. `keys.mjs` moves the selection with the page's own code.
"""

import json
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

from correcting import corrections

import fewparse
from fewparse.annotation.completion import load_completer

LABEL_KEYS = 20


def keys_after_selecting(correction, keyed):
    """A label without a key, or one for Wrap, is typed in full between a letter and Enter."""
    is_wrap = correction.action == "add" and correction.index is not None
    has_key = correction.action == "remove" or (correction.label in keyed and not is_wrap)
    return 1 if has_key else 2 + len(correction.label)


def shown(draft):
    spans = zip(draft.tree.spans, draft.decided, draft.tree.probabilities, strict=True)
    return {
        "words": draft.tree.words,
        "inserts": [],
        "spans": [
            {"start": start, "end": end, "decided": bool(decided), "probability": probability}
            for (start, end, _), decided, probability in spans
        ],
    }


completer, folder = load_completer(sys.argv[1]), Path(sys.argv[2])
labels = Counter(s.label for t in fewparse.read_trees(folder / "train.trees") for s in t.spans)
keyed = dict(labels.most_common(LABEL_KEYS))
trees = fewparse.read_trees(folder / "dev.trees")
sentences = [
    [
        {"sentence": shown(draft), "keys": keys_after_selecting(edit, keyed), **edit._asdict()}
        for draft, edit in corrections(gold, completer)
    ]
    for gold in random.Random(0).sample(trees, int(sys.argv[3]) if sys.argv[3:] else 100)
]
command = ["node", Path(__file__).with_suffix(".mjs")]
subprocess.run(command, input=json.dumps(sentences), text=True, check=True)
