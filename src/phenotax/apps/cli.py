"""The command line. It only parses, calls and prints."""

import errno
import gc
import os
import re
import sys
import warnings
from dataclasses import make_dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, CycloptsError, Group, Parameter

import phenotax
from phenotax import options
from phenotax.apps import terminal
from phenotax.errors import InputError

# How the loader, threads and XLA say that they found no memory, none of which raises MemoryError.
_OUT_OF_MEMORY = re.compile(
    "failed to map segment|cannot allocate|bad_alloc|can't start new thread|RESOURCE_EXHAUSTED|without exception set",
    re.IGNORECASE,
)
app = App(
    name="phenotax",
    help="Predict a host's phenotype from microbiome profiles. To see it work, run: phenotax demo",
    help_format="plaintext",
    version=phenotax.__version__,
    default_parameter=Parameter(negative_iterable=(), negative_bool=()),
)

HEADINGS = {
    options.Reading: Group("Reading", sort_key=1),
    options.Labelling: Group("Label", sort_key=2),
    options.Validation: Group("Validation", sort_key=3),
    options.Settings: Group("Model settings (each model has its own defaults)", sort_key=4),
    options.Running: Group("Running", sort_key=5),
}


def _flags(verb: type) -> Any:
    """The annotation that gives a command one flag for each of its verb's options."""
    fields = []
    for name, option in options.described(verb).items():
        kind: Any = Literal[option.choices] if option.choices else option.kind
        negative = "no-" if option.kind is bool and option.default is not False else ()
        # Simulation's `classes` has the name of a labelling option, so the whole option is compared.
        heading = next(
            (h for group, h in HEADINGS.items() if options.described(group).get(name) == option), "Parameters"
        )
        flag = Parameter(
            help=option.help, group=heading, negative_bool=negative, consume_multiple=option.many
        )
        fields.append(
            (name, Annotated[(tuple[kind, ...] if option.many else kind) | None, flag], option.default)
        )
    flags = make_dataclass(
        verb.__name__, fields, namespace={"__module__": __name__}, kw_only=True, eq=False, repr=False
    )
    return Annotated[flags | None, Parameter(name="*")]


TABLES = "One table, several, or a folder of per-sample profiles."
Tables = Annotated[list[Path], Parameter(help=TABLES)]
# They may instead follow --metadata, which takes several files.
CohortTables = Annotated[list[Path] | None, Parameter(help=TABLES)]
Metadata = Annotated[
    Path | None, Parameter(help="A sheet with a row for each sample, unless the table holds the label.")
]
Sheets = Annotated[
    list[Path] | None,
    Parameter(
        help="A sheet with a row for each sample, or one for each study. The table may hold the label instead.",
        consume_multiple=True,
    ),
]
Label = Annotated[str, Parameter(help="The column of the metadata to predict.")]
Folder = Annotated[Path, Parameter(help="The folder to write to.")]
ReadingFlags: Any = _flags(options.Reading)
TrainFlags: Any = _flags(options.TrainOptions)
CompareFlags: Any = _flags(options.CompareOptions)
PredictFlags: Any = _flags(options.PredictOptions)
AdaptFlags: Any = _flags(options.AdaptOptions)
ValidateFlags: Any = _flags(options.ValidateOptions)
AugmentFlags: Any = _flags(options.AugmentOptions)
SimulateFlags: Any = _flags(options.Simulation)
RunFlags: Any = _flags(options.Running)


def _options(flags: Any) -> Any:
    return vars(flags) if flags else {}


def _with_stray(tables: list[Path] | None, flags: Any) -> list[Path] | None:
    """The first table, which --also takes too in `--also NAME=FILE TABLE`, and must then give back."""
    also = _options(flags).get("also") or ()
    if tables or not (strays := [entry for entry in also[1:] if "=" not in entry]):
        return tables
    flags.also = tuple(entry for entry in also if entry not in strays)
    return list(map(Path, strays))


def _apart(tables: list[Path] | None, metadata: list[Path] | None) -> tuple[list[Path], list[Path] | None]:
    """The tables and the sheets. In `--metadata SHEET TABLE`, the flag takes both, and only their content tells."""
    tables, (first, *later) = tables or [], metadata or [Path()]
    if not later:
        return tables, metadata
    from phenotax.io.sheets import holds_profiles

    strays = [path for path in later if holds_profiles(path)] if tables or later[1:] else []
    strays = strays if tables else strays or later
    return tables + strays, [first, *(path for path in later if path not in strays)]


@app.command(sort_key=0)
def demo(*, out: Folder = Path("phenotax-demo"), flags: RunFlags = None) -> None:
    """Simulate a cohort, train on it, write a report and score new samples."""
    with terminal.progress_bar() as progress:
        result = phenotax.demo(out, progress=progress, **_options(flags))
    terminal.show_result(result, out)
    terminal.say(f"Predictions for ten new samples: {out / 'new-predictions.tsv'}")


@app.command(sort_key=1)
def train(
    table: CohortTables = None,
    /,
    *,
    metadata: Sheets = None,
    label: Label,
    out: Folder = Path("phenotax-out"),
    flags: TrainFlags = None,
) -> None:
    """Cross-validate a model, then fit it on every sample."""
    with terminal.progress_bar() as progress:
        result = phenotax.train(
            *_apart(_with_stray(table, flags), metadata), label, out=out, progress=progress, **_options(flags)
        )
    terminal.show_result(result, out)


@app.command(sort_key=2)
def compare(
    table: CohortTables = None,
    /,
    *,
    metadata: Sheets = None,
    label: Label,
    out: Folder = Path("phenotax-compare"),
    flags: CompareFlags = None,
) -> None:
    """Test several models on the same splits."""
    with terminal.progress_bar() as progress:
        result = phenotax.compare(
            *_apart(_with_stray(table, flags), metadata), label, out=out, progress=progress, **_options(flags)
        )
    terminal.show_comparison(result.evaluation, out)


@app.command(sort_key=3)
def predict(
    model: Path, table: CohortTables = None, /, *, out: Path | None = None, flags: PredictFlags = None
) -> None:
    """Score new samples with a saved model.

    Args:
        model: A model.phenotax file.
        out: The file to write; standard output by default.
    """
    from phenotax.api.predict import predict_and_check

    frame, outside = predict_and_check(
        model, _with_stray(table, flags), out, options.check_options(_options(flags), options.PredictOptions)
    )
    if out is None:
        terminal.show_frame(frame)
    terminal.show_predictions(frame, outside)
    if flags and flags.pages:
        terminal.say(f"Each sample has a page. Open {flags.pages / 'index.html'}", "bold")


@app.command(sort_key=3.5)
def validate(
    model: Path,
    table: Tables,
    /,
    *,
    metadata: Metadata = None,
    label: str,
    out: Folder = Path("phenotax-validate"),
    flags: ValidateFlags = None,
) -> None:
    """Test a saved model on an outside cohort, and write a report.

    Args:
        model: A model.phenotax file.
        label: The column of the metadata with the truth.
    """
    result = phenotax.validate(model, table, metadata, label, out=out, **_options(flags))
    terminal.show_validation(result, out)


@app.command(sort_key=3.7)
def adapt(
    model: Path,
    table: Tables,
    /,
    *,
    metadata: Metadata = None,
    label: str | None = None,
    out: Path,
    flags: AdaptFlags = None,
) -> None:
    """Make a new model file for the laboratory that a table came from.

    Args:
        model: A model.phenotax file.
        label: The column with some samples' labels. About ten controls are enough.
        out: The model file to write.
    """
    from phenotax.api.adapt import adapt_and_note

    checked = options.check_options(_options(flags), options.AdaptOptions)
    terminal.show_adapted(*adapt_and_note(model, table, metadata, label, out, checked), out)


@app.command(sort_key=3.8)
def serve(
    model: Path | None = None,
    /,
    *,
    port: int = 0,
    upload_limit: float = 2,
    browser: Annotated[bool, Parameter(negative_bool="no-")] = True,
) -> None:
    """Train and use models on a page in your own browser.

    Args:
        model: A model.phenotax file to start with.
        port: The port on this computer; 0 is any free one.
        upload_limit: The gigabytes of files that one tab may hold.
        browser: Open the page at once.
    """
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise InputError("The page needs two more libraries. Install phenotax with its `web` extra.")
    from phenotax.apps.web import server

    server.serve(model, port, upload_limit, browser)


@app.command(sort_key=4)
def inspect(file: list[Path], /, *, json: bool = False, flags: ReadingFlags = None) -> None:
    """Say what a table, a metadata sheet or a model holds.

    Args:
        file: Files, or folders of profiles.
        json: Write one line of JSON for each.
    """
    for path in file:
        terminal.show_description(path, phenotax.inspect(path, **_options(flags)), json)


@app.command(sort_key=5)
def convert(table: Tables, /, *, out: Path, flags: ReadingFlags = None) -> None:
    """Merge profiles into one table, in the source's units.

    Args:
        out: The file to write: .tsv or .biom.
    """
    terminal.show_table(phenotax.convert(table, out, **_options(flags)), out)


@app.command(sort_key=6)
def simulate(*, out: Folder, flags: SimulateFlags = None) -> None:
    """Write table.tsv and metadata.tsv, by MetaNN's generator."""
    terminal.show_table(phenotax.simulate(out, **_options(flags))[0], out)


@app.command(sort_key=7)
def augment(
    table: Tables, /, *, metadata: Metadata = None, label: Label, out: Folder, flags: AugmentFlags = None
) -> None:
    """Add negative binomial samples to a table. To validate a model with them, use train --augment."""
    terminal.show_table(phenotax.augment(table, metadata, label, out=out, **_options(flags))[0], out)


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
    except (OSError, MemoryError, ImportError, RuntimeError, SystemError) as error:
        if isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(str(error)):
            terminal.say("Error: Out of memory. Try fewer --jobs, or a higher --rank.", "red")
            return 1
        if not isinstance(error, OSError):
            raise
        cause = "Standard output is closed" if error.errno == errno.EBADF else error.strerror or error
        terminal.say(f"Error: {cause}{f': {error.filename}' if error.filename else ''}.", "red")
        return 1 if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO) else 2
    except KeyboardInterrupt:
        terminal.say("Stopped. If any fits had finished, the same command resumes from them.")
        return 130
    return 0


def main() -> None:
    """The `phenotax` program."""
    # Python gives None for a closed stream. Output then fails when it is written, and messages go nowhere.
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    # scikit-learn's baselines say this of many small classes, once for each tree.
    warnings.filterwarnings("ignore", "The number of unique classes")
    # Imports and figures make many small objects that stay, so searching them for garbage is mostly lost time.
    gc.set_threshold(500_000)
    status = run(sys.argv[1:])
    sys.stderr.flush()
    # Python's own exit would wait for fits that are still running, and unloads the libraries slowly.
    os._exit(status)
