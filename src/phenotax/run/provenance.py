"""How a result came about, in a form that is safe to share: no folders and no samples."""

import os
import shlex
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from phenotax.options import described, flag
from phenotax.version import __version__

LIBRARIES = ("numpy", "scipy", "pandas", "lightgbm", "scikit-learn", "jax", "optax")
# These change how a result is made or what is written, never its scores.
INCIDENTAL = ("jobs", "scheduler", "report", "keep_support_vectors")


def versions() -> tuple[tuple[str, str], ...]:
    """The releases of phenotax and of the libraries that fit models."""
    return (("phenotax", __version__), *((name, metadata.version(name)) for name in LIBRARIES))


def command(verb: str, table: Any, sheet: Any, label: Any, options: Mapping[str, Any], group: type) -> str:
    """The command line that gives the same result, with files by name alone."""
    tables = table if isinstance(table, list | tuple) else [table]
    words = ["phenotax", verb, *([_file(t, "table") for t in tables] if len(tables) <= 5 else ["TABLE..."])]
    words += [] if sheet is None else ["--metadata", _file(sheet, "metadata")]
    words += ["--label", str(label)]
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
            words += [word for one in (value if option.many else [value]) for word in (flag(name), str(one))]
    return shlex.join(words)


def _file(source: Any, role: str) -> str:
    return Path(source).absolute().name if isinstance(source, str | os.PathLike) else role.upper()
