"""Whether several sheets mean the same classes."""

import shlex
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from phenotax.data.cohort import FILE, Cohort
from phenotax.data.labels import MAX_CODES
from phenotax.data.metadata import Metadata, class_key, numbers
from phenotax.data.numerals import to_floats
from phenotax.errors import InputError, some
from phenotax.notices.notice import Notice


def check_classes(
    cohort: Cohort, rows: pd.DataFrame, sheets: Mapping[str, Metadata], options: Mapping[str, Any]
) -> tuple[Notice, ...]:
    """Refuse a sheet whose classes seem to be the others' under new names, and report one that lost a class.

    `rows` has every sheet's rows before any were chosen.
    """
    target, findings = cohort.target, []
    used = dict(list(cohort.metadata[target.label].groupby(cohort.metadata[FILE])))
    for study, sheet in sheets.items():
        written = sorted(rows[target.label][rows[FILE] == study].dropna().unique())
        if study not in used and not options.get("where"):
            raise InputError(
                f"{sheet.source} gives no sample: its {target.label!r} has {some(written, 12) or 'no values'}. "
                "Rename its classes with --relabel OLD=NEW, or leave that study out."
            )
        if study not in used:
            findings.append(Notice("study-unused", study=study))
        elif options.get("classes") and used[study].nunique() == 1:
            chosen = set(map(class_key, target.classes))
            if others := [name for name in written if class_key(name) not in chosen]:
                findings.append(
                    Notice("study-one-class", name=used[study].iloc[0], study=study, others=others)
                )
    if target.classes and not options.get("classes"):
        _refuse_misfit(
            {sheets[str(s)].source: set(target.decode(target.encode(own)[0])) for s, own in used.items()}
        )
    return tuple(findings)


def check_numbers(labels: pd.Series, studies: pd.Series, sheets: Mapping[str, Metadata]) -> None:
    """Refuse a sheet that has words where another has amounts."""
    given = {study: labels[studies == study].dropna() for study in sheets}
    numeric = [study for study, own in given.items() if numbers(own) is not None]
    amounts = [study for study in numeric if given[study].nunique() > MAX_CODES]
    if amounts and (worded := [study for study, own in given.items() if len(own) and study not in numeric]):
        cells = given[worded[0]].unique().tolist()
        text = np.array(cells)[~np.isfinite(to_floats(cells))]
        raise InputError(
            f"{sheets[worded[0]].source} has {some(text)} for {labels.name!r}, where {sheets[amounts[0]].source} has "
            "amounts. Give those cells a number with --relabel OLD=NEW, or leave that study out."
        )


def _refuse_misfit(classes: Mapping[str, set[str]]) -> None:
    """A sheet may lack some classes, but one must have them all. Sheets of one class each are cases and controls."""
    widest = max(classes, key=lambda source: sum(own <= classes[source] for own in classes.values()))
    usual, everything = classes[widest], sorted(set().union(*classes.values()))
    odd = {source: own for source, own in classes.items() if own - usual}
    if not odd or (len(usual) == 1 and len(everything) == 2):
        return
    misfits = "; ".join(f"{source} has {some(sorted(own), 8)}" for source, own in odd.items())
    strangers = set().union(*odd.values()) - usual
    stranger = min(strangers, key=lambda name: (sum(name in own for own in classes.values()), name))
    raise InputError(
        f"The sheets' classes don't fit: {misfits}; but {widest} has {some(sorted(usual), 8)}. Give one class one "
        f"name, as with --relabel {shlex.quote(f'{stranger}=CLASS')}. If they do differ, name those to compare, as "
        f"with --classes {shlex.join(everything[:12])}."
    )
