"""The search command."""

import json
from typing import Annotated

import typer

import fewparse
from fewparse._support.files import visible
from fewparse.cli import options


def search(
    pattern: Annotated[str, typer.Argument(metavar="PATTERN", help="In TGrep2 or Tregex syntax.")],
    files: options.TreeFiles,
    count: Annotated[
        bool, typer.Option("--count", help="Print only how many nodes match.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON row for each.")] = False,
    notation: options.Notation = None,
    dialect: options.Dialect = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Print the nodes that match a pattern, each with the file and line of its tree.

    Example: fewparse search "VP < (@PP < (IN < of))" few.trees
    """
    hits = fewparse.search(pattern, files, notation=notation, dialect=dialect, encoding=encoding)
    if count:
        print(sum(1 for _ in hits))
        return
    for node, tree, source, line in hits:
        row = {"source": source, "line": line, "id": tree.id, "node": node}
        print(
            json.dumps(row, ensure_ascii=False) if as_json else visible(f"{source}:{line}: {node}")
        )
