"""The errors that a user can mend."""

from collections.abc import Collection


class FewparseError(ValueError):
    """A mistake in the user's files or settings. The message names the cause."""


class InputError(FewparseError):
    """A mistake at a known place in a file."""

    def __init__(self, source: str, line: int, problem: str) -> None:
        super().__init__(source, line, problem)
        self.source, self.line, self.problem = source, line, problem

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: {self.problem}"


class MissingExtraError(FewparseError):
    """A feature whose libraries are not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(feature, extra)

    def __str__(self) -> str:
        feature, extra = self.args
        return f"{feature} needs more libraries: pip install 'fewparse[{extra}]'"


class AmbiguousNotationError(InputError):
    """A file of trees that can be read in two ways."""


def check_choice(option: str, value: str, choices: Collection[str]) -> None:
    """Raise unless `value` is one of the `choices`."""
    if value not in choices:
        raise FewparseError(f"unknown {option} {value!r}; choose from {', '.join(choices)}")
