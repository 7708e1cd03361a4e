"""Writing a file whole or not at all."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from phenotax.errors import InputError

StrPath = str | os.PathLike[str]


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Give a draft path to write to, which replaces `path` only if the block finishes."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{target} is a folder. Give the name of a file to write.")
    if target.exists() and not target.is_file():  # A pipe or /dev/stdout must not be replaced.
        yield target
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".phenotax-") as folder:
        draft = Path(folder, target.name)
        yield draft
        draft.replace(target)


def distinct_names(paths: Sequence[StrPath]) -> list[str]:
    """Files by name, with as few of their folders as it takes to tell them apart."""
    parts = [Path(path).absolute().parts for path in paths]
    kept = next(n for n in count(1) if len({path[-n:] for path in parts}) == len(set(parts)))
    return ["/".join(path[-kept:]) for path in parts]


def refuse_overwrite(out: StrPath | None, *inputs: object) -> None:
    """Stop before an output file takes the place of an input, or if it can't be replaced.

    Inputs may be lists, or not files at all.
    """
    if out is None or not Path(out).is_file():
        return
    sources = [one for given in inputs for one in (given if isinstance(given, list | tuple) else [given])]
    paths = (Path(source) for source in sources if isinstance(source, str | os.PathLike))
    if any(path.exists() and path.samefile(out) for path in paths):
        raise InputError(f"--out {out} is one of the inputs, which would be lost. Choose another name.")
    refuse_if_open(Path(out))


def refuse_if_open(path: Path) -> None:
    """Windows can't replace a file that a program has open. Giving it its own name shows that, and changes nothing."""
    try:
        path.replace(path)
    except PermissionError:
        raise InputError(
            f"{path} can't be replaced, most likely because it is open in a program such as Excel. Close it, or"
            " choose another --out."
        ) from None
