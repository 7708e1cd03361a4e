"""The files that a screen was given. They lie in its private folder, and nothing that is sent can lead out of that."""

import filecmp
import re
import shutil
from collections.abc import AsyncIterable, Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath, PureWindowsPath

from phenotax.api.tables import LONGEST_NAME
from phenotax.errors import InputError, some

# The folder of a screen's files, which messages and commands are shown without.
FILES = "dropped-files"
ROLES = {
    "model": "Model",
    "table": "Profiles",
    "metadata": "Metadata",
    "taxonomy": "Taxonomy",
    "also": "Other data",
    "targets": "Targets",
    "splits": "Splits",
    "unused": "Not used",
}
MAX_FILES = 50_000
# More loose files than this, in one drop, are put in a folder and read as one.
MAX_LOOSE = 12
_ODD = re.compile(r"[\x00-\x1f\x7f\\\ud800-\udfff]")


@dataclass
class Upload:
    """A file, or a folder of profiles.

    Attributes:
        name: Its path among the screen's files.
        kind: What its kind of data is called, if its role is "also".
        is_chosen: Whether the user gave it its role or kind, so that no guess may change them.
        denied: A role that it would have, if another file didn't have it or this screen had such a role.
        replaced: Whether it took the place of an earlier file of its name.
        is_demo: Whether it is one of the demo's files.
        is_spent: Whether it is about samples that are done with, so that the next profiles take its place.
    """

    name: str
    role: str
    files: int
    size: int
    kind: str = ""
    is_chosen: bool = False
    denied: str = ""
    replaced: bool = False
    is_demo: bool = False
    is_spent: bool = False

    @property
    def path(self) -> str:
        """Where it is, from the screen's folder."""
        return f"{FILES}/{self.name}"

    @property
    def stem(self) -> str:
        """The start of its file's name, as a name for its kind of data."""
        return re.sub("[=,;]", " ", PurePosixPath(self.name).name.partition(".")[0])[:LONGEST_NAME].strip()


class Uploads:
    """A screen's files. Those of a drop arrive one by one, and join the rest only when all have come.

    Attributes:
        roles: The roles that a file can have here.
        several: The roles that several files can have at once.
        listed: Each upload by a number, which is all that the browser later calls it.
        unsorted: The names of files and folders whose roles are still to be found.
        gathered: The folders that were made here for many loose files.
    """

    def __init__(self, folder: Path, roles: Iterable[str], several: Iterable[str]) -> None:
        self.files, self.incoming = folder / FILES, folder / "incoming"
        self.roles, self.several = tuple(roles), tuple(several)
        self.listed: dict[str, Upload] = {}
        self.unsorted: list[str] = []
        self.gathered: set[str] = set()
        self._numbers, self._replaced = count(1), dict[str, Upload]()
        self._arriving = self._arrived = self._kept = 0
        self.files.mkdir(parents=True)

    @property
    def size(self) -> int:
        """The bytes that are held or on their way."""
        return self._kept + self._arriving

    def begin_drop(self) -> None:
        """Forget any drop that was left unfinished."""
        shutil.rmtree(self.incoming, ignore_errors=True)
        self.incoming.mkdir()
        self._arriving = self._arrived = 0

    async def receive(self, name: str, size: int, chunks: AsyncIterable[bytes]) -> None:
        """Store one file of a drop. It keeps its name, since that is often all that names its sample."""
        if self._arrived >= MAX_FILES:
            raise InputError(f"A drop can have at most {MAX_FILES:,} files. Pack them in a zip file.")
        path = self.incoming.joinpath(*_plain_parts(name))
        self._arriving, self._arrived = self._arriving + size, self._arrived + 1
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                async for chunk in chunks:
                    file.write(chunk)
        except FileExistsError as error:
            raise InputError(
                f"Two files are called {some([name])}. Drop in their folders instead."
            ) from error
        except OSError as error:
            raise InputError(f"Can't keep {some([name])}: {error.strerror}.") from error

    def end_drop(self) -> None:
        """Take in the files of a drop. One with the name of an earlier one is its correction."""
        loose = [path for path in self.incoming.glob("*") if path.is_file()]
        if len(loose) > MAX_LOOSE:
            names = (f"profiles-{number}" for number in count(1))
            name = next(
                n for n in names if not (self.files / n).exists() and not (self.incoming / n).exists()
            )
            (self.incoming / name).mkdir()
            self.gathered.add(name)
            for path in loose:
                path.rename(self.incoming / name / path.name)
        for path in sorted(self.incoming.glob("*")):
            namesakes = [u for u in self.listed.values() if PurePosixPath(u.name).name == path.name]
            for name in {path.name, *([namesakes[0].name] if len(namesakes) == 1 else [])}:
                if earlier := self._make_way(name):
                    self._replaced[path.name] = earlier[0]
            path.rename(self.files / path.name)
            self.unsorted.append(path.name)
        self._arriving, self._kept = 0, _measure(self.files)[1]

    def copy_in(self, file: Path, role: str) -> Upload:
        """Add a file that is already on this machine."""
        path = self.files / file.name
        if path.is_file() and filecmp.cmp(file, path, shallow=False):
            self._remove(file.name)
        self._make_way(file.name)
        shutil.copyfile(file, path)
        return self.add(file.name, role)

    def add(self, name: str, role: str) -> Upload:
        """List a file or folder that is in place. A correction keeps the role that the user gave its original."""
        earlier = self._replaced.pop(name, None)
        upload = Upload(name, "unused", *_measure(self.files / name), replaced=bool(earlier))
        self.listed[str(next(self._numbers))] = upload
        if earlier and earlier.is_chosen and earlier.role != "unused":
            role, upload.kind, upload.is_chosen = earlier.role, earlier.kind, True
        if role in self.roles:
            self.give_role(upload, role)
        else:
            upload.denied = role
        return upload

    def take_sorted(self, found: list[tuple[str, str]]) -> None:
        """List the unsorted files, by path and role.

        A new sheet takes the place of the earlier ones, unless it comes with further profiles, as another study's does.
        """
        if has_profiles := any(role == "table" for _, role in found):
            for upload in [upload for upload in self.listed.values() if upload.is_spent]:
                self._make_way(upload.name)
        sheets = [] if has_profiles and self.having("table") else self.having("metadata")
        added = [self.add(path.removeprefix(f"{FILES}/"), role) for path, role in found]
        if any(upload.role == "metadata" and not upload.replaced for upload in added):
            for sheet in sheets:
                sheet.role, sheet.denied = "unused", "metadata"
        self.unsorted, self._kept = [], _measure(self.files)[1]

    def spend(self) -> None:
        """Mark all that is about these samples, so that none of it can be mixed with the next ones."""
        for upload in self.listed.values():
            upload.is_spent = (upload.denied or upload.role) not in ("model", "taxonomy")

    def give_role(self, upload: Upload, role: str) -> None:
        """Where only one file can have a role, the latest has it, until it gives it up.

        Arrow keys pass through every role on the way to one, and must not leave the metadata unused.
        """
        if role not in self.several:
            for other in self.having(role):
                other.role, other.denied = "unused", role
        old, upload.role, upload.denied = upload.role, role, ""
        upload.kind = upload.kind or upload.stem
        if not self.having(old) and (waiting := [one for one in self.having("unused") if one.denied == old]):
            self.give_role(waiting[-1], old)

    def take_kinds(self, others: Mapping[str, str]) -> None:
        """Follow a guess at which tables are other data. Each has a name, or the path of the table to go with."""
        tables = {upload.path: upload for upload in self.having("table", "also")}
        for path, upload in tables.items():
            if not upload.is_chosen:
                upload.role = "also" if path in others else "table"
                if kind := others.get(path):
                    upload.kind = tables[kind].kind if kind in tables else kind

    def having(self, *roles: str) -> list[Upload]:
        return [upload for upload in self.listed.values() if upload.role in roles]

    def kinds(self) -> dict[str, list[str]]:
        """The paths of each kind of other data."""
        others = self.having("also")
        return {one.kind: [other.path for other in others if other.kind == one.kind] for one in others}

    def remove(self, upload: Upload) -> None:
        """Delete an upload, and any that lie inside it."""
        self.give_role(upload, "unused")
        self._remove(upload.name)
        self._kept = _measure(self.files)[1]

    def _make_way(self, name: str) -> list[Upload]:
        """Remove what has a name. The model is only renamed, since the user may have no other copy of it."""
        for model in self.having("model"):
            if (path := PurePosixPath(model.name)).is_relative_to(name):
                names = (f"{path.stem} (earlier {number}){path.suffix}" for number in count(1))
                model.name = next(one for one in names if not (self.files / one).exists())
                (self.files / path).rename(self.files / model.name)
        return self._remove(name)

    def _remove(self, name: str) -> list[Upload]:
        path = self.files / name
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
        self.unsorted = [other for other in self.unsorted if other != name]
        gone = [n for n, upload in self.listed.items() if PurePosixPath(upload.name).is_relative_to(name)]
        return [self.listed.pop(number) for number in gone]


def _plain_parts(name: str) -> list[str]:
    """A dropped file's folders and name, if each is only a name on every system."""
    parts = name.split("/")
    for part in parts:
        if not part.strip(". ") or _ODD.search(part) or PureWindowsPath(part).drive:
            raise InputError(
                f"{some([name])} can't be the name of a file here. Rename it, and drop it in again."
            )
    return parts


def _measure(path: Path) -> tuple[int, int]:
    """How many files and bytes."""
    sizes = [file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file()]
    return len(sizes), sum(sizes)
