"""The library's messages in the page's words. They name flags and commands, which here are fields and screens."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import PurePath
from typing import NamedTuple

from phenotax.apps.web.fields import Field, fields_of
from phenotax.apps.web.uploads import FILES, ROLES
from phenotax.options import KINDS_OF_VALUES

SCREENS = {
    "train": "Train a model",
    "screen": "Screen many labels",
    "predict": "Get calls",
    "validate": "Validate",
    "adapt": "Adapt",
}
# The place of problems that are no one field's or file's.
FILE_LIST = "files"
_NAMED = re.compile(
    r"""
    (?<![\w=])(?:'[^']*'|"[^"]*"|“[^”]*”)(?!\w)      # Quoted text is the user's, and stays as it is.
    | `phenotax\ (?P<verb>[a-z]+)[^`]*`              # A command
    | (?P<keyword>\ \([a-z_]+=[\w.]+\))              # A flag as Python spells it
    | (?P<passing>\b(?:[Pp]ass|[Aa]dd)\ )?(?<![\w-])--(?P<flag>[a-z][a-z-]*[a-z])
      (?:\ (?:COLUMN|FILE|NAME=FILE|NAME|N)\b(?!=) | \ (?P<value>\w[\w-]*(?:=[\w-]*)?|'[^']*'))?
    """,
    re.VERBOSE,
)


class Part(NamedTuple):
    """A run of text. With a `field`, a `screen` or both, it is a link to that."""

    text: str
    field: str = ""
    screen: str = ""


def reworded(message: str, fields: Mapping[str, Field], columns: Collection[str] = ()) -> list[Part]:
    """A message in parts. A flag that is no field or role, such as another program's, stays as it is."""
    message, parts, end = without_folder(message), [], 0
    for found in _NAMED.finditer(message):
        if (replacement := list(_replacement(found, fields, columns))) or found["keyword"]:
            parts += [Part(message[end : found.start()]), *replacement]
            end = found.end()
    return [part for part in (*parts, Part(message[end:])) if part.text]


def _replacement(
    found: re.Match[str], fields: Mapping[str, Field], columns: Collection[str]
) -> Iterator[Part]:
    if found["verb"] in SCREENS:
        yield Part(SCREENS[found["verb"]], screen=found["verb"])
    name, value = (found["flag"] or "").replace("-", "_"), found["value"] or ""
    screen = ""
    if name == "relabel" and "=" in value:  # Here classes are chosen, and no rule is typed.
        value = ""
    if name == "label" and "," in value:  # The page has a field of its own for the later headings.
        name, value = "other_headings", ""
    if name not in fields and name not in ROLES:
        # What is said of calls can advise on how their model was made.
        if not (screen := next((verb for verb in ("adapt", "train") if name in fields_of(verb)), "")):
            return
        fields = fields_of(screen)
    if found["passing"]:
        verb = "set " if name in fields else "add "
        yield Part(verb.capitalize() if found["passing"].istitle() else verb)
    title = fields[name].title if name in fields else f"a file marked “{ROLES[name]}”"
    choices = ("none", *columns, *KINDS_OF_VALUES, *(fields[name].option.choices if name in fields else ()))
    # The next word may be the flag's value, or only the rest of the sentence.
    is_value = value in choices or value.startswith("'") or value.isdecimal() or "=" in value
    yield Part(f"{title}: {value}" if is_value else title, name if name in fields else FILE_LIST, screen)
    if value and not is_value:
        yield Part(f" {value}")


def place_of(
    message: str, file: str | None, fields: Mapping[str, Field], filled: Collection[str], files: Iterable[str]
) -> str:
    """Where an error belongs: at a filled field that it names, at its `file`, or at any field that it names."""
    named = [part.field for part in reworded(message, fields) if part.field in fields]
    # A file within a folder or an archive is shown at that.
    path = PurePath(file or "")
    holders = [
        f"{FILES}/{name}" for name in sorted(files, key=len)[::-1] if path.is_relative_to(f"{FILES}/{name}")
    ]
    return next(iter([*(name for name in named if name in filled), *holders, *named]), FILE_LIST)


def without_folder(text: str) -> str:
    """Text with the files named as the user knows them. In a command, none may then pass for a flag."""
    return re.sub(rf"{FILES}[/\\](?=([-~])?)", lambda found: "./" if found[1] else "", text)
