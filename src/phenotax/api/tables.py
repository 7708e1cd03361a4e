"""The tables that a verb was given, by name, and the kind of values that the user says each holds."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from phenotax.errors import InputError, some
from phenotax.options import WHOLES, Values, checked_kind

# More kinds of data than this would leave too few samples to weigh them by.
MAX_TABLES = 8
LONGEST_NAME = 40


def named_tables(table: Any, also: Any) -> dict[str, Any]:
    """Each table's source, from a verb's `table` and `also`. The first one's name is '' unless a mapping gives it."""
    tables: dict[str, Any] = (
        {} if _is_nothing(table) else _checked(table) if isinstance(table, Mapping) else {"": table}
    )
    if isinstance(also, Mapping):
        others = _checked(also)
    else:
        files: dict[str, list[str]] = {}
        for entry in also if isinstance(also, list | tuple) else () if also is None else [also]:
            name, file = _name_and_file(entry)
            files.setdefault(name, []).append(file)
        others = _checked(files)
    if twice := [name for name in others if name in tables]:
        raise InputError(f"Two tables are called {some(twice)}. Give each kind of data a name of its own.")
    if not (tables := tables | others):
        raise InputError("No table was given.")
    if len(tables) > MAX_TABLES:
        raise InputError(f"A model takes at most {MAX_TABLES} tables, not {len(tables)}. Leave some out.")
    return tables


def _is_nothing(table: Any) -> bool:
    return table is None or (isinstance(table, list | tuple) and not table)


def _name_and_file(entry: Any) -> tuple[str, str]:
    name, sign, file = (
        (part.strip() for part in entry.partition("=")) if isinstance(entry, str) else ("", "", "")
    )
    if not (name and sign and file):
        shown = entry if isinstance(entry, str | os.PathLike) and "=" not in str(entry) else "FILE"
        raise InputError(
            f"--also takes a name and a file, as in --also metabolites={shown}. In Python, give a mapping of names to"
            " tables."
        )
    return name, str(Path(file).expanduser())  # A shell leaves ~ alone after the sign.


def _checked(tables: Mapping[Any, Any]) -> dict[str, Any]:
    for name in tables:
        if not (isinstance(name, str) and 0 < len(name) <= LONGEST_NAME and name.isprintable()) or set(
            name
        ) & set("=,;"):
            raise InputError(
                f"{some([name])} can't name a table. Use a word such as metabolites, of up to {LONGEST_NAME} characters"
                " and with no comma, semicolon or equals sign."
            )
    return dict(tables)


def stated_kinds(given: Collection[str] | None, names: Collection[str]) -> dict[str, Values]:
    """What --values says of these tables. A kind with no name is the first one's."""
    kinds: dict[str, Values] = {}
    for entry in given or ():
        name, _, kind = (part.strip() for part in entry.rpartition("="))
        if name and name not in names:
            raise InputError(f"--values {entry} names no table. The tables are {some(names, MAX_TABLES)}.")
        kinds[name or next(iter(names))] = checked_kind(kind)
    return kinds


def stated_whole(given: Collection[str] | None) -> int | None:
    """What each sample's shares are out of, if --values says."""
    units = {entry.rpartition("=")[2].strip().lower() for entry in given or ()} & WHOLES.keys()
    if len(units) > 1:
        raise InputError("--values has both percent and fraction. Give one.")
    return next(map(WHOLES.get, units), None)


def files_of(tables: Mapping[str, Any]) -> list[Any]:
    """The paths among these sources."""
    sources = (
        one for given in tables.values() for one in (given if isinstance(given, list | tuple) else [given])
    )
    return [source for source in sources if isinstance(source, str | os.PathLike)]
