"""What a treebank's labels and leaves mean."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

from fewparse._support.errors import FewparseError
from fewparse._support.files import split_tokens
from fewparse.trees.symbols import EMPTY_ELEMENT, ROUND, escape, unescape

INDEX = re.compile(r"(?<=.)([-=])(\d{1,9})(?=$|[-=;#])")
_CACHED_LABELS = 1 << 14
_PATTERNS = ("empty", "note_words", "nested", "word", "lemma", "position", "features", "ruled_out")
_WITH_GROUP = ("word", "lemma", "position")
# A word that would be read as an empty element under its own tag is safe under this one.
_LITERAL_TAG = "SYM"


class Leaf(NamedTuple):
    """A word, an empty element or a note, and how its file spells it. A bare leaf has no tag."""

    word: str
    tag: str
    is_word: bool
    kind: Literal["word", "empty", "note"]
    written: str
    written_tag: str
    lemma: str | None = None
    position: int | None = None
    """Its place in the sentence, in a file whose phrases may have gaps."""

    def set_aside(self, kind: Literal["empty", "note"]) -> Leaf:
        return self._replace(is_word=False, kind=kind)


class Label(NamedTuple):
    """The parts of a label such as `NP-SBJ=1-2`, whose `gap` is 1 and `coindex` 2."""

    category: str
    functions: tuple[str, ...] = ()
    coindex: int | None = None
    gap: int | None = None


@dataclass(frozen=True, repr=False)
class Dialect:
    """The keys of a dialect file, which docs/trees.md explains."""

    name: str
    description: str = ""
    notes: tuple[str, ...] = ()
    note_words: str = ""
    empty: str = ""
    function_marks: str = "-;"
    indexed_tags: bool = False
    features: str = ""
    nested: str = ""
    backslash_escapes: bool = False
    wordless_nodes: bool = False
    spaces_in_leaves: bool = False
    word: str = ""
    lemma: str = ""
    lemma_separator: str = ""
    with_lemma: str = ""
    position: str = ""
    split_marks: str = ""
    spellings: tuple[tuple[str, str], ...] = ()
    punctuation: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    ruled_out: str = ""
    untagged: bool = False

    @classmethod
    def from_table(cls, table: dict[str, Any], base: Dialect | None = None) -> Dialect:
        """A checked dialect, which takes from `base` all that the table leaves out."""
        defaults = {field.name: getattr(base or cls(""), field.name) for field in fields(cls)}
        values = dict(defaults)
        for key, value in table.items():
            if key not in defaults:
                raise FewparseError(f"unknown key {key!r}; choose from {', '.join(defaults)}")
            values[key] = _checked(key, value, type(defaults[key]))
        return _interned(**values)

    def to_table(self) -> dict[str, Any]:
        """The values that are not the defaults, as JSON or TOML holds them."""
        return {
            field.name: dict(value) if field.name == "spellings" else value
            for field in fields(self)
            if (value := getattr(self, field.name)) != field.default
        }

    def __reduce__(self) -> tuple[Callable[..., Dialect], tuple[dict[str, Any]]]:
        """Leaves the caches behind."""
        return Dialect.from_table, (self.to_table(),)

    def __repr__(self) -> str:
        return f"<Dialect {self.name}>"

    @cached_property
    def is_note(self) -> Callable[[str], object]:
        """Whether nothing below a node with this label is a word."""
        return re.compile("|".join(map(fnmatch.translate, self.notes)) or "(?!)").match

    def is_empty(self, label: str, word: str) -> bool:
        """Whether `word` is an empty element when it stands directly under `label`."""
        return label == EMPTY_ELEMENT or bool(re.fullmatch(self.empty, f"{label} {word}"))

    @cached_property
    def label(self) -> Callable[[str], Label]:
        """Splits a phrase's label. A function tag keeps its mark unless that is the first kind."""
        marks = re.escape(self.function_marks + "=")
        find_parts = re.compile(f"^.[^{marks}]*|[{marks}][^{marks}]*").findall

        def split(written: str) -> Label:
            label = self._without_features(written)
            if label[:1] in ("", "-"):
                return Label(label)
            category, *parts = find_parts(INDEX.sub("", label))
            indices = {mark: int(number) for mark, number in INDEX.findall(label)}
            functions = (part.removeprefix(self.function_marks[:1]) for part in parts if part[1:])
            return Label(category, tuple(functions), indices.get("-"), indices.get("="))

        return lru_cache(_CACHED_LABELS)(split)

    @cached_property
    def category(self) -> Callable[[str], str]:
        """A label without its function tags and indices."""
        return lru_cache(_CACHED_LABELS)(lambda label: self.label(label).category)

    def write_label(self, label: Label) -> str:
        """The inverse of `label`."""
        marks = self.function_marks + "="
        parts = [tag if tag[0] in marks[1:] else marks[0] + tag for tag in label.functions]
        indices = [f"{m}{n}" for m, n in (("=", label.gap), ("-", label.coindex)) if n is not None]
        return "".join([label.category, *parts, *indices])

    def leaf(self, written_tag: str, written: str, brackets: str = ROUND) -> Leaf:
        """Interpret a leaf of a file."""
        tag, word = self._without_features(written_tag), _group(self.word, written) or written
        position = _group(self.position, written)
        plain = Leaf(word, tag, True, "word", written, written_tag, None, _number(position))
        if self.is_note(tag) or not written or (not tag and re.fullmatch(self.note_words, word)):
            return plain.set_aside("note")
        if tag and self.is_empty(tag, word):
            return plain.set_aside("empty")
        lemma = _group(self.lemma, f"{written_tag} {written}")
        if self.lemma_separator:
            word, lemma = _cut_in_the_middle(word, self.lemma_separator)
        if any(map(str.isalpha, word)):
            word = word.strip(self.split_marks)
        return plain._replace(
            word=self._plain(word, brackets),
            tag=INDEX.sub("", tag) if self.indexed_tags else tag,
            lemma=lemma and self._plain(lemma, brackets),
        )

    def write_leaf(self, word: str, tag: str, lemma: str | None = None) -> Leaf:
        """The leaf that spells a word, and its lemma if this dialect has a place for that."""
        written, written_tag = escape(word), escape(tag)
        if self.lemma_separator and lemma:
            mark = self.lemma_separator
            inside = {meant: spelled for spelled, meant in self.spellings}.get(mark, mark)
            written = escape(mark.join(part.replace(mark, inside) for part in (word, lemma)))
        elif self.with_lemma and lemma:
            both = self.with_lemma.format(tag=written_tag, word=written, lemma=escape(lemma))
            written_tag, _, written = both.partition(" ")
        if word[0] in "*0" and tag != EMPTY_ELEMENT and self.is_empty(tag, written):
            written_tag = _LITERAL_TAG
        return Leaf(word, tag, True, "word", written, written_tag, lemma)

    def _without_features(self, label: str) -> str:
        return re.sub(self.features, "", label) if self.features else label

    def _plain(self, word: str, brackets: str) -> str:
        for spelled, meant in self.spellings:
            word = word.replace(spelled, meant)
        # A token has no ASCII space in it.
        return "\u00a0".join(split_tokens(unescape(unescape(word, brackets))))


_interned = lru_cache(256)(Dialect)


def _checked(key: str, value: Any, kind: Any) -> Any:
    if key == "spellings":
        if not (isinstance(value, dict) and all(type(v) is str and v for v in value.values())):
            raise FewparseError('spellings is a table, such as {"<dash/>" = "-"}')
        return tuple(value.items())
    if kind is tuple:
        if not (isinstance(value, list | tuple) and all(type(item) is str for item in value)):
            raise FewparseError(f'{key} is a list of strings, such as ["A", "B"]')
        return tuple(value)
    if not isinstance(value, kind):
        raise FewparseError(f"{key} is {'true or false' if kind is bool else 'a string'}")
    try:
        groups = re.compile(value).groups if key in _PATTERNS else 0
    except re.error as error:
        raise FewparseError(f"{key} is not a regular expression: {error}") from None
    if key in _WITH_GROUP and value and not groups:
        raise FewparseError(f"{key} needs a group in round brackets, around the {key} itself")
    if key == "with_lemma" and set(re.sub(r"\{(tag|word|lemma)\}", "", value)) & set("{}"):
        raise FewparseError("with_lemma can name only {tag}, {word} and {lemma}")
    return value


def _group(pattern: str, text: str) -> str | None:
    found = re.search(pattern, text, re.DOTALL) if pattern else None
    return ((found[1] or "").strip() or None) if found else None


def _number(digits: str | None) -> int | None:
    return int(digits) if digits and digits.isdecimal() and len(digits) < 10 else None


def _cut_in_the_middle(leaf: str, separator: str) -> tuple[str, str | None]:
    """A word and its lemma mostly have equally many hyphens."""
    cuts = [cut for cut in range(1, len(leaf) - len(separator)) if leaf.startswith(separator, cut)]
    if not cuts:
        return leaf, None
    middle = cuts[(len(cuts) - 1) // 2]
    return leaf[:middle], leaf[middle + len(separator) :]
