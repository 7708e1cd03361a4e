"""Reading one file, many files or a folder."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

from phenotax.data.table import Table
from phenotax.errors import InputError, counted, some
from phenotax.io import limits, plain
from phenotax.io.audit import audit
from phenotax.io.layout import like_a_table
from phenotax.io.merge import merge
from phenotax.io.profilers.registry import recognised
from phenotax.io.request import Request
from phenotax.io.text.grid import Grid
from phenotax.io.text.opening import NotATable, open_file

_STRAY = re.compile(
    r"(?:readme|licen[cs]e|notes|manifest|md5sums?|checksums?|splits|sample[_-]?sheet|mapping|labels|thumbs|desktop)"
    r"(?:\.\w+)*|.*meta[_-]?data.*|.*\.(?:log|err|md|html|pdf|png|svg|sh|py|r|ya?ml|md5|bam|sam|phenotax)"
    r"|.*\.(?:fastq|fq|fasta|fa|fna|sam|bowtie2out|mapout)(?:\.txt)?(?:\.gz|\.bz2)?",
    re.IGNORECASE,
)
_GENERAL = ("table", "OTU", "BIOM", "QIIME")


def _read_file(path: Path, request: Request) -> Table:
    file = open_file(path, like_a_table)
    return audit(recognised(file, request) or plain.read(cast(Grid, file), request), request)


def read_paths(paths: Sequence[Path], request: Request, others: Sequence[Path] = ()) -> Table:
    """The merged table of files and folders. `others` are the user's other inputs, which may lie among them."""
    if len(paths) == 1 and not paths[0].is_dir():
        return _read_file(paths[0], request)
    source = str(paths[0]) if len(paths) == 1 else f"{paths[0]} and {counted(len(paths) - 1, 'other')}"
    skipped: list[Path] = []
    excluded = {path.resolve() for path in others}
    files = {
        file: path.is_dir()
        for path in paths
        for file in (_files_in(path, skipped) if path.is_dir() else [path])
        if not excluded or file.resolve() not in excluded
    }
    limits.check(source, "samples", len(files))
    table = merge(_tables(files, request, skipped, source), source)
    if skipped:
        names = sorted(path.name for path in skipped)
        return table.noting(f"Passed over {counted(len(names), 'file')} with no profile: {some(names)}.")
    return table


def _files_in(folder: Path, skipped: list[Path]) -> Iterator[Path]:
    """A folder's files; its subfolders' if it has none, as when each sample has its own."""
    try:
        entries = [
            path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~$", "__MACOSX"))
        ]
    except OSError as error:
        raise InputError(f"Can't read {folder}: {error.strerror}.") from error
    files = [path for path in entries if path.is_file() or not path.exists()]
    skipped += [path for path in files if _STRAY.fullmatch(path.name)]
    files = [path for path in files if not _STRAY.fullmatch(path.name)]
    yield from files
    for path in entries:
        if path.is_dir() and (files or path.is_symlink()):
            skipped.append(path)
        elif path.is_dir():
            yield from _files_in(path, skipped)


def _tables(files: dict[Path, bool], request: Request, skipped: list[Path], source: str) -> Iterator[Table]:
    """The table of each file. One that was only found in a folder is passed over if it is of another kind."""
    tools: dict[str, Path] = {}
    endings = set()
    doubtful: dict[Path, Table | InputError] = {}
    for path in sorted(files):
        try:
            table = _read_file(path, request)
        except InputError as error:
            if not files[path]:
                raise
            doubtful[path] = error
            continue
        if table.format and not table.format.startswith(_GENERAL):
            tools.setdefault(table.format.split(" (")[0], path)
            endings.add(path.suffix)
            yield table
        else:
            doubtful[path] = table
        if len(tools) > 1:
            kinds = " and ".join(f"{tool} ({path})" for tool, path in tools.items())
            raise InputError(f"These files don't compare: {kinds}. Give the files of one tool and rank.")
    endings = endings or {path.suffix for path, x in doubtful.items() if isinstance(x, Table) and x.format}
    if not endings:
        errors = sorted(
            (x for x in doubtful.values() if isinstance(x, InputError)),
            key=lambda x: isinstance(x, NotATable),
        )
        raise errors[0] if errors else InputError(f"{source} holds no profiles.")
    for path, found in doubtful.items():
        if files[path] and _is_stray(found, path.suffix in endings, bool(tools)):
            skipped.append(path)
        elif isinstance(found, InputError):
            raise found
        else:
            yield found


def _is_stray(found: Table | InputError, named_alike: bool, among_profiles: bool) -> bool:
    """A damaged or empty file that is named like the profiles is a sample's, and must not go unseen."""
    if isinstance(found, Table) and found.format:
        return among_profiles and not any(found.lineages)
    return isinstance(found, NotATable) or not named_alike
