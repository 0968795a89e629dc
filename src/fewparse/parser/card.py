"""The model card: what a model predicts, and all that it learned from."""

from collections.abc import Mapping
from typing import NotRequired, TypedDict

from pydantic import JsonValue

from fewparse._support.files import visible

PARENT = "an earlier model"
START = "start"
"""The recipe of the built-in models, and of all that `rebuild` makes."""


class Lineage(TypedDict):
    """What a teacher, or a model that is being adapted, learned from."""

    name: str
    labeled_trees: int
    pretraining: str | None
    complete: bool
    """False if predictions of unknown origin lie somewhere behind it."""
    treebanks: NotRequired[dict[str, int]]


class DataRecord(TypedDict):
    """The sizes and hashes of what a model learned from."""

    labeled_trees: int
    """Those of any teacher included."""
    training_trees: int
    dev_trees: int
    sentences: int
    sha256: dict[str, str]
    sentences_used: int


class RunRecord(TypedDict):
    """Where and for how long it learned."""

    seed: int
    device: str
    precision: str
    effort: str
    seconds: int


class Card(TypedDict):
    """As `fewparse info --json` prints it."""

    model: str
    recipe: str
    settings: dict[str, JsonValue]
    data: DataRecord
    teacher: Lineage | None
    run: RunRecord
    pretraining: str | None
    treebanks: NotRequired[dict[str, int]]
    """The outside treebanks behind a built-in model and all that come of it, with their sizes."""
    labels: list[str]
    tags: list[str]
    function_tags: NotRequired[list[str]]
    empty_elements: NotRequired[list[str]]
    stages: list[str]
    history: dict[str, list[dict[str, int | float]]]
    dev_f1: float | None


def lineage(name: str, card: Card) -> Lineage:
    """What a model passes on to one that learns from it."""
    return Lineage(
        name=name,
        labeled_trees=card["data"]["labeled_trees"],
        pretraining=card["pretraining"],
        complete=card["teacher"] is None or card["teacher"]["complete"],
        treebanks=card.get("treebanks", {}),
    )


def outside_treebanks(treebanks: Mapping[str, int]) -> str:
    """Such as "masc (9,780 trees), craft (12,000 trees)"."""
    return ", ".join(f"{name} ({count:,} trees)" for name, count in treebanks.items())


def summary(card: Card) -> str:
    """A card in a few lines."""
    data = card["data"]
    trees = f"{data['labeled_trees']:,} ({data['training_trees']:,} for training, {data['dev_trees']:,} dev)"
    rows = {
        "model": f"{card['model']}, {card['recipe']} recipe",
        "outside pretraining": card["pretraining"] or "none",
        "outside treebanks": outside_treebanks(card.get("treebanks", {})) or "none",
        "labelled trees used": trees,
        "plain sentences used": f"{data['sentences_used']:,} of {data['sentences']:,} given",
        "labels": " ".join(card["labels"]) or "none (plain brackets)",
        "tags": " ".join(card["tags"]) or "none",
        "function tags": " ".join(card.get("function_tags", [])),
        "empty elements": " ".join(card.get("empty_elements", [])),
        "training": "; ".join(card["stages"]),
        "run": ", ".join(f"{key} {value}" for key, value in card["run"].items()),
    }
    if teacher := card["teacher"]:
        known = f"which used {teacher['labeled_trees']:,} of those trees"
        unknown = "whose own trees and pretraining are unknown, and not counted above"
        rows["adapted from" if card["recipe"] in ("adapted", "started") else "teacher"] = (
            f"{teacher['name']}, {known if teacher['complete'] else unknown}"
        )
    if card["dev_f1"] is not None:
        rows["dev F1, unlabeled"] = f"{card['dev_f1']:.2f}"
    return "\n".join(visible(f"{name:<21} {value}") for name, value in rows.items() if value)
