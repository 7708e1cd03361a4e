"""How one kind of notice is worded, and how grave it is."""

import shlex
from collections.abc import Sized
from dataclasses import dataclass
from enum import IntEnum
from pathlib import PurePath
from string import Formatter
from typing import Any

from phenotax.errors import counted, some


class Gravity(IntEnum):
    """Anything above a note is a finding. From DOUBT on, a saved model remembers it."""

    NOTE = 0
    ADVICE = 1
    DOUBT = 2
    NO_SIGNAL = 3


@dataclass(frozen=True)
class Wording:
    """One kind of notice.

    Attributes:
        text: Its sentences, as a template for `Writer`.
        brief: A clause that stands for it in a verdict, a model's card or a table.
        option: The option that answers it, if one does.
    """

    text: str
    gravity: Gravity = Gravity.NOTE
    brief: str = ""
    option: str = ""


class Writer(Formatter):
    """Fills in a template. Beyond Python's own formats, it has these:

    - `{x:count sample}`: '1 sample' or '2 samples', from a number or a collection.
    - `{x:some}`, `{x:some 8}`: the first few names, quoted.
    - `{x:shell}`: a word of a command.
    - `{x:file}`: a file by its name alone, since folders name people.
    - `{x:ids}`, `{x:id}`: a colon and some sample IDs, or one ID. A shared file has neither.
    - `{x:reason}`: a full stop, and then an error's sentences, which may name samples and so are never shared.
    """

    def __init__(self, shared: bool) -> None:
        self.shared = shared

    def format_field(self, value: Any, format_spec: str) -> str:
        match format_spec.split(" ", 1):
            case ["count", noun]:
                return counted(len(value) if isinstance(value, Sized) else int(value), noun)
            case ["some", *shown]:
                return some(value, *map(int, shown))
            case ["shell"]:
                return shlex.quote(str(value))
            case ["file"]:
                return PurePath(value).name
            case ["ids"]:
                return "" if self.shared else f": {some(value)}"
            case ["reason"]:
                return "." if self.shared else f". {value}"
            case ["id"]:
                return "…" if self.shared else repr(value)
        return value.text(self.shared) if hasattr(value, "wording") else format(value, format_spec)
