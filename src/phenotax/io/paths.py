"""Reading one file, many files, a folder or an archive."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import cast

from phenotax.data.table import Table
from phenotax.errors import InputError, counted, some
from phenotax.io import limits, plain, stored
from phenotax.io.audit import audit
from phenotax.io.containers.contents import parts_of
from phenotax.io.layout import like_a_table
from phenotax.io.merge import merge
from phenotax.io.profilers.registry import recognised, repeats_a_profile
from phenotax.io.request import Request
from phenotax.io.text.archives import HIDDEN
from phenotax.io.text.grid import Grid
from phenotax.io.text.opening import Blob, NotATable, members_of, open_file, open_member

_STRAY = re.compile(
    r"(?:readme|licen[cs]e|notes|manifest|md5sums?|checksums?|splits|sample[_-]?sheet|mapping|labels|thumbs|desktop)"
    r"(?:\.\w+)*|.*meta[_-]?data.*|.*\.(?:log|err|md|html|pdf|png|svg|sh|py|r|ya?ml|md5|bam|sam|phenotax)"
    r"|.*\.(?:fastq|fq|fasta|fa|fna|sam|bowtie2out|mapout)(?:\.txt)?(?:\.gz|\.bz2)?",
    re.IGNORECASE,
)
_GENERAL = ("table", "OTU", "BIOM", "QIIME", *stored.FORMATS)


@dataclass(frozen=True)
class _Entry:
    """A file on disk or in an archive. One that was only found, and not given, may be of another kind."""

    name: PurePath
    open: Callable[[], Grid | Blob]
    is_given: bool = False


def read_paths(paths: Sequence[Path], request: Request, others: Sequence[Path] = ()) -> Table:
    """The merged table of files, folders and archives. `others` are other inputs, which may lie among them."""
    if len(paths) == 1 and not paths[0].is_dir():
        return _read_given(open_file(paths[0], like_a_table), request)
    source = str(paths[0]) if len(paths) == 1 else f"{paths[0]} and {counted(len(paths) - 1, 'other')}"
    skipped: list[PurePath] = []
    excluded = {path.resolve() for path in others}
    entries = {
        file: _Entry(file, partial(open_file, file, like_a_table), is_given=file is path)
        for path in paths
        for file in (_files_in(path, skipped) if path.is_dir() else [path])
        if not excluded or file.resolve() not in excluded
    }
    return _merged(list(entries.values()), request, skipped, source)


def is_general(table: Table) -> bool:
    """Whether its format could hold any kind of values, as a profiler's own can't."""
    return table.format.startswith((*_GENERAL, "DataFrame", "matrix"))


def _read_given(file: Grid | Blob, request: Request) -> Table:
    """A file's table, or the merged table of an archive."""
    if not isinstance(file, Blob) or file.kind != "archive":
        return _read_file(file, request)
    members = members_of(file)
    unwanted = unwanted_files([member.name for member in members])
    wanted = [member for member in members if member.name not in unwanted]
    folders = {member.name.parent for member in wanted}
    # As on disk, a subfolder is read only if no folder above it has files.
    entries = [
        _Entry(member.name, partial(open_member, file, member, like_a_table))
        for member in wanted
        if folders.isdisjoint(member.name.parent.parents)
    ]
    skipped: set[PurePath] = {member.name for member in members}
    return _merged(entries, request, list(skipped - {entry.name for entry in entries}), file.source)


def _read_file(file: Grid | Blob, request: Request) -> Table:
    return audit(_as_written(file, request), request)


def _as_written(file: Grid | Blob, request: Request) -> Table:
    if isinstance(file, Blob) and file.kind == "archive":
        raise NotATable(f"{file.source} is an archive. To read the profiles in it, give it by name.")
    if isinstance(file, Blob) and (parts := parts_of(file)) is not None:
        return stored.read(parts, file.source, request, _as_written)
    return recognised(file, request) or plain.read(cast(Grid, file), request)


def _merged(entries: list[_Entry], request: Request, skipped: list[PurePath], source: str) -> Table:
    limits.check(source, "samples", len(entries))
    tables = map(request.before_merge, _tables(entries, request, skipped, source))
    table = merge(tables, source, request.same_ids)
    if skipped:
        names = sorted(path.name for path in skipped)
        return table.noting(f"Passed over {counted(len(names), 'file')} with no profile: {some(names)}.")
    return table


def unwanted_files(files: Sequence[PurePath]) -> set[PurePath]:
    """The files whose names show that they are no profiles, or that they repeat one."""
    names = {path.name for path in files}
    return {path for path in files if _STRAY.fullmatch(path.name) or repeats_a_profile(path.name, names)}


def _files_in(folder: Path, skipped: list[PurePath]) -> Iterator[Path]:
    """A folder's files; its subfolders' if it has none, as when each sample has its own."""
    try:
        entries = [path for path in sorted(folder.iterdir()) if not path.name.startswith(HIDDEN)]
    except OSError as error:
        raise InputError(f"Can't read {folder}: {error.strerror}.") from error
    files = [path for path in entries if path.is_file() or not path.exists()]
    unwanted = unwanted_files(files)
    skipped += unwanted
    files = [path for path in files if path not in unwanted]
    yield from files
    for path in entries:
        if path.is_dir() and (files or path.is_symlink()):
            skipped.append(path)
        elif path.is_dir():
            yield from _files_in(path, skipped)


def _tables(entries: list[_Entry], request: Request, skipped: list[PurePath], source: str) -> Iterator[Table]:
    """The table of each file. One that was only found in a folder is passed over if it is of another kind."""
    tools: dict[str, PurePath] = {}
    endings = set()
    doubtful: list[tuple[_Entry, Table | InputError]] = []
    for entry in sorted(entries, key=lambda entry: entry.name):
        try:
            table = (_read_given if entry.is_given else _read_file)(entry.open(), request)
        except InputError as error:
            if entry.is_given:
                raise
            doubtful.append((entry, error))
            continue
        if table.format and not table.format.startswith(_GENERAL):
            tools.setdefault(table.format.split(" (")[0], entry.name)
            endings.add(entry.name.suffix)
            yield table
        else:
            doubtful.append((entry, table))
        if len(tools) > 1:
            kinds = " and ".join(f"{tool} ({path})" for tool, path in tools.items())
            raise InputError(f"These files don't compare: {kinds}. Give the files of one tool and rank.")
    endings = endings or {entry.name.suffix for entry, x in doubtful if isinstance(x, Table) and x.format}
    if not endings:
        errors = sorted(
            (x for _, x in doubtful if isinstance(x, InputError)), key=lambda x: isinstance(x, NotATable)
        )
        raise errors[0] if errors else InputError(f"{source} holds no profiles.")
    for entry, found in doubtful:
        if not entry.is_given and _is_stray(found, entry.name.suffix in endings, bool(tools)):
            skipped.append(entry.name)
        elif isinstance(found, InputError):
            raise found
        else:
            yield found


def _is_stray(found: Table | InputError, named_alike: bool, among_profiles: bool) -> bool:
    """A damaged or empty file that is named like the profiles is a sample's, and must not go unseen."""
    if isinstance(found, Table) and found.format:
        return among_profiles and (found.format.startswith(stored.FORMATS) or not any(found.lineages))
    return isinstance(found, NotATable) or not named_alike
