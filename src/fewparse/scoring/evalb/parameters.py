"""evalb's parameter files."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from fewparse._support.errors import InputError
from fewparse._support.files import WHITESPACE, PathLike, read_lines, source_name, split_tokens

_NUMBERS = {
    "DEBUG": "debug",
    "MAX_ERROR": "max_errors",
    "CUTOFF_LEN": "cutoff",
    "LABELED": "labeled",
}


@dataclass
class Parameters:
    """evalb's settings, with its defaults."""

    debug: int = 0
    max_errors: int = 10
    cutoff: int = 40
    labeled: int = 1
    deleted: set[str] = field(default_factory=set)
    deleted_for_length: set[str] = field(default_factory=set)
    quote_tags: set[str] = field(default_factory=set)
    equal_labels: list[tuple[str, str]] = field(default_factory=list)
    equal_words: list[tuple[str, str]] = field(default_factory=list)

    def read(self, path: PathLike, warn: Callable[[str], None], encoding: str = "utf-8") -> None:
        """Apply a parameter file. As in evalb, a line that means nothing only gives a warning."""
        sets = {
            "DELETE_LABEL": self.deleted,
            "DELETE_LABEL_FOR_LENGTH": self.deleted_for_length,
            "QUOTE_LABEL": self.quote_tags,
        }
        pairs = {"EQ_LABEL": self.equal_labels, "EQ_WORD": self.equal_words}
        for number, raw in enumerate(read_lines(path, encoding), 1):
            line = raw.strip(WHITESPACE)
            if not line or line.startswith("#"):
                continue
            key, *values = split_tokens(line)
            place = f"{source_name(path)}:{number}"
            if key in _NUMBERS:
                digits = re.match(r"[+-]?[0-9]{1,9}(?![0-9])", values[0] if values else "")
                if digits is None:
                    raise InputError(source_name(path), number, f"{key} needs a whole number")
                setattr(self, _NUMBERS[key], int(digits[0]))
            elif key in sets and len(values) == 1:
                sets[key].add(values[0])
            elif key in sets:
                warn(f"{place}: {key} requires one value and no remark; the line has no effect")
            elif key in pairs and len(values) == 2:
                pairs[key].append((values[0], values[1]))
            elif key in pairs:
                warn(f"{place}: {key} requires two values")
            else:
                warn(f"{place}: Unknown keyword ({line}) in parameter file")
