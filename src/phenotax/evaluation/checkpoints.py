"""Finished fits on disk, each under a digest of everything that went into it."""

import hashlib
import pickle
import shutil
import zipfile
from dataclasses import fields
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from phenotax.evaluation.fits import Data, Fold, Task
from phenotax.evaluation.importance import Effects
from phenotax.model import archive
from phenotax.model.loading import PARTS
from phenotax.version import __version__

FOLDER = ".phenotax-resume"


class Checkpoints:
    """The fits of one set of data, kept in a hidden folder of the output folder."""

    def __init__(self, out: Path, data: Data) -> None:
        self.folder = out / FOLDER
        parts = {f.name: getattr(data, f.name) for f in fields(data)} | {
            "covariates": data.covariates.to_json()
        }
        self.data = _digest(__version__, parts)

    def find(self, task: Task) -> Fold | None:
        """The task's result, if a whole one is there."""
        try:
            with zipfile.ZipFile(self._path(task)) as file:
                return archive.decode(file, archive.read_manifest(file), (Fold, Effects, *PARTS))
        except archive.DAMAGE:
            return None

    def add(self, task: Task, fold: Fold) -> None:
        """Keep a result, unless it holds training profiles."""
        if not (fold.model and fold.model.holds_profiles):
            archive.write(self._path(task), {}, fold)

    def _path(self, task: Task) -> Path:
        return self.folder / _digest(self.data, task)


def forget(out: Path) -> None:
    """Remove the fits of a run whose results are written."""
    shutil.rmtree(out / FOLDER, ignore_errors=True)


def _digest(*values: Any) -> str:
    """Pickling only turns the values into bytes for the hash. Nothing is ever unpickled."""
    digest = hashlib.sha256()
    pickler = pickle.Pickler(SimpleNamespace(write=digest.update), protocol=5)
    pickler.fast = True  # Without it, equal strings would hash differently if they were also identical.
    pickler.dump(values)
    return digest.hexdigest()
