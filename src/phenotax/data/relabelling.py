"""Renaming and merging a label's classes, as --relabel asks."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

import pandas as pd

from phenotax.data.cells import folded, one_spelling
from phenotax.data.metadata import Metadata, class_key, column
from phenotax.errors import InputError, some
from phenotax.notices.notice import Notice


def relabel(
    sheets: Mapping[str, Metadata], label: str, rules: Collection[str]
) -> tuple[dict[str, Metadata], tuple[Notice, ...]]:
    """The sheets with each rule OLD=NEW applied to the label, and a note that says so.

    All rules apply at once, so two can swap names. An empty NEW leaves the samples with no label. An OLD may start
    with a sheet's key and a colon, and then applies to that sheet alone.
    """
    if not rules:
        return dict(sheets), ()
    headings = {key: column(sheet.cells, label, "--label", sheet.source) for key, sheet in sheets.items()}
    values = {key: one_spelling(filter(None, sheets[key].cells[name])) for key, name in headings.items()}
    renames: dict[tuple[str, str], str] = {}
    for rule in (rule for given in rules for rule in _split(given, values)):
        cells, new = _parse(rule, values)
        if not cells:
            held = "; ".join(
                f"{sheets[key].source} has {some(sorted(set(own.values())), 12)}"
                for key, own in values.items()
            )
            raise InputError(f"--relabel {rule!r} names no value of {label!r}: {held}.")
        for cell in cells:
            if renames.setdefault(cell, new) != new:
                raise InputError(
                    f"--relabel makes {cell[1]!r} both {renames[cell]!r} and {new!r}. Give it one new name."
                )
    renamed = {}
    for key, sheet in sheets.items():
        name = headings[key]
        labels = [renames.get((key, cell), cell) for cell in sheet.cells[name]]
        cells_after = sheet.cells.assign(**{name: pd.Series(labels, sheet.cells.index, object)})
        renamed[key] = replace(sheet, cells=cells_after, numeric=sheet.numeric - {name})
    changes = (f"{old!r} to {repr(new) if new else 'no label'}" for (_, old), new in renames.items())
    return renamed, (Notice("relabelled", changes=", ".join(dict.fromkeys(changes))),)


def _split(given: str, values: Mapping[str, Mapping[str, str]]) -> list[str]:
    """The rules in one argument, as in 'CD=IBD, UC=IBD'. A comma may also be part of a name, old or new."""
    _, new = _parse(given, values)
    gaps = [gap for gap in re.finditer("[,; ]", new) if "=" in new[gap.end() :]]
    starts = [gap for gap in gaps if _parse(new[gap.end() :], values)[0]]
    # A rule after a comma that names no value is more likely a slip than a part of the new name, so it is refused.
    if not (starts := starts or [gap for gap in gaps if gap[0] != " "]):
        return [given]
    first = given.rstrip().removesuffix(new[starts[0].start() :])
    return [first, *_split(new[starts[0].end() :].strip(), values)]


def _parse(rule: str, values: Mapping[str, Mapping[str, str]]) -> tuple[list[tuple[str, str]], str]:
    """The sheets and values that a rule names, and their new name. A class such as 'BMI>=30' has its own '='."""
    cuts = [place for place, character in enumerate(rule) if character == "="]
    if not cuts:
        raise InputError(f"--relabel takes OLD=NEW, such as CD=IBD, not {rule!r}.")
    for cut in cuts:
        old = rule[:cut].strip()
        cells = [
            (key, value)
            for key, own in values.items()
            for value in spellings(old, own) or spellings(old.removeprefix(f"{key}:"), own)
        ]
        if cells:
            return cells, rule[cut + 1 :].strip()
    return [], ""


def spellings(name: str, spelled: Mapping[str, str]) -> list[str]:
    """The cells that are this value, as 'Case' is 'case' and 1.0 is 1. `spelled` is their `one_spelling`."""
    alike = [cell for cell in spelled if class_key(cell) == class_key(name)]
    # Case can be all that tells two classes apart, as it is for the genotypes AA and Aa.
    by_case = len({spelled[cell] for cell in alike}) > len({folded(cell) for cell in alike})
    return [cell for cell in alike if not by_case or spelled[cell] == spelled.get(name)]
