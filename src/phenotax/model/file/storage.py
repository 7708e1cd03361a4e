"""Saving a model, and opening it again."""

import zipfile
from pathlib import Path

import numpy as np

from phenotax.errors import InputError
from phenotax.files import StrPath
from phenotax.model.ensemble import Member
from phenotax.model.file import archive, schema
from phenotax.model.fitted import FittedModel
from phenotax.model.predictors.trees import Trees
from phenotax.model.reference import is_public, model_path
from phenotax.model.table_model import TableModel
from phenotax.version import __version__


def is_model_file(path: StrPath) -> bool:
    """Whether a file is meant to be a model, whatever its state."""
    if is_public(path) or Path(path).suffix == ".phenotax":
        return True
    if not zipfile.is_zipfile(path):
        return False
    try:
        with zipfile.ZipFile(path) as file:
            return archive.MANIFEST in file.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):  # Reading it as a table names any damage.
        return False


def write_model(model: FittedModel, path: StrPath) -> None:
    """Write a model file in the current format."""
    archive.write(path, {"format": schema.FORMAT, "phenotax": __version__}, model, schema.LAYOUTS)


def read_model(path: StrPath) -> FittedModel:
    """Open a model file, checking that it is whole. No code in it is run."""
    if not (path := model_path(path)).is_file():
        raise InputError(
            f"There is no model file {path}. `phenotax train` writes one, and `phenotax models` lists ready-made ones."
        )
    if not is_model_file(path):
        raise InputError(
            f"{path} is not a phenotax model, whose name would end in .phenotax. If it holds samples, give it as the"
            " table, after the model."
        )
    if not zipfile.is_zipfile(path):
        raise InputError(
            f"{path} is not a phenotax model, or is only a part of one. Copy it again, or train it again."
        )
    try:
        with zipfile.ZipFile(path) as file:
            manifest = archive.read_manifest(file)
            if manifest["format"] <= schema.FORMAT:
                content = schema.upgraded(archive.verified(file, manifest), manifest["format"])
                return _checked(archive.decode(file, content, schema.LAYOUTS, schema.BUILDERS))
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
    outputs, width = model.target.outputs, sum(len(part.features) for part in model.tables.values())
    sound = (
        isinstance(model, FittedModel)
        and all(isinstance(name, str) for name in (*model.tables, *model.target.classes))
        and model.decision_weights.shape == (len(model.target.classes),)
        and model.prior.shape == (outputs,)
        and model.weighting.weights.shape == (len(model.tables),)
        and all(_is_sound(part, outputs) for part in model.tables.values())
        and np.isfinite(model.fusion.logits(_probe(width))).sum() == outputs
        and (model.genus_model is None or _checked(model.genus_model).target == model.target)
    )
    if not sound:
        raise ValueError("its parts don't fit together")
    return model


def _is_sound(part: TableModel, outputs: int) -> bool:
    probe = _probe(len(part.features))
    return (
        len(part.lineages) == len(part.features)
        and all(isinstance(name, str) for name in part.features)
        and part.ensemble.offset.shape == (outputs,)
        and part.fits(probe)
        and all(_member_fits(member, probe) for member in part.ensemble.members)
    )


def _member_fits(member: Member, probe: np.ndarray) -> bool:
    inputs = member.transform.apply(probe).shape[1]
    reads_beyond = isinstance(member.predictor, Trees) and member.predictor.feature.max() >= inputs
    return member.typical is not None and len(member.typical) == inputs and not reads_beyond


def _probe(width: int) -> np.ndarray:
    return np.full((1, width), 1 / max(width, 1), np.float32)
