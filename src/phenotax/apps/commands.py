"""The commands. Each only calls its verb and prints, and its docstring is its help."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Group, Parameter

import phenotax
from phenotax import options
from phenotax.apps import terminal
from phenotax.apps.flags import MAIN, flags_of, given, tables_and_sheets, with_stray
from phenotax.errors import InputError

app = App(
    name="phenotax",
    help="Predict a host's phenotype from microbiome profiles.\n\nTo see it work, run: phenotax demo\n\n"
    "For a command's options, run: phenotax train --help",
    help_format="plaintext",
    version=phenotax.__version__,
    default_parameter=Parameter(negative_iterable=(), negative_bool=()),
    group_arguments=Group("Files", sort_key=0),
    group_parameters=MAIN,
    group_commands=Group("About", sort_key=4),
)
START = Group("Make a model", sort_key=1)
USE = Group("Use a saved model", sort_key=2)
FILES = Group("Work with files", sort_key=3)

# They may instead follow --metadata or --also, which take several files.
TableFiles = Annotated[
    list[Path] | None,
    Parameter(
        help="One table, several, or a folder of per-sample profiles. It can be text, xlsx, .qza, .biom or an R"
        " object such as phyloseq's."
    ),
]
ModelFile = Annotated[Path, Parameter(help="A model.phenotax file, or a name from `phenotax models`.")]
MetadataFile = Annotated[
    Path | None,
    Parameter(help="A sheet with a row for each sample, unless the table holds the label.", metavar="FILE"),
]
MetadataFiles = Annotated[
    list[Path] | None,
    Parameter(
        help="A sheet with a row for each sample, or one for each study. Leave it out if the table holds the label.",
        metavar="FILE...",
        consume_multiple=True,
    ),
]
Column = Annotated[str | None, Parameter(metavar="COLUMN")]
Label = Annotated[Column, Parameter(help="The column to predict. Leave it out to see the columns.")]
File = Annotated[Path, Parameter(metavar="FILE")]
Folder = Annotated[Path, Parameter(help="The folder to write to.", metavar="FOLDER")]
ReadingFlags: Any = flags_of(options.Reading)
ConvertFlags: Any = flags_of(options.Reading, "rank", "taxonomy")
TrainFlags: Any = flags_of(options.TrainOptions, "positive", "subject", "study", "rank", "panel", "also")
CompareFlags: Any = flags_of(options.CompareOptions, "model", "ablate", "subject", "study", "rank", "also")
ScreenFlags: Any = flags_of(options.ScreenOptions, "targets", "covariate", "subject", "study", "rank")
PredictFlags: Any = flags_of(options.PredictOptions)
AdaptFlags: Any = flags_of(options.AdaptOptions, "prevalence")
ValidateFlags: Any = flags_of(options.ValidateOptions, "relabel")
AugmentFlags: Any = flags_of(options.AugmentOptions, "augment")
SimulateFlags: Any = flags_of(options.Simulation, *options.described(options.Simulation))
RunFlags: Any = flags_of(options.Running)


def _command(group: Group, place: int, usage: str) -> Any:
    return app.command(group=group, sort_key=place, usage=f"Usage: phenotax {usage} [OPTIONS]")


@_command(START, 1, "demo")
def demo(*, out: Folder = Path("phenotax-demo"), flags: RunFlags = None) -> None:
    """Simulate a cohort, train on it, write a report and score new samples."""
    with terminal.progress_bar() as progress:
        result = phenotax.demo(out, progress=progress, **given(flags))
    terminal.show_result(result, out)
    terminal.say(f"Predictions for ten new samples: {out / 'new-predictions.tsv'}")


@_command(START, 2, "train TABLE... --metadata FILE --label COLUMN")
def train(
    table: TableFiles = None,
    /,
    *,
    metadata: MetadataFiles = None,
    label: Label = None,
    out: Folder = Path("phenotax-out"),
    flags: TrainFlags = None,
) -> None:
    """Cross-validate a model, write its report, and save it.

    Most runs need only a table, its metadata and the label.
    """
    with terminal.progress_bar() as progress:
        result = phenotax.train(
            *tables_and_sheets(table, metadata, flags), label, out=out, progress=progress, **given(flags)
        )
    terminal.show_result(result, out)


@_command(START, 3, "compare TABLE... --metadata FILE --label COLUMN")
def compare(
    table: TableFiles = None,
    /,
    *,
    metadata: MetadataFiles = None,
    label: Label = None,
    out: Folder = Path("phenotax-compare"),
    flags: CompareFlags = None,
) -> None:
    """Test several models on the same splits."""
    with terminal.progress_bar() as progress:
        result = phenotax.compare(
            *tables_and_sheets(table, metadata, flags), label, out=out, progress=progress, **given(flags)
        )
    terminal.show_comparison(result.evaluation, out)


@_command(START, 4, "screen TABLE... --metadata FILE")
def screen(
    table: TableFiles = None,
    /,
    *,
    metadata: MetadataFile = None,
    label: Annotated[list[str] | None, Parameter(metavar="COLUMN...", consume_multiple=True)] = None,
    out: Folder = Path("phenotax-screen"),
    flags: ScreenFlags = None,
) -> None:
    """Score many labels at once, to see which the microbiome predicts.

    Args:
        label: The columns to score. By default, every usable one.
    """
    terminal.show_screen(phenotax.screen(table or [], metadata, label, out=out, **given(flags)), out)


@_command(START, 5, "serve [MODEL]")
def serve(
    model: Path | None = None,
    /,
    *,
    port: Annotated[int, Parameter(metavar="N")] = 0,
    upload_limit: Annotated[float, Parameter(metavar="GB")] = 2,
    browser: Annotated[bool, Parameter(negative_bool="no-")] = True,
) -> None:
    """Train and use models on a page in your own browser.

    Args:
        model: A model.phenotax file, or a name from `phenotax models`, to start with.
        port: The port on this computer; 0 is any free one.
        upload_limit: The gigabytes of files that one tab may hold.
        browser: Open the page at once.
    """
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise InputError("The page needs two more libraries. Install phenotax with its `web` extra.")
    from phenotax.apps.web import server

    server.serve(model, port, upload_limit, browser)


@_command(USE, 0, "models")
def models() -> None:
    """List the ready-made models, which need no training."""
    from phenotax.api.models import references

    terminal.show_models(references())


@_command(USE, 1, "predict MODEL TABLE...")
def predict(
    model: ModelFile, table: TableFiles = None, /, *, out: File | None = None, flags: PredictFlags = None
) -> None:
    """Score new samples.

    Args:
        out: The .tsv or .csv file to write. Without it, the predictions are printed.
    """
    from phenotax.api.predict import as_frame, predict_and_check

    predicted, outside = predict_and_check(
        model, with_stray(table, flags), out, options.check_options(given(flags), options.PredictOptions)
    )
    if out is None:
        terminal.show_frame(as_frame(predicted, outside))
    terminal.show_predictions(predicted, outside)
    if flags and flags.pages:
        terminal.say(f"Each sample has a page. Open {flags.pages / 'index.html'}", "bold")


@_command(USE, 2, "validate MODEL TABLE... --metadata FILE --label COLUMN")
def validate(
    model: ModelFile,
    table: TableFiles = None,
    /,
    *,
    metadata: MetadataFiles = None,
    label: Column = None,
    out: Folder = Path("phenotax-validate"),
    flags: ValidateFlags = None,
) -> None:
    """Test a model on a labelled outside cohort, and write a report.

    Args:
        label: The column with the true labels.
    """
    result = phenotax.validate(
        model, *tables_and_sheets(table, metadata, flags), label, out=out, **given(flags)
    )
    terminal.show_validation(result, out)


@_command(USE, 3, "adapt MODEL TABLE... --out FILE")
def adapt(
    model: ModelFile,
    table: TableFiles = None,
    /,
    *,
    out: File,
    metadata: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    label: Column = None,
    flags: AdaptFlags = None,
) -> None:
    """Remake a model for the laboratory that a table came from.

    It takes ten samples or more. Labels are optional, and about ten known controls are enough.

    Args:
        out: The new model file.
        metadata: A sheet with the labels that you know, and any covariates that the model needs.
        label: The column with those labels.
    """
    from phenotax.api.adapt import adapt_and_note

    table = with_stray(table, flags)
    checked = options.check_options(given(flags), options.AdaptOptions)
    terminal.show_adapted(*adapt_and_note(model, table, metadata, label, out, checked), out)


@_command(FILES, 1, "inspect FILE...")
def inspect(
    file: list[Path],
    /,
    *,
    json: Annotated[bool, Parameter(show_default=False)] = False,
    flags: ReadingFlags = None,
) -> None:
    """Say what a table, a metadata sheet or a model holds.

    Args:
        file: Files, or folders of profiles.
        json: Write one line of JSON for each.
    """
    for path in file:
        terminal.show_description(path, phenotax.inspect(path, **given(flags)), json)


@_command(FILES, 2, "convert TABLE... --out FILE")
def convert(table: TableFiles = None, /, *, out: File, flags: ConvertFlags = None) -> None:
    """Merge profiles into one table, in the source's units.

    Args:
        out: The file to write: .tsv or .biom.
    """
    terminal.show_table(phenotax.convert(table or [], out, **given(flags)), out)


@_command(FILES, 3, "simulate --out FOLDER")
def simulate(*, out: Folder, flags: SimulateFlags = None) -> None:
    """Write table.tsv and metadata.tsv, by MetaNN's generator."""
    terminal.show_table(phenotax.simulate(out, **given(flags))[0], out)


@_command(FILES, 4, "augment TABLE... --metadata FILE --label COLUMN --out FOLDER")
def augment(
    table: TableFiles = None,
    /,
    *,
    metadata: MetadataFile = None,
    label: Label = None,
    out: Folder,
    flags: AugmentFlags = None,
) -> None:
    """Add synthetic samples to a table, as MetaNN does.

    To validate a model with them, use train --augment.
    """
    terminal.show_table(phenotax.augment(table or [], metadata, label, out=out, **given(flags))[0], out)
