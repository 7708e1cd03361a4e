"""The command line. It only parses, calls and prints."""

import errno
import os
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, CycloptsError, Group, Parameter

import phenotax
from phenotax import terminal
from phenotax.errors import InputError
from phenotax.options import MODELS, Labelling, Reading, Running, Settings, Simulation, Validation, given

app = App(
    name="phenotax",
    help="Predict a host's phenotype from microbiome profiles. To see it work, run: phenotax demo",
    help_format="plaintext",
    version=phenotax.__version__,
    default_parameter=Parameter(negative_iterable=(), negative_bool=()),
)


def _flattened(title: str, order: int) -> Parameter:
    return Parameter(name="*", group=Group(title, sort_key=order))


ModelName = Annotated[str, Parameter(help=f"One of {', '.join(MODELS)}.")]
Tables = Annotated[list[Path], Parameter(help="One table, several, or a folder of per-sample profiles.")]
Metadata = Annotated[Path, Parameter(help="A sheet with a row for each sample: TSV, CSV or xlsx.")]
Label = Annotated[str, Parameter(help="The column of the metadata to predict.")]
Folder = Annotated[Path, Parameter(help="The folder to write to.")]
Report = Annotated[bool, Parameter(negative="--no-report", help="Explain the model and write the report.")]
ReadingOptions = Annotated[Reading | None, _flattened("Reading", 1)]
LabelOptions = Annotated[Labelling | None, _flattened("Label", 2), Parameter(consume_multiple=True)]
ValidationOptions = Annotated[Validation | None, _flattened("Validation", 3)]
ModelOptions = Annotated[
    Settings | None,
    _flattened("Model settings (each model has its own defaults)", 4),
    Parameter(negative_bool="no-", consume_multiple=True),
]
RunOptions = Annotated[Running | None, _flattened("Running", 5)]


def _options(*groups: Any, **others: Any) -> dict[str, Any]:
    return {name: value for group in groups if group for name, value in given(group).items()} | others


def _load_lightgbm_alone() -> None:
    """LightGBM imports scikit-learn for wrappers that the ensemble never uses, which is a third of a small run.

    Only the command line may prevent that, as another program could want those wrappers.
    """
    if "sklearn" not in sys.modules:
        sys.modules["sklearn"] = None  # type: ignore[assignment]
        with suppress(OSError):  # The ensemble reports a missing library.
            import lightgbm  # noqa: F401
        del sys.modules["sklearn"]


@app.command(sort_key=0)
def demo(*, out: Folder = Path("phenotax-demo"), report: Report = True, running: RunOptions = None) -> None:
    """Simulate a cohort, train on it, write a report and score new samples."""
    _load_lightgbm_alone()
    with terminal.progress_bar() as progress:
        result = phenotax.demo(out, report=report, progress=progress, **_options(running))
    terminal.show_result(result, out)
    terminal.say(f"Predictions for ten new samples: {out / 'new-predictions.tsv'}")


@app.command(sort_key=1)
def train(
    table: Tables,
    /,
    *,
    metadata: Metadata,
    label: Label,
    model: ModelName = "ensemble",
    out: Folder = Path("phenotax-out"),
    report: Report = True,
    keep_support_vectors: bool = False,
    reading: ReadingOptions = None,
    labelling: LabelOptions = None,
    validation: ValidationOptions = None,
    settings: ModelOptions = None,
    running: RunOptions = None,
) -> None:
    """Cross-validate a model, then fit it on every sample.

    Args:
        keep_support_vectors: Save an svm, although its support vectors are training profiles.
    """
    if model == "ensemble":
        _load_lightgbm_alone()
    options = _options(reading, labelling, validation, settings, running, out=out, report=report)
    options["keep_support_vectors"] = keep_support_vectors
    with terminal.progress_bar() as progress:
        result = phenotax.train(table, metadata, label, model=model, progress=progress, **options)
    terminal.show_result(result, out)


@app.command(sort_key=2)
def compare(
    table: Tables,
    /,
    *,
    metadata: Metadata,
    label: Label,
    model: list[str] | None = None,
    ablate: bool = False,
    out: Folder = Path("phenotax-compare"),
    report: Report = True,
    reading: ReadingOptions = None,
    labelling: LabelOptions = None,
    validation: ValidationOptions = None,
    settings: ModelOptions = None,
    running: RunOptions = None,
) -> None:
    """Test several models on the same splits.

    Args:
        model: Give this once for each model; differences are from the first. A name may end in +D or +A, to
            have just dropout or augmentation on. By default ensemble, forest and lasso.
        ablate: Test each model with and without dropout and augmentation.
    """
    options = _options(reading, labelling, validation, settings, running, out=out, report=report)
    with terminal.progress_bar() as progress:
        result = phenotax.compare(
            table, metadata, label, model=model, ablate=ablate, progress=progress, **options
        )
    terminal.show_comparison(result, out)


@app.command(sort_key=3)
def predict(
    model: Path,
    table: Tables,
    /,
    *,
    out: Path | None = None,
    explain: bool = False,
    metadata: Path | None = None,
    label: str | None = None,
    reading: ReadingOptions = None,
) -> None:
    """Score new samples with a saved model.

    Args:
        model: A model.phenotax file.
        out: The file to write; standard output by default.
        explain: Name the taxa that pushed each call.
        metadata: A sheet with the samples' true labels, or the covariates that the model needs.
        label: Score the predictions against this column of the metadata.
    """
    from phenotax.formats import write_tsv

    options = _options(reading, metadata=metadata, label=label, explain=explain)
    frame = phenotax.predict(model, table, out=out, **options)
    if out is None:
        write_tsv(frame, sys.stdout)
    terminal.show_predictions(frame)


@app.command(sort_key=4)
def inspect(file: list[Path], /, *, json: bool = False, reading: ReadingOptions = None) -> None:
    """Say what a table, a metadata sheet or a model holds.

    Args:
        file: Files, or folders of profiles.
        json: Write one line of JSON for each.
    """
    for path in file:
        terminal.show_description(path, phenotax.inspect(path, **_options(reading)), json)


@app.command(sort_key=5)
def convert(table: Tables, /, *, out: Path, reading: ReadingOptions = None) -> None:
    """Merge profiles into one table, in the source's units.

    Args:
        out: The file to write: .tsv or .biom.
    """
    terminal.show_table(phenotax.convert(table, out, **_options(reading)), out)


@app.command(sort_key=6)
def simulate(
    *, out: Folder, simulation: Annotated[Simulation | None, _flattened("Simulation", 1)] = None
) -> None:
    """Write table.tsv and metadata.tsv, by MetaNN's generator."""
    terminal.show_table(phenotax.simulate(out, **_options(simulation))[0], out)


@app.command(sort_key=7)
def augment(
    table: Tables,
    /,
    *,
    metadata: Metadata,
    label: Label,
    out: Folder,
    augment: float = 1.0,
    seed: int = 0,
    reading: ReadingOptions = None,
    labelling: LabelOptions = None,
) -> None:
    """Add negative binomial samples to a table. To validate a model with them, use train --augment.

    Args:
        augment: Synthetic samples for each real one.
        seed: Decides every random choice.
    """
    options = _options(reading, labelling, augment=augment, seed=seed, out=out)
    terminal.show_table(phenotax.augment(table, metadata, label, **options)[0], out)


def run(arguments: list[str]) -> int:
    """Run a command and give its exit status: 2 for bad input, 1 for a lack of disk or memory, 130 if interrupted."""
    try:
        command, bound, _ = app.parse_args(arguments, exit_on_error=False, print_error=False)
        command(*bound.args, **bound.kwargs)
        sys.stdout.flush()
    except (InputError, CycloptsError) as error:
        terminal.say(f"Error: {error}", "red")
        return 2
    except BrokenPipeError:
        return 141
    except OSError as error:
        terminal.say(
            f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}.", "red"
        )
        return 1 if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO) else 2
    except MemoryError:
        terminal.say("Error: Out of memory. Try fewer --jobs, or a higher --rank.", "red")
        return 1
    except KeyboardInterrupt:
        terminal.say("Stopped. If any fits had finished, the same command resumes from them.")
        return 130
    return 0


def main() -> None:
    """The `phenotax` program."""
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    # scikit-learn's baselines say this of many small classes, once for each tree.
    warnings.filterwarnings("ignore", "The number of unique classes")
    status = run(sys.argv[1:])
    sys.stderr.flush()
    # Python's own exit would wait for fits that are still running, and unloads the libraries slowly.
    os._exit(status)
