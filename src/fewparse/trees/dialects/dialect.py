"""What a treebank's labels and leaves mean."""

import fnmatch
import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache, partial
from typing import Any, Literal, NamedTuple

from fewparse._support.errors import FewparseError
from fewparse._support.files import split_tokens
from fewparse._support.memo import Memo
from fewparse.trees.symbols import EMPTY_ELEMENT, ROUND, escape, unescape

INDEX = re.compile(r"(?<=.)([-=])(\d{1,9})(?=$|[-=;#])")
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


# Skips the named tuple's Python-level constructor.
_make_leaf = partial(tuple.__new__, Leaf)


class Label(NamedTuple):
    """The parts of a label such as `NP-SBJ=1-2`, whose `gap` is 1 and `coindex` 2."""

    category: str
    functions: tuple[str, ...] = ()
    coindex: int | None = None
    gap: int | None = None


@dataclass(frozen=True, repr=False)
class Dialect:
    """The keys of a dialect file, which docs/dialects.md explains."""

    name: str
    description: str = ""
    notes: tuple[str, ...] = ()
    headers: tuple[str, ...] = ()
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
            if key == "more_notes":
                continue
            if key not in defaults:
                raise FewparseError(f"unknown key {key!r}; choose from {', '.join(defaults)}")
            values[key] = _checked(key, value, type(defaults[key]))
        values["notes"] += _checked("more_notes", table.get("more_notes", []), tuple)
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

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"<Dialect {self.name}>"

    @cached_property
    def is_note(self) -> Callable[[str], bool]:
        """Whether nothing below a node with this label is a word."""
        notes = re.compile("|".join(map(fnmatch.translate, self.notes)) or "(?!)")
        return Memo[str, bool](lambda label: bool(notes.match(label))).__getitem__

    def is_empty(self, label: str, word: str) -> bool:
        """Whether `word` is an empty element when it stands directly under `label`."""
        return label == EMPTY_ELEMENT or _matches(self.empty, label, word)

    def is_note_word(self, label: str, word: str) -> bool:
        """Whether `word` is a note when it stands directly under `label`."""
        return _matches(self.note_words, label, word)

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

        return Memo(split).__getitem__

    @cached_property
    def category(self) -> Callable[[str], str]:
        """A label without its function tags and indices."""
        return Memo[str, str](lambda label: self.label(label).category).__getitem__

    def write_label(self, label: Label) -> str:
        """The inverse of `label`."""
        marks = self.function_marks + "="
        parts = [tag if tag[0] in marks[1:] else marks[0] + tag for tag in label.functions]
        indices = [f"{m}{n}" for m, n in (("=", label.gap), ("-", label.coindex)) if n is not None]
        return "".join([label.category, *parts, *indices])

    def leaf(self, written_tag: str, written: str, brackets: str = ROUND) -> Leaf:
        """Interpret a leaf of a file."""
        tag = self._without_features(written_tag)
        word = (self.word and _group(self.word, written)) or written
        position = _number(_group(self.position, written)) if self.position else None
        if self.is_note(tag) or not written or self.is_note_word(tag, word):
            return Leaf(word, tag, False, "note", written, written_tag, None, position)
        if tag and self.is_empty(tag, word):
            return Leaf(word, tag, False, "empty", written, written_tag, None, position)
        lemma = _group(self.lemma, f"{written_tag} {written}") if self.lemma else None
        if self.lemma_separator:
            word, lemma = _cut_in_the_middle(word, self.lemma_separator)
        if self._respells_letters or not word.isalpha():
            word = self._plain(word, brackets)
            if self.split_marks and any(map(str.isalpha, word)):
                word = word.strip(self.split_marks)
        if lemma and (self._respells_letters or not lemma.isalpha()):
            lemma = self._plain(lemma, brackets)
        if self.indexed_tags and tag[-1:].isdigit():
            tag = INDEX.sub("", tag)
        return _make_leaf((word, tag, True, "word", written, written_tag, lemma, position))

    def write_leaf(self, word: str, tag: str, lemma: str | None = None) -> Leaf:
        """The leaf that spells a word, and its lemma if this dialect has a place for that."""
        written, written_tag = escape(word), escape(tag)
        if self.lemma_separator:
            mark = self.lemma_separator
            inside = {meant: spelled for spelled, meant in self.spellings}.get(mark, mark)
            # A word without a lemma must not be cut at a mark of its own either.
            bare = word[0] + word[1:-1].replace(mark, inside) + word[1:][-1:]
            parts = [part.replace(mark, inside) for part in (word, lemma)] if lemma else [bare]
            written = escape(mark.join(parts))
        elif self.with_lemma and lemma:
            both = self.with_lemma.format(tag=written_tag, word=written, lemma=escape(lemma))
            written_tag, _, written = both.partition(" ")
        if word[0] in "*0" and tag != EMPTY_ELEMENT and self.is_empty(tag, written):
            written_tag = _LITERAL_TAG
        return Leaf(word, tag, True, "word", written, written_tag, lemma)

    def numbered(self, leaf: Leaf, position: int) -> Leaf:
        """A leaf at another `position`, which its spelling shows if this dialect has them."""
        written = leaf.written
        if self.position and leaf.position is None:
            written = f"{position}={written}"
        elif self.position and (old := _compiled(self.position).search(written)):
            written = f"{written[: old.start(1)]}{position}{written[old.end(1) :]}"
        return leaf._replace(written=written, position=position)

    @cached_property
    def _respells_letters(self) -> bool:
        return any(text.isalpha() for text in (*dict(self.spellings), *self.split_marks))

    def _without_features(self, label: str) -> str:
        return re.sub(self.features, "", label) if self.features else label

    def _plain(self, word: str, brackets: str) -> str:
        for spelled, meant in self.spellings:
            word = word.replace(spelled, meant)
        # A token has no ASCII space in it.
        return "\u00a0".join(split_tokens(unescape(unescape(word, brackets))))


_interned = lru_cache(256)(Dialect)
_compiled = Memo[str, re.Pattern[str]](lambda pattern: re.compile(pattern, re.DOTALL)).__getitem__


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
    groups = _checked_pattern(key, value).groups if key in _PATTERNS else 0
    if key == "function_marks" and not value:
        raise FewparseError('function_marks needs at least one mark, such as "-"')
    if key in _WITH_GROUP and value and not groups:
        raise FewparseError(f"{key} needs a group in round brackets, around the {key} itself")
    if key == "with_lemma" and set(re.sub(r"\{(tag|word|lemma)\}", "", value)) & set("{}"):
        raise FewparseError("with_lemma can name only {tag}, {word} and {lemma}")
    return value


def _checked_pattern(key: str, pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise FewparseError(f"{key} is not a regular expression: {error}") from None


def _matches(pattern: str, label: str, word: str) -> bool:
    return bool(pattern and _compiled(pattern).fullmatch(f"{label} {word}"))


def _group(pattern: str, text: str) -> str | None:
    found = _compiled(pattern).search(text)
    return ((found[1] or "").strip() or None) if found else None


def _number(digits: str | None) -> int | None:
    return int(digits) if digits and digits.isdecimal() and len(digits) < 10 else None


def _cut_in_the_middle(leaf: str, separator: str) -> tuple[str, str | None]:
    """A word and its lemma mostly have equally many hyphens."""
    word, _, lemma = leaf.partition(separator)
    if word and lemma and separator not in lemma:
        return word, lemma
    cuts = [cut for cut in range(1, len(leaf) - len(separator)) if leaf.startswith(separator, cut)]
    if not cuts:
        return leaf, None
    middle = cuts[(len(cuts) - 1) // 2]
    return leaf[:middle], leaf[middle + len(separator) :]
