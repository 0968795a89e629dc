"""What each edit does to a sentence. Nothing here is stored or served."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from fewparse._support.errors import FewparseError
from fewparse._support.files import is_token, split_tokens
from fewparse.annotation.drafts import Decided, Phrase, Sheet, Wordless
from fewparse.text.sentences import to_words
from fewparse.trees.dialects.dialect import Dialect, Leaf
from fewparse.trees.markup import Written
from fewparse.trees.symbols import MISSING_TAG, escape
from fewparse.trees.tree import cross, walk


def add(sheet: Sheet, start: int, end: int, label: str = "", above: int = -1) -> None:
    """Require a bracket. Among others over the same words, it goes over `above`, or else on top."""
    _check_words(sheet, start, end)
    chain = sheet.chain((start, end))
    below = _chosen(sheet.phrases, above) if above >= 0 else None
    if not chain or (label and chain[0].label):
        chain.insert(0, Phrase(start, end, ""))
        sheet.phrases.insert(above if below in chain else 0, chain[0])
    if label:
        _name(sheet, chain[0], label, whole=label != sheet.style.dialect.category(label))
    _require(sheet, chain[0], with_labels=bool(label))


def remove(sheet: Sheet, index: int) -> None:
    """Take a bracket away, and keep the parser from putting it back."""
    phrase = _chosen(sheet.phrases, index)
    parent = next((p for p in reversed(sheet.phrases[:index]) if p.contains(*phrase.words)), None)
    for insert in sheet.inserts:
        insert.parent = parent if insert.parent is phrase else insert.parent
    sheet.phrases.remove(phrase)
    _vacate(sheet, phrase.words)


def relabel(sheet: Sheet, index: int, label: str | None) -> None:
    """Require a bracket with this whole label, or else with its own."""
    phrase = _chosen(sheet.phrases, index)
    if label is not None:
        _name(sheet, phrase, label, whole=True)
    _require(sheet, phrase)
    phrase.decided = Decided.LABEL if phrase.label else Decided.BRACKET


def recategorize(sheet: Sheet, index: int, label: str) -> None:
    """Like `relabel`, but what `label` does not speak of stays."""
    phrase, dialect = _chosen(sheet.phrases, index), sheet.style.dialect
    whole = label != dialect.category(label)
    _name(sheet, phrase, merged_label(phrase.label, label, dialect), whole=whole)
    _require(sheet, phrase)


def merged_label(old: str, new: str, dialect: Dialect) -> str:
    """`new` with the indices of `old`, and if it is a bare category with its function tags too."""
    before, given = dialect.label(old), dialect.label(new)
    if new == given.category:
        return new + old.removeprefix(before.category)
    index, gap = given.coindex or before.coindex, given.gap or before.gap
    return dialect.write_label(given._replace(coindex=index, gap=gap))


def move(sheet: Sheet, index: int, start: int, end: int) -> None:
    """Move an edge of a bracket. Outwards it takes along those around it, inwards its unary chain."""
    _check_words(sheet, start, end)
    phrase = _chosen(sheet.phrases, index)
    if start <= phrase.start and phrase.end <= end:
        around = (p for p in sheet.phrases[: index + 1] if p.contains(*phrase.words))
        moving = {p: (min(p.start, start), max(p.end, end)) for p in around}
    else:
        moving = {p: (start, end) for p in sheet.phrases[index:] if p.words == phrase.words}
    left = {p: p.words for p, words in moving.items() if words != p.words}
    for moved in left:
        moved.start, moved.end = moving[moved]
    for moved, words in left.items():
        _require(sheet, moved)
        _vacate(sheet, words)


def _name(sheet: Sheet, phrase: Phrase, label: str, *, whole: bool) -> None:
    old, new = map(sheet.style.dialect.label, (phrase.label, label))
    phrase.label = label
    if not label:
        phrase.decided = Decided.BRACKET
    elif whole:
        phrase.decided = Decided.LABEL
    if (old.coindex, old.gap) != (new.coindex, new.gap):
        _own_empties(sheet)


def _require(sheet: Sheet, phrase: Phrase, *, with_labels: bool = True) -> None:
    """The latest decision wins over all that crosses it. A unary chain is decided as one."""
    sheet.phrases = [other for other in sheet.phrases if not cross(other.words, phrase.words)]
    sheet.forbidden.discard(phrase.words)
    for link in sheet.chain(phrase.words):
        is_named = with_labels and link.label
        link.decided = max(link.decided, Decided.CATEGORY if is_named else Decided.BRACKET)


def _vacate(sheet: Sheet, words: tuple[int, int]) -> None:
    if chain := sheet.chain(words):
        _require(sheet, chain[0])
    else:
        sheet.forbidden.add(words)


def _own_empties(sheet: Sheet) -> None:
    """From now on the parser leaves the empty elements alone, and so what they depend on."""
    sheet.owns_empties = True
    parents = {insert.parent for insert in sheet.inserts if not insert.is_note}
    for phrase in list(sheet.phrases):
        label = sheet.style.dialect.label(phrase.label)
        is_indexed = label.coindex is not None or label.gap is not None
        if is_indexed or phrase in parents:
            _require(sheet, phrase)
        if is_indexed:
            phrase.decided = Decided.LABEL


def insert(sheet: Sheet, position: int, parent: int, number: int, subtree: Written) -> None:
    """Add a subtree without words, as the sentence's insert `number`."""
    phrase = None if parent < 0 else _chosen(sheet.phrases, parent)
    if not (phrase or Phrase(0, len(sheet.leaves), "")).contains(position, position):
        raise FewparseError("that place is not in the phrase")
    sheet.inserts.insert(number, Wordless(position, phrase, subtree))
    _own_empties(sheet)


def rewrite(sheet: Sheet, number: int, subtree: Written | None) -> None:
    """Replace an insert, or remove it."""
    chosen = _chosen(sheet.inserts, number)
    if subtree is None:
        sheet.inserts.remove(chosen)
    else:
        chosen.subtree = subtree
    if not chosen.is_note:
        _own_empties(sheet)


def shift(sheet: Sheet, number: int, step: int) -> None:
    """Move an insert past the next word, bracket or insert."""
    chosen = _chosen(sheet.inserts, number)
    places: list[tuple[int, Phrase | None]] = [(0, None)]
    above: list[Phrase | None] = [None]
    spans = [(phrase.start, phrase.end, "") for phrase in sheet.phrases]
    for position, opened, closed in walk(len(sheet.leaves), spans):
        for index in opened:
            above.append(sheet.phrases[index])
            places.append((position, above[-1]))
        places += [(position + 1, parent) for parent in above[: -closed - 2 : -1]]
        del above[len(above) - closed :]
    place, other = (chosen.position, chosen.parent), number + step
    neighbour = sheet.inserts[other] if 0 <= other < len(sheet.inserts) else None
    if neighbour and (neighbour.position, neighbour.parent) == place:
        sheet.inserts[number], sheet.inserts[other] = neighbour, chosen
    elif 0 <= (found := places.index(place) + step) < len(places):
        chosen.position, chosen.parent = places[found]
    _own_empties(sheet)


def retag(sheet: Sheet, word: int, tag: str) -> None:
    """Without a tag, it is the parser's again."""
    _check_words(sheet, word, word + 1)
    dialect, leaf = sheet.style.dialect, sheet.leaves[word]
    if tag and (not is_token(tag) or set(tag) & set("()[]")):
        raise FewparseError(f"{tag!r}: a tag has no spaces or brackets")
    changed = with_tag(leaf, tag or MISSING_TAG, dialect)
    if not dialect.leaf(changed.written_tag, changed.written).is_word:
        raise FewparseError(f"tree files lose the words that are tagged {tag}; choose another tag")
    sheet.leaves[word] = changed
    sheet.tagged = sheet.tagged | {word} if tag else sheet.tagged - {word}


def with_tag(leaf: Leaf, tag: str, dialect: Dialect) -> Leaf:
    """Features and an index that the old tag had stay."""
    fresh = dialect.write_leaf(leaf.word, tag).written_tag
    has_more = leaf.tag and leaf.written_tag.startswith(leaf.tag)
    written = fresh + (leaf.written_tag.removeprefix(leaf.tag) if has_more else "")
    return leaf._replace(tag=tag, written_tag=written)


def set_lemma(sheet: Sheet, word: int, lemma: str) -> bool:
    """Returns whether the dialect's brackets have a place for it."""
    _check_words(sheet, word, word + 1)
    dialect, leaf = sheet.style.dialect, sheet.leaves[word]
    if lemma and not is_token(lemma):
        raise FewparseError(f"{lemma!r}: a lemma has no spaces")
    fresh = dialect.write_leaf(leaf.word, leaf.tag, lemma or None)
    candidates = [fresh]
    if leaf.lemma and lemma:
        # Where only the lemma is replaced, the marks of a split word and any features stay.
        for part in ("written_tag", "written"):
            before, found, after = getattr(leaf, part).rpartition(escape(leaf.lemma))
            changes = {part: before + escape(lemma) + after, "lemma": lemma}
            candidates[:0] = [leaf._replace(**changes)] if found else []
    for candidate in candidates:
        read = dialect.leaf(candidate.written_tag, candidate.written)
        if (read.word, read.tag, read.lemma) == (leaf.word, leaf.tag, lemma or None):
            sheet.leaves[word] = candidate
            return True
    if dialect.lemma_separator or dialect.with_lemma:
        raise FewparseError(f"{leaf.word} would not be read back with that lemma")
    sheet.leaves[word] = leaf._replace(lemma=lemma or None)
    return False


def respell(sheet: Sheet, start: int, end: int, text: str) -> None:
    """Cut the words `start:end` anew, at the spaces of `text`. That splits and joins tokens.

    An edge that falls inside a token moves out of it, so that every bracket stays.
    """
    _check_words(sheet, start, end)
    old, pieces = sheet.leaves, split_tokens(text)
    if "".join(pieces) != "".join(leaf.word for leaf in old[start:end]):
        raise FewparseError("only spaces can be added or taken away")
    words = [leaf.word for leaf in old]
    new = to_words([*words[:start], *pieces, *words[end:]], None).words
    before, after = (list(accumulate(map(len, ws), initial=0)) for ws in (words, new))
    # A token goes to the phrase that ends in it, and else to the one that starts in it.
    ends = [p.end for p in sheet.phrases if p.decided] or [p.end for p in sheet.phrases]
    claimed = {bisect_left(after, before[edge]) for edge in ends if before[edge] not in after}

    def moved(edge: int) -> int:
        later = bisect_left(after, before[edge])
        return later if later in claimed else bisect_right(after, before[edge]) - 1

    for phrase in sheet.phrases:
        token = bisect_right(after, before[phrase.start]) - 1
        words_left = moved(phrase.start), moved(phrase.end)
        phrase.start, phrase.end = words_left if len(set(words_left)) > 1 else (token, token + 1)
    for wordless in sheet.inserts:
        wordless.position = moved(wordless.position)
    required = {phrase.words for phrase in sheet.phrases}
    forbidden = {(moved(first), moved(last)) for first, last in sheet.forbidden}
    sheet.forbidden = {(first, last) for first, last in forbidden - required if first < last}
    sources = [bisect_right(before, offset) - 1 for offset in after[:-1]]
    sheet.tagged = {word for word, source in enumerate(sources) if source in sheet.tagged}
    sheet.leaves = [_respelled(old[s], w, sheet) for s, w in zip(sources, new, strict=True)]


def _respelled(leaf: Leaf, word: str, sheet: Sheet) -> Leaf:
    """A new token has the old one's tag, but no lemma."""
    return leaf if word == leaf.word else sheet.style.dialect.write_leaf(word, leaf.tag)


def _chosen[Node](nodes: Sequence[Node], index: int) -> Node:
    if not 0 <= index < len(nodes):
        raise FewparseError("there is no such bracket")
    return nodes[index]


def _check_words(sheet: Sheet, start: int, end: int) -> None:
    if not 0 <= start < end <= len(sheet.leaves):
        raise FewparseError(f"span {start}-{end} does not fit {len(sheet.leaves)} words")
