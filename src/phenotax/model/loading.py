"""Opening a model file."""

import zipfile
from pathlib import Path

import numpy as np

from phenotax.covariates import Encoding
from phenotax.errors import InputError
from phenotax.features import Transform
from phenotax.files import StrPath
from phenotax.model import archive
from phenotax.model.adjustment import Adjustment
from phenotax.model.guard import Guard
from phenotax.model.mix import Member, Mix
from phenotax.model.model import FORMAT, Model
from phenotax.model.network import Network
from phenotax.model.predictors import Curves, Linear
from phenotax.model.support_vectors import SupportVectors
from phenotax.model.trees import Trees
from phenotax.version import __version__

# All that a file can ask to have built.
PARTS = (
    Model,
    Mix,
    Member,
    Transform,
    Linear,
    Curves,
    Trees,
    Network,
    SupportVectors,
    Guard,
    Adjustment,
    Encoding,
)


def is_model_file(path: StrPath) -> bool:
    """Whether a file is meant to be a model, whatever its state."""
    if Path(path).suffix == ".phenotax" or not zipfile.is_zipfile(path):
        return Path(path).suffix == ".phenotax"
    with zipfile.ZipFile(path) as file:
        return archive.MANIFEST in file.namelist()


def load(path: StrPath) -> Model:
    """Open a model file, checking that it is whole. No code in it is run."""
    if not Path(path).is_file():
        raise InputError(
            f"There is no model file {path}. `phenotax train` writes one, called model.phenotax."
        )
    try:
        with zipfile.ZipFile(path) as file:
            manifest = archive.read_manifest(file)
            if manifest["format"] <= FORMAT:
                return _checked(archive.decode(file, manifest, PARTS))
    except archive.DAMAGE as error:
        raise InputError(
            f"{path} is damaged or is not a phenotax model ({error}). Copy it again, or train it again."
        ) from error
    raise InputError(
        f"{path} is in model format {manifest['format']}, from a newer release of phenotax. "
        f"This one, {__version__}, reads up to format {FORMAT}. Upgrade phenotax."
    )


def _checked(model: Model) -> Model:
    """Parts that don't fit together fail here, on a made-up sample, and not in the middle of a user's table."""
    width, outputs = len(model.features), max(len(model.classes), 1)
    probe = np.full((1, width), 1 / max(width, 1), np.float32)
    sound = (
        isinstance(model, Model)
        and len(model.lineages) == width
        and all(isinstance(name, str) for name in (*model.features, *model.classes))
        and model.call_weights.shape == (len(model.classes),)
        and model.mix.offset.shape == (outputs,)
        and np.isfinite(model.mix.scores(probe)).sum() == outputs
        and np.isfinite(model.guard.judge(probe).coverage).all()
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
