"""A first guess at what each dropped file is for, by its content. The user can correct it."""

import zipfile
from contextlib import suppress
from pathlib import Path

from phenotax.api.results import Result
from phenotax.design.plan import ROLES
from phenotax.errors import InputError
from phenotax.io.contents import opened, role_of
from phenotax.io.paths import unwanted_files
from phenotax.io.sheets import read_metadata
from phenotax.model.file.storage import is_model_file

# More files than this that look like sheets, in one folder, are single samples' profiles.
MAX_SHEETS = 30
# So few tables in a folder may be of different kinds, and each gets a role of its own.
MAX_TABLES = 4
# Together, these mark the results of training.
RESULTS = ("model.phenotax", "metrics.json")


def uploads_in(path: Path) -> list[tuple[str, str]]:
    """The path and role of a file, or of each thing in a folder. Many profiles stay together as their folder."""
    if path.is_file():
        return [(path.as_posix(), _role(path))]
    roles = {file: _role(file) for file in sorted(path.rglob("*")) if file.is_file() and not _is_score(file)}
    strays = unwanted_files(list(roles))
    tables = [file for file in roles if roles[file] == "table" and file not in strays]
    sheets = [file for file in roles if roles[file] == "metadata"]
    if len(sheets) > MAX_SHEETS:
        return [(path.as_posix(), "table")]
    if len({sheet.parent for sheet in sheets}) > 1 and path not in (table.parent for table in tables):
        # Each study has a folder.
        return [
            upload for child in sorted(path.iterdir()) if child not in strays for upload in uploads_in(child)
        ]
    # Splits that only lie in the folder were not asked for.
    roles |= {file: "unused" for file in roles if roles[file] == "splits"}
    if len(sheets) != len(tables):  # Otherwise each is a study's.
        by_size = sorted(sheets, key=lambda sheet: read_metadata(sheet).cells.size)
        roles |= dict.fromkeys(by_size[:-1], "unused")
    others = [(file.as_posix(), role) for file, role in roles.items() if role != "table"]
    if len(tables) > max(len(sheets), MAX_TABLES) or not (tables or others):
        return [(path.as_posix(), "table"), *others]
    return [(table.as_posix(), "table") for table in tables] + others


def _is_score(file: Path) -> bool:
    """Whether training wrote a file beside its model. Such tables would pass for profiles and sheets."""
    if file.parent.name == "figures":
        return all(file.parent.with_name(name).exists() for name in RESULTS)
    is_named = file.name in Result.FILES and not is_model_file(file)
    return is_named and all(file.with_name(name).exists() for name in RESULTS)


def refuse_packed_results(path: str) -> None:
    """The zip file of all results is what a colleague gets sent, and its tables are no profiles."""
    names = []
    with (
        suppress(zipfile.BadZipFile, OSError, NotImplementedError, ValueError),
        zipfile.ZipFile(path) as file,
    ):
        names = file.namelist()
    if set(RESULTS) <= set(names):
        raise InputError(
            f"{path} holds the results of training. Remove it, unpack it, and drop in its {RESULTS[0]}."
        )


def _role(file: Path) -> str:
    """A file that can't be read counts as a table, whose reader then says what is wrong with it."""
    if is_model_file(file):
        return "model"
    with suppress(InputError):
        if (kind := role_of(contents := opened(file))) != "metadata":
            return kind
        if (cells := read_metadata(contents).cells.iloc[:, 1:]).size:
            return "splits" if cells.isin([*ROLES, ""]).all(axis=None) else kind
    return "table"
