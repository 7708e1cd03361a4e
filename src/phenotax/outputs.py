"""An output folder: results arrive whole, and only files that phenotax wrote are ever replaced."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from phenotax.errors import InputError, some
from phenotax.files import StrPath, atomic

LEDGER = ".phenotax-files.json"
Writer = Callable[[Path], object]


class OutputFolder:
    """Where one command's results go. A hidden ledger lists the files that each command wrote there.

    Making one checks, before any long work, that `names` can be written without harming other files.
    """

    def __init__(self, path: StrPath, command: str, names: Iterable[str]) -> None:
        self.path, self.command = Path(path), command
        nearest = next(folder for folder in (self.path, *self.path.absolute().parents) if folder.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(
                f"Can't write to {self.path}: {nearest} is not a writable folder. Choose another --out."
            )
        self._refuse_foreign(names)

    def replace(self, *stages: Writer) -> None:
        """Swap the command's earlier files for those that each stage writes into a folder it is given.

        Each stage's files are in place before the next begins. If the disk fails at any point, the earlier
        files come back.
        """
        self.path.mkdir(parents=True, exist_ok=True)
        earlier = self._own()
        placed: list[str] = []
        with tempfile.TemporaryDirectory(dir=self.path, prefix=".phenotax-") as scratch:
            aside, whole = Path(scratch, "earlier"), False
            try:
                for number, write in enumerate(stages):
                    (draft := Path(scratch, str(number))).mkdir()
                    write(draft)
                    names = [
                        file.relative_to(draft).as_posix() for file in draft.rglob("*") if file.is_file()
                    ]
                    self._refuse_foreign(names)
                    self._record([*earlier, *placed, *names])
                    whole = False
                    _move(earlier if number == 0 else [], self.path, aside)
                    placed += names
                    _move(names, draft, self.path)
                    whole = True
            except BaseException as error:
                if not whole or (earlier and isinstance(error, OSError)):
                    _move(placed, self.path, Path(scratch, "abandoned"))
                    _move(earlier, aside, self.path)
                raise
        self._record(placed)

    def _ledger(self) -> dict[str, list[str]]:
        try:
            return dict(json.loads((self.path / LEDGER).read_text("utf-8")))
        except (OSError, ValueError, TypeError):
            return {}

    def _own(self) -> list[str]:
        """The command's files that are still there. A ledger may be someone else's, so none outside counts."""
        root, listed = self.path.resolve(), self._ledger().get(self.command, [])
        return [
            name for name in listed if (root / name).is_file() and root in (root / name).resolve().parents
        ]

    def _record(self, names: list[str]) -> None:
        others = {command: [n for n in files if n not in names] for command, files in self._ledger().items()}
        with atomic(self.path / LEDGER) as draft:
            draft.write_text(json.dumps(others | {self.command: sorted(set(names))}), "utf-8")

    def _refuse_foreign(self, names: Iterable[str]) -> None:
        own = self._own()
        if taken := [name for name in names if (self.path / name).exists() and name not in own]:
            raise InputError(
                f"{self.path} already holds {some(taken)}, which `phenotax {self.command}` didn't write. "
                "Choose another --out, or move them away."
            )


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        if (source / name).exists():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).replace(target / name)
