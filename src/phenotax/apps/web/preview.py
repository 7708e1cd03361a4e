"""What phenotax makes of the files and options so far, found by the steps that a run begins with."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from phenotax.api.adapt import check_model
from phenotax.api.for_model import read_for
from phenotax.api.inputs import MAIN, label_sheet, read_cohort, read_inputs
from phenotax.api.model import load
from phenotax.api.model_covariates import with_model_covariates
from phenotax.api.tables import stated_kinds
from phenotax.api.train import check_together, method_for
from phenotax.apps.web.fields import GROUPS, WITH_MODEL
from phenotax.apps.web.sorting import refuse_packed_results
from phenotax.checks import CHECKS
from phenotax.data.known_labels import known_labels
from phenotax.data.metadata import Metadata
from phenotax.data.table import TAXA, Table
from phenotax.data.targets_table import TARGETS, as_labels
from phenotax.design.columns import with_source_files
from phenotax.io.contents import blaming
from phenotax.io.describe import describe_sheet
from phenotax.io.read import read_table
from phenotax.io.request import Roles
from phenotax.io.sheets import holds_profiles, read_metadata
from phenotax.model.fitted import FittedModel
from phenotax.notices.notice import Notice, findings_of, notes_of
from phenotax.options import Reading, TrainOptions, check_options, pick
from phenotax.report.text.model import model_card
from phenotax.run.experiment import Experiment
from phenotax.synthetic.marks import without_synthetic

# A label with more values than this gets no list in which to merge them.
MAX_CLASSES = 40
PLAINER = {"table": "plain table", "other": "shares"}


def look(arguments: dict[str, Any], verb: str, say: Callable[..., None]) -> None:
    """Say each part as soon as it is known, so that a later error leaves the earlier parts in view.

    It refuses what a run would refuse before its first fit.
    """
    tables, label = arguments.pop("table", []), arguments.pop("label", None)
    paths = np.atleast_1d(arguments.pop("metadata", [])).tolist()
    model = None
    if verb in WITH_MODEL and (file := arguments.pop("model", None)):
        with blaming(file):
            model = load(file).fitted
        say(model=card_of(model))
    for path in tables:
        refuse_packed_results(path)
    sheets = [read_metadata(path) for path in paths]
    if sheets:
        say(columns=_columns(sheets))
    options: Any = check_options(arguments, GROUPS[verb])
    if verb == "train":
        check_together(options)
    elif model and verb == "adapt":
        check_model(model, options)
    if not tables and not (model and "also" in arguments):
        return
    if model:
        read = read_for(model, tables, arguments, paths[0] if paths else None, label)
        found = {name: [table] for name, table in read.items()}
        scorer = model.for_tables(read)
        say(read=_read(found))
        if scorer is not model:  # The scores of the model itself say nothing of these samples.
            say(model=card_of(scorer), by_genus=str(model.genus_notice(read.first)))
    elif not (label and sheets and verb == "train"):  # Otherwise joining reads them.
        found = _unjoined(tables, paths, sheets, label if verb != "screen" else None, arguments)
        say(read=_read(found))
    if tables and not sheets:
        say(columns=_columns(_own_sheets(next(iter(found.values()))[0], tables)))
    if "targets" in arguments:
        say(targets=_targets(tables, paths, options))
    if label and verb == "train":
        _cohort(tables, paths, label, options, say)
    elif label and model and tables:
        sheet = label_sheet(read.first, tables, paths[0] if paths else None, label)
        known_labels(model.target, read.first, sheet, label, options)


def card_of(model: FittedModel) -> dict[str, Any]:
    """What a model says of itself, with its classes and the tables that it takes."""
    tables = [{"name": name, "kind": part.kind.name} for name, part in model.tables.items()]
    return model_card(model) | {"tables": tables, "classes": model.target.classes}


def _unjoined(
    tables: list[str], paths: list[str], sheets: list[Metadata], label: str | None, arguments: dict[str, Any]
) -> dict[str, list[Table]]:
    """The profiles, which are a table for each study if there are several, and any other data."""
    also = arguments.get("also", {})
    name = MAIN if TAXA in also else TAXA
    kinds = stated_kinds(arguments.get("values"), [name, *also, TARGETS])
    hint = set().union(*(sheet.values() for sheet in sheets))
    roles = Roles(label or "", (label,) if label else (), headings=tuple(n for s in sheets for n in s.cells))
    read = partial(read_table, sample_hint=hint, ignore=paths, roles=roles)
    reading = pick(arguments | {"values": kinds.get(name)}, Reading)
    profiles = [read(one, **reading) for one in (tables if sheets[1:] else [tables])]
    hint.update(*(table.samples for table in profiles))
    return {name: profiles} | {own: [read(files, values=kinds.get(own))] for own, files in also.items()}


def _own_sheets(table: Table, paths: list[str]) -> list[Metadata]:
    """What a table's file says of its samples: within the table, or apart from it, as in a workbook."""
    if table.sheet:
        return [table.sheet]
    if paths[1:] or holds_profiles(Path(paths[0])):
        return []
    sheet = read_metadata(paths[0])
    is_the_table = 2 * sheet.cells.columns.isin([*table.samples, *table.features]).mean() >= 1
    return [] if is_the_table else [sheet]


def _columns(sheets: list[Metadata]) -> dict[str, dict[str, Any]]:
    """Each column of any sheet, as `inspect` describes it."""
    columns: dict[str, dict[str, Any]] = {}
    for sheet in sheets:
        for name, column in describe_sheet(sheet, MAX_CLASSES)["columns"].items():
            if earlier := columns.get(name):
                values = Counter(earlier["values"]) + Counter(column["values"])
                column["values"] = dict(values.most_common())
                column["distinct"] = max(len(values), earlier["distinct"], column["distinct"])
                if "min" in earlier and "min" in column:
                    column |= {
                        "min": min(earlier["min"], column["min"]),
                        "max": max(earlier["max"], column["max"]),
                    }
            columns[name] = column
    return columns


def _targets(tables: list[str], sheets: list[str], options: Any) -> dict[str, dict[str, Any]]:
    """Each feature of the targets, in the form of a column of numbers."""
    targets = read_inputs(tables, sheets, Roles(), options).targets
    assert targets
    return {
        name: {"distinct": values.nunique(), "values": {}, "min": values.min(), "max": values.max()}
        for name, values in as_labels(targets)[0].items()
    }


def _read(found: dict[str, list[Table]], notices: Sequence[Notice] = ()) -> dict[str, Any]:
    """How many samples there are, what each kind of data holds, and what was assumed."""
    notes = (note for tables in found.values() for table in tables for note in table.notes)
    return {
        "samples": sum(len(table.samples) for table in next(iter(found.values()))),
        "tables": [_kind(name, tables) for name, tables in found.items()],
        "notes": list(dict.fromkeys(map(str, [*notes, *notes_of(notices)]))),
    }


def _kind(name: str, tables: list[Table]) -> dict[str, Any]:
    words = (word for table in tables for word in (table.format, table.unit, table.rank))
    return {
        "name": name,
        "samples": sum(int(table.present().sum()) for table in tables),
        "features": len({feature for table in tables for feature in table.features}),
        "are_shares": tables[0].kind.is_relative,
        "read_as": ", ".join(dict.fromkeys(PLAINER.get(word, word) for word in words if word)),
    }


def _cohort(
    tables: list[str], sheets: list[str], label: str, options: TrainOptions, say: Callable[..., None]
) -> None:
    cohort = without_synthetic(read_cohort(tables, sheets, label, options))
    cohort, options = with_model_covariates(cohort, options)
    experiment = Experiment.set_up(with_source_files(cohort), options)
    cohort, design, plan = experiment.cohort, experiment.design, experiment.plan
    classes, notices = cohort.target.classes, cohort.notices + design.notices + plan.notices
    say(
        read=_read({name: [table] for name, table in cohort.tables.items()}, notices),
        cohort={
            "subjects": design.subjects,
            "by_likeness": design.source == "profiles",
            "studies": len(design.study_names),
            "classes": {name: int((cohort.y == c).sum()) for c, name in enumerate(classes)},
            "validation": plan.description,
            "findings": list(map(str, findings_of(notices))),
            "roles": [(role.column.name, role.name, role.evidence) for role in design.roles],
        },
    )
    method = method_for(cohort, options)
    method.check_tables(cohort.tables)
    for check in CHECKS:
        check.tasks(experiment, method)
