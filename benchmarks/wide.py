"""Every feature through the command line and through Python, on small and large inputs.

    python benchmarks/wide.py TREES OTHER_LANGUAGE_TREES MODEL... [--only WORD]

Large inputs are new sentences made from TREES by substitution, so that none is parsed twice. Each
case is a process; the Python time leaves out its imports. The first model should be a student,
since it also gets 10,000 lines.
"""

import argparse
import sys
import tempfile
from itertools import chain, islice
from pathlib import Path

from measuring import FEWPARSE, run_process

import fewparse

LARGE = 100_000
TIMED = """
import sys, time, fewparse as f
from fewparse.text.tokenizer import Tokenizer, TokenStyle
from fewparse.text.reading import TextReader
getattr(f, {name!r}, None)
started = time.perf_counter()
{call}
print(time.perf_counter() - started)
"""


def write_inputs(folder, trees, other):
    many = fewparse.augment(trees, LARGE, max_length=40)
    for name, part in {
        "1": trees[:1],
        "1000": many[-1000:],
        "10000": many[-10_000:],
        "100000": many,
    }.items():
        fewparse.write_trees(part, folder / f"{name}.trees")
        fewparse.write_trees(part, folder / f"{name}.txt", to="text")
    words = chain.from_iterable(tree.words for tree in trees)
    (folder / "long.txt").write_text(
        "\n".join(" ".join(islice(words, 200)) for _ in range(4)), "utf-8"
    )
    unspaced = ("".join(tree.words) for tree in other)
    (folder / "other.txt").write_text("\n".join(islice(unspaced, 300)), "utf-8")
    fewparse.write_trees(trees[:55], folder / "55.trees")


def cases(folder, models):
    """Each case's name, its command's arguments, and the same in Python."""
    out = str(folder / "out")

    def file(name):
        return str(folder / name)

    yield "start-up", ["--help"], None
    for size in ("1", "100000"):
        trees, text = file(f"{size}.trees"), file(f"{size}.txt")
        yield f"score {size}", ["score", trees, trees], f"f.score({trees!r}, {trees!r}).unlabeled"
        convert = f"f.write_trees(f.read_trees({trees!r}), {out!r}, to='jsonl')"
        yield f"convert {size}", ["convert", trees, "--to", "jsonl", "-o", out], convert
        split = f"f.split_sentences(open({text!r}, encoding='utf-8').read())"
        yield f"sentences {size}", ["sentences", text, "-o", out], split
        yield (
            f"tokenise {size}",
            None,
            f"sum(1 for _ in TextReader().sentences({text!r}, Tokenizer(TokenStyle()), f.Progress()))",
        )
    few = file("55.trees")
    for size in (100, LARGE):
        yield (
            f"augment {size}",
            ["augment", few, "-n", size, "-o", out],
            f"f.augment({few!r}, {size})",
        )
    for size in ("1", "1000"):
        trees = file(f"{size}.trees")
        yield (
            f"draw {size}",
            ["draw", trees, "--to", "html", "-o", out],
            f"f.draw({trees!r}, to='html')",
        )
    text = file("100000.txt")
    yield "suggest 100000", ["suggest", text, "-o", out], f"f.suggest(None, {text!r})"
    for number, model in enumerate(models):
        large = [] if number else ["10000"]
        for name in ("1", "1000", *large, "long", "other"):
            text = file(f"{name}.txt")
            call = f"f.write_trees(f.load({str(model)!r}).pipe({text!r}), {out!r})"
            yield (
                f"parse {model.name} {name}",
                ["parse", model, text, "-o", out],
                call if name == "1000" and number < 2 else None,
            )


options = argparse.ArgumentParser(
    description=__doc__, formatter_class=argparse.RawTextHelpFormatter
)
options.add_argument("trees", type=Path)
options.add_argument("other", type=Path)
options.add_argument("models", type=Path, nargs="*")
options.add_argument("--only", default="", help="run the cases with this in their name")
given = options.parse_args()
with tempfile.TemporaryDirectory() as directory:
    write_inputs(
        Path(directory), fewparse.read_trees(given.trees), fewparse.read_trees(given.other)
    )
    print(f"{'':40}{'command, s':>12}{'MB':>7}{'Python, s':>12}{'MB':>7}")
    for title, arguments, call in cases(Path(directory), given.models):
        if given.only not in title:
            continue
        cells = ""
        if arguments:
            process = run_process(*FEWPARSE, *arguments)
            cells = f"{process.seconds:12.2f}{process.peak_mb:7.0f}"
        if call:
            name = "load" if title.startswith("parse") else title.split()[0]
            process = run_process(sys.executable, "-c", TIMED.format(name=name, call=call))
            cells = f"{cells:19}{float(process.output):12.2f}{process.peak_mb:7.0f}"
        print(f"{title:40}{cells}", flush=True)
