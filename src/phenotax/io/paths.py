"""Reading one file, many files, a folder or an archive."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple

from phenotax.data.table import Table
from phenotax.errors import InputError
from phenotax.io import limits
from phenotax.io.contents import Contents, contents_of, opened
from phenotax.io.profilers.registry import repeats_a_profile
from phenotax.io.request import Request
from phenotax.io.stored import table_in
from phenotax.io.text.archives import HIDDEN
from phenotax.io.text.opening import Blob, NotATable, members_of, open_member

_STRAY = re.compile(
    r"(?:readme|licen[cs]e|notes|manifest|md5sums?|checksums?|splits|sample[_-]?sheet|mapping|labels|thumbs|desktop)"
    r"(?:\.\w+)*|.*meta[_-]?data.*|.*\.(?:log|err|md|html|pdf|png|svg|sh|py|r|ya?ml|md5|bam|sam|phenotax)"
    r"|.*\.(?:fastq|fq|fasta|fa|fna|sam|bowtie2out|mapout)(?:\.txt)?(?:\.gz|\.bz2)?",
    re.IGNORECASE,
)


class _Entry(NamedTuple):
    """A file on disk or in an archive. One that was only found, and not given, may be of another kind."""

    name: PurePath
    open: Callable[[], Contents]
    is_given: bool = False


def tables_in(
    paths: Sequence[Path], request: Request, others: Sequence[Path], skipped: list[PurePath]
) -> Iterator[Table]:
    """Each table of these files and folders. `others` are other inputs, and `skipped` collects what is passed over."""
    excluded = {path.resolve() for path in others}
    entries = {
        file: _Entry(file, partial(opened, file), is_given=file is path)
        for path in paths
        for file in (_files_in(path, skipped) if path.is_dir() else [path])
        if not excluded or file.resolve() not in excluded
    }
    return _tables(list(entries.values()), request, skipped, str(paths[0]))


def tables_in_archive(archive: Blob, request: Request, skipped: list[PurePath]) -> Iterator[Table]:
    """Each table of an archive. As on disk, a subfolder is read only if no folder above it has files."""
    members = members_of(archive)
    unwanted = unwanted_files([member.name for member in members])
    folders = {member.name.parent for member in members if member.name not in unwanted}
    entries = []
    for member in members:
        if member.name in unwanted or not folders.isdisjoint(member.name.parent.parents):
            skipped.append(member.name)
        else:
            entries.append(
                _Entry(member.name, partial(lambda x: contents_of(open_member(archive, x)), member))
            )
    return _tables(entries, request, skipped, archive.source)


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
    limits.check(source, "samples", len(entries))
    tools: dict[str, PurePath] = {}
    endings = set()
    doubtful: list[tuple[_Entry, Table | InputError]] = []
    for entry in sorted(entries, key=lambda entry: entry.name):
        try:
            if (file := entry.open()).archive and entry.is_given:
                yield from tables_in_archive(file.archive, request, skipped)
                endings.add(entry.name.suffix)
            elif (table := table_in(file, request)).tool and table.features:
                tools.setdefault(table.tool, entry.name)
                endings.add(entry.name.suffix)
                yield table
            else:
                doubtful.append((entry, table))
        except InputError as error:
            if entry.is_given:
                raise
            doubtful.append((entry, error))
        if len(tools) > 1:
            kinds = " and ".join(f"{tool} ({path})" for tool, path in tools.items())
            raise InputError(f"These files don't compare: {kinds}. Give the files of one tool and rank.")
    read = {entry.name.suffix for entry, found in doubtful if isinstance(found, Table) and found.features}
    if not (endings := endings or read):
        errors = [found for _, found in doubtful if isinstance(found, InputError)]
        raise min(
            errors, key=lambda x: isinstance(x, NotATable), default=InputError(f"{source} holds no profiles.")
        )
    for entry, found in doubtful:
        if not entry.is_given and _is_stray(found, entry.name.suffix in endings, bool(tools)):
            skipped.append(entry.name)
        elif isinstance(found, InputError):
            raise found
        else:
            yield found


def _is_stray(found: Table | InputError, named_alike: bool, among_profiles: bool) -> bool:
    """A damaged or empty file that is named like the profiles is a sample's, and must not go unseen."""
    if isinstance(found, Table) and found.features:
        return among_profiles and not (named_alike and any(found.lineages))
    return isinstance(found, NotATable) or not named_alike
