"""How a result came about, in a form that is safe to share: no folders and no samples."""

import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from phenotax.files import distinct_names
from phenotax.options import described, flag
from phenotax.version import __version__

LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "jax", "optax")
# These change how a result is made or what is written, never its scores.
INCIDENTAL = ("jobs", "scheduler", "report", "keep_support_vectors")
MOST_NAMED = 20


def versions() -> tuple[tuple[str, str], ...]:
    """The releases of phenotax and of the libraries that fit models."""
    found = [("phenotax", __version__)]
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):  # An Intel Mac has no JAX.
            found.append((name, metadata.version(name)))
    return tuple(found)


class Origin(NamedTuple):
    """The command that repeats a run, and the folders that its inputs were in."""

    command: str
    folders: tuple[str, ...]

    @classmethod
    def of(
        cls,
        verb: str,
        tables: Mapping[str, Any],
        sheet: Any,
        label: Any,
        options: Mapping[str, Any],
        group: type,
        model: Any = None,
    ) -> "Origin":
        (_, table), *others = tables.items()
        also = [f"{n}={file}" for n, given in others for file in _files(given, n)]
        options = {**options, "also": also or None}
        files = (options[name] for name, option in described(group).items() if option.kind is Path)
        start = [verb] if model is None else [verb, _file(model, "model")]
        return cls(
            _command(start, table, sheet, label, options, group), _folders(*tables.values(), sheet, *files)
        )


def _command(
    start: list[str], table: Any, sheet: Any, label: Any, options: Mapping[str, Any], group: type
) -> str:
    """The command line that gives the same result, with files by name alone."""
    tables = _files(table, "table")
    words = ["phenotax", *start, *(tables if len(tables) <= MOST_NAMED else ["TABLE..."])]
    words += [] if sheet is None else ["--metadata", *_files(sheet, "metadata")]
    words += _given("label", label)
    for name, option in described(group).items():
        value = options[name]
        if value is None or name in INCIDENTAL:
            continue
        if option.kind is Path:
            words += [flag(name), _file(value, name)]
        elif value == option.default and name != "model":  # The default model may change between releases.
            continue
        elif option.kind is bool:
            words.append(flag(name if value else f"no_{name}"))
        else:
            words += [word for one in (value if option.many else [value]) for word in _given(name, one)]
    return shlex.join(words)


def _given(name: str, value: Any) -> list[str]:
    """An option with its value, which is joined to it if it could be taken for another option."""
    return [f"{flag(name)}={value}"] if str(value).startswith("-") else [flag(name), str(value)]


def _files(given: Any, role: str) -> list[str]:
    sources = given if isinstance(given, list | tuple) else [given]
    if all(isinstance(source, str | os.PathLike) for source in sources):
        return distinct_names(sources)
    return [_file(source, role) for source in sources]


def _file(source: Any, role: str) -> str:
    return Path(source).absolute().name if isinstance(source, str | os.PathLike) else role.upper()


def _folders(*inputs: Any) -> tuple[str, ...]:
    """The folders of the inputs that are paths, as messages spell them, longest first."""
    sources = (one for given in inputs for one in (given if isinstance(given, list | tuple) else [given]))
    parents = {Path(source).parent for source in sources if isinstance(source, str | os.PathLike)}
    return tuple(sorted((f"{parent}{os.sep}" for parent in parents if parent.name), key=len, reverse=True))


def without_folders(text: str, folders: Sequence[str]) -> str:
    """A message with its files by name alone."""
    for folder in folders:
        text = text.replace(folder, "")
    return text
