"""How a result came about, in a form that is safe to share: no folders and no samples."""

import datetime
import os
import shlex
from dataclasses import fields
from importlib import metadata
from pathlib import Path
from typing import Any

from phenotax.options import flag
from phenotax.version import __version__

LIBRARIES = ("numpy", "scipy", "pandas", "lightgbm", "scikit-learn", "jax", "optax")
# These change where and how fast a result is made, never the result.
INCIDENTAL = ("jobs", "scheduler")
FILE_OPTIONS = ("metadata", "taxonomy", "splits")


def versions() -> dict[str, str]:
    """The releases of phenotax and of the libraries that fit models."""
    return {"phenotax": __version__} | {name: metadata.version(name) for name in LIBRARIES}


def command(verb: str, table: Any, named: dict[str, Any], groups: list[Any]) -> str:
    """The command line that gives the same result, with files by name alone."""
    for group in groups:
        changed = (
            f.name
            for f in fields(group)
            if f.name not in INCIDENTAL and not _is(getattr(group, f.name), f.default)
        )
        named = named | {name: getattr(group, name) for name in changed}
    tables = table if isinstance(table, list | tuple) else [table]
    words = [
        "phenotax",
        verb,
        *([_file(one, "table") for one in tables] if len(tables) <= 5 else ["TABLE..."]),
    ]
    for name, value in named.items():
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        else:
            for one in value if isinstance(value, list | tuple) else [value]:
                words += [flag(name), _file(one, name) if name in FILE_OPTIONS else str(one)]
    return shlex.join(words)


def model_card(metrics: dict[str, Any]) -> dict[str, Any]:
    """What a model file says of itself. Findings give only their codes, as their text can name samples."""
    kept = ("model", "settings", "samples", "subjects", "unit", "validation", "seed", "simulated", "versions")
    return {name: metrics[name] for name in kept} | {
        "trained": datetime.date.today().isoformat(),
        "scores": {name: metrics[name] for name in metrics["intervals"]},
        "intervals": metrics["intervals"],
        "findings": [finding["code"] for finding in metrics["findings"]],
    }


def _is(value: Any, default: Any) -> bool:
    return type(value) is type(default) and value == default


def _file(source: Any, role: str) -> str:
    return Path(source).absolute().name if isinstance(source, str | os.PathLike) else role.upper()
