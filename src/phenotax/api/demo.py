"""The whole job on a simulated cohort: `demo`."""

from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from phenotax.api.results import Result
from phenotax.api.simulate import COHORT_FILES, write_cohort
from phenotax.api.train import train
from phenotax.data.table import Table
from phenotax.files import StrPath
from phenotax.io.outputs import OutputFolder
from phenotax.io.write import write_table, write_tsv
from phenotax.options import TrainOptions, check_options
from phenotax.run.runner import Progress
from phenotax.synthetic.simulation import planted_cohort

TRAINING, NEW = 200, 10
NEW_SAMPLES = "new-samples.tsv"
FILES = (NEW_SAMPLES, "new-predictions.tsv", "planted-taxa.tsv")


def demo(
    out: StrPath = "phenotax-demo", *, progress: Progress | None = None, **options: Unpack[TrainOptions]
) -> Result:
    """Simulate a cohort with planted taxa, train on it, and score ten more samples. Options go to `train`."""
    options = check_options(options, TrainOptions)
    Result.folder(out)
    inputs, extras = OutputFolder(out, "demo", COHORT_FILES), OutputFolder(out, "demo predict", FILES)
    table, metadata, new, planted = demo_cohort(options["seed"])
    write_cohort(inputs, table, metadata)
    result = train(
        Path(out, COHORT_FILES[0]), Path(out, COHORT_FILES[1]), "label", out=out, progress=progress, **options
    )

    def write(draft: Path) -> None:
        write_table(new, draft / FILES[0])
        write_tsv(result.model.predict(new, explain=True), draft / FILES[1])
        directions = ["higher in case" if sign > 0 else "lower in case" for sign in planted.values()]
        write_tsv(pd.DataFrame({"feature": list(planted), "direction": directions}), draft / FILES[2])

    extras.replace(write)
    return result


def demo_cohort(seed: int) -> tuple[Table, pd.DataFrame, Table, dict[str, int]]:
    """The training table, its metadata, the new samples, and each planted taxon's direction."""
    table, metadata, planted = planted_cohort(TRAINING + NEW, seed=seed)
    training, new = np.split(np.arange(TRAINING + NEW), [TRAINING])
    return table.take(training), metadata[:TRAINING], table.take(new), planted
