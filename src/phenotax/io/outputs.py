"""An output folder: results arrive whole, and only files that phenotax wrote are ever replaced."""

import errno
import hashlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from phenotax.errors import InputError, some
from phenotax.files import StrPath, atomic, refuse_if_open

LEDGER, LOCK = ".phenotax-files.json", ".phenotax-lock"
_NO_LOCKS = (errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP, errno.ENOSYS)
Writer = Callable[[Path], object]


class OutputFolder:
    """Where one command's results go. A hidden ledger lists the files that each command wrote there,
    with their digests, so a file that the user has since edited or replaced counts as theirs.

    Making one checks, before any long work, that `names` can be written without harming other files, and that no
    other program holds the earlier ones.
    """

    def __init__(self, path: StrPath, command: str, names: Iterable[str]) -> None:
        self.path, self.command = Path(path), command
        nearest = next(folder for folder in (self.path, *self.path.absolute().parents) if folder.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(
                f"Can't write to {self.path}: {nearest} is not a writable folder. Choose another --out."
            )
        for name in self._ledger().get(command, {}).keys() & (names := list(names)):
            if (self.path / name).is_file():
                refuse_if_open(self.path / name)
        self._refuse_foreign(names)

    def replace(self, *stages: Writer) -> None:
        """Swap the command's earlier files for those that each stage writes into a folder it is given.

        Each stage's files are in place before the next begins. If the disk fails or a file is in the way at any
        point, the earlier files come back.
        """
        with locked(self.path):
            self._replace(stages)

    def _replace(self, stages: Sequence[Writer]) -> None:
        earlier = self._own()
        placed: dict[str, list[str]] = {}
        with self._scratch() as scratch:
            aside, whole = Path(scratch, "earlier"), False
            try:
                for number, write in enumerate(stages):
                    (draft := Path(scratch, str(number))).mkdir()
                    write(draft)
                    files = (file for file in draft.rglob("*") if file.is_file())
                    new = {file.relative_to(draft).as_posix(): [_digest(file)] for file in files}
                    self._refuse_foreign(new)
                    # A kill during the swap leaves either version, and the next run must know both.
                    self._record(earlier | {n: earlier.get(n, []) + d for n, d in (placed | new).items()})
                    whole = False
                    _move(earlier if number == 0 else [], self.path, aside)
                    placed |= new
                    _move(new, draft, self.path)
                    whole = True
            except BaseException as error:
                if not whole or (earlier and isinstance(error, OSError | InputError)):
                    _move(placed, self.path, Path(scratch, "abandoned"))
                    _move(earlier, aside, self.path)
                raise
        self._record(placed)
        for folder in {Path(name).parent for name in earlier} - {Path()}:
            with suppress(OSError):  # It goes only if it is empty.
                (self.path / folder).rmdir()

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        """A folder for drafts. Its name is fixed, so that what a killed run left goes with the next run."""
        folder = self.path / f".phenotax-{self.command}-draft"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _ledger(self) -> dict[str, dict[str, list[str]]]:
        try:
            ledger = json.loads((self.path / LEDGER).read_text("utf-8"))
            return {command: dict(files) for command, files in ledger.items()}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}

    def _own(self) -> dict[str, list[str]]:
        """The command's files that are as it left them. A ledger may be a stranger's, so none outside counts."""
        root, own = self.path.resolve(), {}
        for name, digests in self._ledger().get(self.command, {}).items():
            file = root / name
            if file.is_file() and root in file.resolve().parents and (digest := _digest(file)) in digests:
                own[name] = [digest]
        return own

    def _record(self, files: dict[str, list[str]]) -> None:
        with atomic(self.path / LEDGER) as draft:
            draft.write_text(json.dumps(self._ledger() | {self.command: files}, sort_keys=True), "utf-8")

    def _refuse_foreign(self, names: Iterable[str]) -> None:
        own = self._own()
        if taken := [name for name in names if (self.path / name).exists() and name not in own]:
            raise InputError(
                f"{self.path} already holds {some(taken)}, which `phenotax {self.command}` didn't write, or "
                "which changed since. "
                "Choose another --out, or move them away."
            )


@contextmanager
def locked(folder: Path | None) -> Iterator[None]:
    """Keep other runs out of a folder, which is made if need be. The lock ends with its process, however that ends.

    Some clusters' disks have no locks. Results are written there all the same, and nothing keeps other runs out.
    """
    if folder is None:
        yield
        return
    from filelock import FileLock, Timeout

    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.resolve() / LOCK, blocking=False, is_singleton=True)
    try:
        if _has_locks(folder):
            lock.acquire()
    except Timeout:
        raise InputError(
            f"Another run of phenotax is writing to {folder}. Wait for it, or choose another --out."
        ) from None
    try:
        yield
    finally:
        # A refused run leaves nothing behind. Windows removes no file that is open, but its lock goes when released.
        if made and {path.name for path in folder.iterdir()} <= {LOCK}:
            with suppress(OSError):
                (folder / LOCK).unlink()
        lock.release()
        with suppress(OSError):  # A folder goes only if it is empty.
            for path in made:
                path.rmdir()


def _has_locks(folder: Path) -> bool:
    """Without them, filelock fails, or takes a file that an earlier run left for a lock that is still held."""
    if sys.platform == "win32":
        return True
    import fcntl

    with tempfile.TemporaryFile(dir=folder) as probe:
        try:
            fcntl.flock(probe, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return error.errno not in _NO_LOCKS
    return True


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        if (source / name).exists():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).replace(target / name)
