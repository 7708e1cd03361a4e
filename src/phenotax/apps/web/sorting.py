"""A first guess at what each dropped file is for, by its content. The user can correct it."""

from contextlib import suppress
from pathlib import Path

from phenotax.design.plan import ROLES
from phenotax.errors import InputError
from phenotax.io.describe import kind_of
from phenotax.io.paths import unwanted_files
from phenotax.io.sheets import read_metadata
from phenotax.model.file.storage import is_model_file

# More files than this that look like sheets, in one folder, are single samples' profiles.
MOST_SHEETS = 30


def uploads_in(path: Path) -> list[tuple[str, str]]:
    """The path and role of a file, or of each thing in a folder. Many profiles stay together as their folder."""
    if path.is_file():
        return [(path.as_posix(), _role(path))]
    roles = {file: _role(file) for file in sorted(path.rglob("*")) if file.is_file()}
    if sum(role == "metadata" for role in roles.values()) > MOST_SHEETS:
        return [(path.as_posix(), "table")]
    strays = unwanted_files(list(roles))
    roles |= {
        f: "unused" for f, role in roles.items() if role == "splits" or (role == "table" and f in strays)
    }
    tables, sheets = ([file for file in roles if roles[file] == role] for role in ("table", "metadata"))
    if sheets[1:] and path not in (table.parent for table in tables):  # Each study has a folder.
        return [upload for child in sorted(path.iterdir()) for upload in uploads_in(child)]
    if len(tables) > max(len(sheets), 1):
        roles = {path: "table"} | {
            file: role for file, role in roles.items() if role not in ("table", "unused")
        }
    return [(file.as_posix(), role) for file, role in roles.items()]


def _role(file: Path) -> str:
    """A file that can't be read counts as a table, whose reader then says what is wrong with it."""
    if is_model_file(file):
        return "model"
    with suppress(InputError):
        if (kind := kind_of(file)) != "metadata":
            return kind
        cells = read_metadata(file).cells.iloc[:, 1:]
        return "splits" if cells.size and cells.isin([*ROLES, ""]).all(axis=None) else kind
    return "table"
