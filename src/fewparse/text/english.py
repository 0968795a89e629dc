"""Recognising English, which has an encoder and a tokenisation of its own."""

from collections.abc import Iterable

# Frequent in English, and not words of its neighbours (unlike `a`, `in`, `is`, `was` or `to`).
_FUNCTION_WORDS = frozenset(
    [
        "the",
        "and",
        "that",
        "with",
        "this",
        "from",
        "have",
        "has",
        "are",
        "were",
        "which",
        "they",
        "you",
        "it",
        "she",
        "his",
        "not",
        "would",
        "been",
        "their",
        "but",
        "its",
        "who",
        "what",
        "there",
    ]
)
_ENGLISH_SHARE = 0.06


def is_english(sentences: Iterable[Iterable[str]]) -> bool:
    """Whether English function words are about as frequent as they are in English."""
    words = [word.lower() for sentence in sentences for word in sentence if word[0].isalpha()]
    hits = [word for word in words if word in _FUNCTION_WORDS]
    return len(hits) >= _ENGLISH_SHARE * len(words) and "the" in hits
