"""How a result came about: the command that repeats it, and the versions that made it."""

import os
import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from phenotax.files import distinct_names
from phenotax.options import described, flag
from phenotax.version import __version__

LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "jax", "optax")
# These change how a result is made or what is written, never its scores.
INCIDENTAL = ("jobs", "scheduler", "report", "keep_support_vectors")
MAX_NAMED = 20


@cache
def versions() -> tuple[tuple[str, str], ...]:
    """The releases of phenotax and of the libraries that fit models."""
    found = [("phenotax", __version__)]
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):  # An Intel Mac has no JAX.
            found.append((name, metadata.version(name)))
    return tuple(found)


@dataclass(frozen=True)
class Command:
    """A command line. An option's value may be a list, or for --also a mapping of names to lists."""

    verb: str
    files: list[str]
    options: Mapping[str, Any]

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
    ) -> "Command":
        """The one that gives the same result as a call of a verb. Files go by name alone, since folders name people."""
        (_, table), *others = tables.items()
        files = _names(table, "table")
        given = {"metadata": None if sheet is None else _names(sheet, "metadata"), "label": label}
        for name, option in described(group).items():
            value = options[name]
            if name == "also":
                given[name] = {own: _names(source, own) for own, source in others}
            elif option.kind is Path and value is not None:
                given[name] = _names(value, name)
            # The default model may change between releases.
            elif name not in INCIDENTAL and (value != option.default or name == "model"):
                given[name] = value
        files = files if len(files) <= MAX_NAMED else ["TABLE..."]
        return cls(verb, files if model is None else _names(model, "model") + files, given)

    def with_conditions(self, change: Callable[[str], str]) -> "Command":
        """The same, after a change to each condition of --where."""
        if not (conditions := self.options.get("where")):
            return self
        return replace(self, options={**self.options, "where": list(map(change, conditions))})

    def __str__(self) -> str:
        words = ["phenotax", self.verb, *self.files]
        for name, value in self.options.items():
            if isinstance(value, bool):
                words.append(flag(name if value else f"no_{name}"))
                continue
            if isinstance(value, Mapping):
                value = [f"{table}={path}" for table, paths in value.items() for path in paths]
            for text in map(
                str, value if isinstance(value, list | tuple) else [] if value is None else [value]
            ):
                # A value that could be taken for an option is joined to its own.
                words += [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]
        return shlex.join(words)


def _names(given: Any, role: str) -> list[str]:
    """Files by name, and each object by a placeholder."""
    sources = given if isinstance(given, list | tuple) else [given]
    if all(isinstance(source, str | os.PathLike) for source in sources):
        return distinct_names(sources)
    return [
        Path(one).absolute().name if isinstance(one, str | os.PathLike) else role.upper() for one in sources
    ]
