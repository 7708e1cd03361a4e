"""Saving a model, and opening it again."""

import zipfile
from pathlib import Path

import numpy as np

from phenotax.data.target import class_names
from phenotax.errors import InputError
from phenotax.files import StrPath
from phenotax.model.file import archive, schema
from phenotax.model.fitted import FittedModel
from phenotax.model.guard.levels import LevelGuard
from phenotax.model.predictors.trees import Trees
from phenotax.version import __version__


def is_model_file(path: StrPath) -> bool:
    """Whether a file is meant to be a model, whatever its state."""
    if Path(path).suffix == ".phenotax" or not zipfile.is_zipfile(path):
        return Path(path).suffix == ".phenotax"
    try:
        with zipfile.ZipFile(path) as file:
            return archive.MANIFEST in file.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):  # Reading it as a table names the damage.
        return False


def write_model(model: FittedModel, path: StrPath) -> None:
    """Write a model file in the current format."""
    archive.write(path, {"format": schema.FORMAT, "phenotax": __version__}, model, schema.PARTS)


def read_model(path: StrPath) -> FittedModel:
    """Open a model file, checking that it is whole. No code in it is run."""
    if not Path(path).is_file():
        raise InputError(
            f"There is no model file {path}. `phenotax train` writes one, called model.phenotax."
        )
    try:
        with zipfile.ZipFile(path) as file:
            manifest = archive.read_manifest(file)
            if manifest["format"] <= schema.FORMAT:
                content = schema.upgraded(archive.verified(file, manifest), manifest["format"])
                return _checked(archive.decode(file, content, schema.PARTS))
    except archive.DAMAGE as error:
        raise InputError(
            f"{path} is damaged or is not a phenotax model ({error}). Copy it again, or train it again."
        ) from error
    raise InputError(
        f"{path} is in model format {manifest['format']}, from a newer release of phenotax. "
        f"This one, {__version__}, reads up to format {schema.FORMAT}. Upgrade phenotax."
    )


def _checked(model: FittedModel) -> FittedModel:
    """Parts that don't fit together fail here, on a made-up sample, and not in the middle of a user's table."""
    width, outputs = len(model.features), model.target.outputs
    probe = np.full((1, width), 1 / max(width, 1), np.float32)
    every_mean = [model.guard.means] if isinstance(model.guard, LevelGuard) else model.guard.means
    sound = (
        isinstance(model, FittedModel)
        and len(model.lineages) == width
        and all(isinstance(name, str) for name in (*model.features, *class_names(model.target)))
        and model.call_weights.shape == (len(class_names(model.target)),)
        and model.mix.offset.shape == (outputs,)
        and (model.usual is None or model.usual.shape == (outputs,))
        and (model.companion is None or _checked(model.companion).target == model.target)
        and np.isfinite(model.mix.scores(probe)).sum() == outputs
        and np.isfinite(model.guard.judge(probe).coverage).all()
        and all(means.centres.shape == (len(means.people), width) for means in every_mean)
        and isinstance(model.guard, LevelGuard) == bool(model.scaling)
        and (model.scaling is None or model.scaling.levels(probe).shape == probe.shape)
        and (not model.also or _tables_fit(model))
        and [len(t) for t in model.typical] == [m.transform.apply(probe).shape[1] for m in model.mix.members]
        and all(
            member.predictor.feature.max() < len(typical)
            for member, typical in zip(model.mix.members, model.typical, strict=True)
            if isinstance(member.predictor, Trees)
        )
    )
    if not sound:
        raise ValueError("its parts don't fit together")
    return model


def _tables_fit(model: FittedModel) -> bool:
    probe = np.full((1, sum(len(one.features) for one in model.each)), 0.5, np.float32)
    return (
        all(_checked(other).target == model.target for other in model.also)
        and len({one.name for one in model.each}) == len(model.each)
        and model.weighing is not None
        and model.weighing.weights.shape == (len(model.each),)
        and np.isfinite(model.scorer.scores(probe)).sum() == model.target.outputs
    )
