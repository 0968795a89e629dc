"""How long jobs report on themselves. The library prints nothing; the command line subclasses this."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fewparse.trees.tree import Tree


class Progress:
    """Receives reports and ignores them."""

    def start(self, stage: str, total: int | None) -> None:
        """A stage of `total` steps begins, which ends the last one."""

    def advance(self, steps: int = 1) -> None:
        """Some steps of the current stage are done."""

    def note(self, message: str) -> None:
        """Something that the user should know."""

    def example(self, tree: Tree) -> None:
        """A sentence as the finished parser sees it."""
