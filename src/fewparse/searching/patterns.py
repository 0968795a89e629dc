"""TGrep2 patterns, with the commonest Tregex spellings. NLTK does the matching."""

import re
import warnings
from collections.abc import Iterator
from itertools import takewhile

from nltk import tgrep
from pyparsing import ParseBaseException

from fewparse._support.errors import FewparseError
from fewparse.searching.nodes import Node, nodes_of
from fewparse.trees.tree import Tree

_NAME = r"[^][\s;:.,&|<>()$!@%'^=]+"
_TOKEN = re.compile(
    rf"""(?:i@)?(?:"(?:\\.|[^"\\])*"|/(?:\\.|[^/\\])*/)
    | [$%](?:\+\+?|--?)(?=[\s(@/"!]) | [$%,.<>][%,.<>0-9':`-]*
    | @{_NAME}(?:\|{_NAME})* | =\w+ | N\([\d, ]*\) | {_NAME} | \s+ | .""",
    re.VERBOSE,
)
_TREGEX = {
    "$+": "$.",
    "$-": "$,",
    "$++": "$..",
    "$--": "$,,",
    "<<-": "<<'",
    ">>-": ">>'",
    "<`": "<'",
    ">`": ">'",
    "<<`": "<<'",
    ">>`": ">>'",
}
_PLAIN = re.compile(rf'"([^\\]+)"|/\^?([\w-]+)\$?/|@([^|]+)|((?![/"]|\*$|__$){_NAME})')


class Pattern:
    """A compiled pattern. Its first node is the one that is found."""

    def __init__(self, text: str) -> None:
        tokens = _TOKEN.findall(text.strip())
        macros = set(re.findall(rf"@\s+({_NAME})", text))
        self.text, self.required = text, _required(tokens)
        """Strings that the labels and leaves of every tree with a match have in them."""
        translated = _with_named_nodes([_translated(token, macros) for token in tokens])
        try:
            with warnings.catch_warnings():
                # NLTK calls pyparsing by its older names.
                warnings.simplefilter("ignore", DeprecationWarning)
                self._matches = tgrep.tgrep_compile(translated)
        except ParseBaseException as error:
            rest = translated[error.loc :].strip()
            raise self._error(
                f"it cannot be read from {rest!r} on" if rest else "it is incomplete"
            ) from None
        except (tgrep.TgrepException, ValueError, re.error, RecursionError) as error:
            raise self._error(str(error)) from None

    def _error(self, problem: str) -> FewparseError:
        return FewparseError(f"{self.text!r} is not a TGrep2 pattern: {problem}")

    def find(self, tree: Tree) -> Iterator[Node]:
        """Each node that matches, once, in preorder."""
        try:
            yield from filter(self._matches, nodes_of(tree))
        except (tgrep.TgrepException, TypeError) as error:
            raise self._error(str(error)) from None
        except RecursionError, TimeoutError:
            raise FewparseError(f"{self.text!r} takes too long on this tree") from None


def _translated(token: str, macros: set[str]) -> str:
    """In Tregex, `@NP` is an NP with any function tags."""
    if token[0] == "@" and token[1:] and token[1:].split("|")[0] not in macros:
        categories = "|".join(re.escape(name).replace("/", r"\/") for name in token[1:].split("|"))
        return f"/^(?:{categories})(?:$|[-=;#])/"
    # NLTK would take a bare # for the start of a comment.
    return f'"{token}"' if token[0] == "#" else _TREGEX.get(token, token)


def _with_named_nodes(tokens: list[str]) -> str:
    """NLTK fails on `NP=name`, but can give a name to a macro."""
    definitions, parts = list[str](), list[str]()
    for token in tokens:
        if re.fullmatch(r"=\w+", token) and parts and re.search(r"[^\s(:<>$%.,]$", parts[-1]):
            first = len(parts) - 1
            while first >= 2 and parts[first - 1] == "|":
                first -= 2
            macro = f"named-{len(definitions)}"
            definitions.append(f"@ {macro} {''.join(parts[first:])}; ")
            parts[first:] = [f"@{macro}"]
        parts.append(token)
    return "".join([*definitions, *parts])


def _required(tokens: list[str]) -> list[str]:
    """Only the first node is sure to be there if the pattern has alternatives, and none past a `!`."""
    tokens = [token for token in tokens if not token.isspace()]
    if {";", "@"} & set(tokens) or tokens[1:2] == ["|"] or (tokens[1:2] and tokens[1][0] == "="):
        return []
    sure = tokens[:1] if "|" in tokens else takewhile("!".__ne__, tokens)
    return [found[found.lastindex or 0] for found in map(_PLAIN.fullmatch, sure) if found]
