"""Finished fits on disk, each under a digest of everything that went into it."""

import hashlib
import pickle
import shutil
import zipfile
from dataclasses import fields, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from phenotax.learners.training_set import TrainingSet
from phenotax.model.file import archive
from phenotax.model.file.archive import Layout
from phenotax.model.file.schema import LAYOUTS
from phenotax.run.tasks import Fold, Task
from phenotax.scoring.importance import Effects
from phenotax.version import __version__

FOLDER = ".phenotax-resume"
# Only the release that wrote a checkpoint reads it, so its parts can follow the code.
STORED = (
    *LAYOUTS,
    *(Layout(kind.__name__, kind, " ".join(f.name for f in fields(kind))) for kind in (Fold, Effects)),
)


class Checkpoints:
    """The fits of one set of data, kept in a hidden folder of the output folder."""

    def __init__(self, out: Path, training: TrainingSet) -> None:
        self.folder = out / FOLDER
        covariates = None if training.covariates is None else training.covariates.to_json()
        self.data = _digest(__version__, replace(training, covariates=None), covariates)

    def find(self, task: Task) -> Fold | None:
        """The task's result, if a whole one is there."""
        try:
            with zipfile.ZipFile(self._path(task)) as file:
                return archive.decode(file, archive.verified(file, archive.read_manifest(file)), STORED)
        except archive.DAMAGE:
            return None

    def add(self, task: Task, fold: Fold) -> None:
        """Keep a result, unless it holds training profiles."""
        if not (fold.model and fold.model.holds_profiles):
            archive.write(self._path(task), {}, fold, STORED, compress=False)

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
