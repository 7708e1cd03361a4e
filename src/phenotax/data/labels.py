"""Turning a metadata column into classes or numbers to predict."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from phenotax.data.cells import folded
from phenotax.data.metadata import Metadata, class_key, encode, note_missing_words, numbers
from phenotax.data.numerals import NUMBER, to_floats
from phenotax.data.target import Classes, Continuous, Target
from phenotax.errors import InputError, counted, some
from phenotax.notices.notice import Notice, left_out
from phenotax.options import Labelling

MAX_CODES = 10
# Surest first: of 'healthy' and 'non-responder', healthy is the reference.
_NEGATIVE = (
    r"(?:healthy[ _-]?)?(?:controls?|ctrl?|ctl|con)|healthy|hc|normal|negative|neg|no|false|none|absent|-|0",
    r".*(?:control|healthy).*|non[ _-]?[^\W_]+"
    r"|(?:not?[ _-]|un(?:affected|treated|exposed|infected)).*|.*[ _-]neg(?:ative)?",
    r"n|h|nc|hv|td|nr|well|lean|placebo|sham|vehicle|baseline|before|pre|wt|wild[ _-]?type|benign|low|never|remission",
    r"non.*",  # Last, since it may deny only its first word, as in 'nonalcoholic steatohepatitis'.
)
_DENIAL = re.compile(r"no[nt]?|un|without|wo|never|neg(?:ative)?|free|absent|-")
# Signs and the marks within numbers carry meaning, as in HIV- and 1.5.
_PUNCTUATION = re.compile(r"[\s_\u200b\ufeff]|[.,;:](?!\d)|(?<=[^\W\d])-(?=[^\W\d])")
# A heading that ends in an amount, with or without its unit. 'age_group' doesn't.
_AMOUNT = re.compile(
    r"(?:.*[\W_])?(?:age|ph|bmi|score|count|weight|years|months|weeks|days)(?: ?\(.*\))?", re.IGNORECASE
)


def interpret(series: pd.Series, sheet: Metadata, options: Labelling) -> tuple[Target, tuple[Notice, ...]]:
    """What a label holds, and notes on what was assumed. `series` is its column of the sheet, once aligned."""
    label, where = str(series.name), f"Column {series.name!r} of {sheet.source}"
    classes, positive, task = options.get("classes"), options.get("positive"), options.get("task", "auto")
    if classes or positive is not None:
        if task == "regression":
            raise InputError(
                "--classes and --positive choose classes, so they can't go with --task regression."
            )
        task = "classification"
    elif task == "auto" and label in sheet.categorical:
        task = "classification"
    # QIIME 2 itself declares every column of 0 and 1 numeric when it saves a sheet.
    elif task == "auto" and label in sheet.numeric and series.nunique() > 2:
        task = "regression"
    known = series.notna().to_numpy()
    taken = "" if known.all() else note_missing_words(sheet, list(series.index), label)
    cause = None if known.all() else _only_on_first_rows(sheet, label)
    if not known.any():
        raise InputError(f"{where} is empty for every sample.{taken} {cause or 'Choose another --label.'}")
    notes = [*left_out("no-label", series.index[~known], missing=taken), *([cause] if cause else [])]
    values = numbers(series)
    if values is None and task != "classification":
        _refuse_stray_text(series[known], where, task)
    if values is not None and task == "auto":
        task = "classification" if _are_codes(values[known], label) else "regression"
        notes.append(Notice("label-numbers/codes" if task == "classification" else "label-numbers/amounts"))
    if values is not None and task == "regression":
        if np.ptp(values[known]) == 0:
            raise InputError(
                f"{where} is {values[known][0]:g} for every sample, so there is nothing to predict."
            )
        return Continuous(label), tuple(notes)
    names = _classes(series[known], values is not None, where, classes, positive, str(taken))
    if values is None and not classes:
        notes += _respelled(series[known], names, sheet.source)
    other = series[known & (encode(series, names) < 0)]
    notes += left_out("other-classes", other.index, classes=sorted(set(other)))
    if len(names) == 2 and positive is None:
        notes.append(Notice("positive-class", name=names[1]))
    return Classes(label, names), tuple(notes)


def _are_codes(values: np.ndarray, heading: str) -> bool:
    distinct = np.unique(values)
    if len(distinct) <= 2:
        return True
    whole = bool((distinct == distinct.round()).all()) and len(values) >= 2 * len(distinct)
    small = len(distinct) <= MAX_CODES and distinct[0] >= -1 and distinct[-1] <= len(distinct) + 1
    return whole and (small or len(distinct) == 3) and not _AMOUNT.fullmatch(heading)


def _only_on_first_rows(sheet: Metadata, label: str) -> Notice | None:
    """A note if the label is written once for each value of some column, on the first of its several rows."""
    if label not in sheet.cells:
        return None
    is_written = sheet.cells[label] != ""
    for name, cells in sheet.cells.items():
        is_first = ~cells.duplicated()
        has_repeats = 2 * (is_first & cells.duplicated(keep=False)).sum() > is_first.sum() > 2
        if has_repeats and is_first[is_written].all() and is_written[is_first].mean() > 0.75:
            return Notice("label-on-first-row", label=label, column=name)
    return None


def _refuse_stray_text(labels: pd.Series, where: str, task: str) -> None:
    """A few words among amounts would otherwise make every amount a class."""
    stray = ~np.isfinite(to_floats(labels.tolist()))
    if task == "regression" or (stray.mean() < 0.5 and labels[~stray].nunique() > MAX_CODES):
        raise InputError(
            f"{where} should hold numbers, but sample {labels.index[stray][0]!r} has {labels[stray].iloc[0]!r}. "
            "Correct or empty such cells, or use --task classification."
        )


def _respelled(labels: pd.Series, names: Sequence[str], source: str) -> list[Notice]:
    """Notes on classes that differ from a larger one only in punctuation. One with a single sample is a slip."""
    sizes, notes = Counter(labels), []
    usual: dict[str, str] = {}
    for name in sorted(names, key=lambda name: -sizes[name]):
        like = usual.setdefault(_PUNCTUATION.sub("", name).casefold(), name)
        if folded(like) != folded(name):  # Genotypes differ in case alone.
            said = Notice(
                "class-respelled",
                label=labels.name,
                source=source,
                name=name,
                samples=list(labels.index[labels == name]),
                usual=like,
                usual_count=sizes[like],
                rule=f"{name}={like}",
            )
            if sizes[name] == 1:
                raise InputError(str(said))
            notes.append(said)
    return notes


def _classes(
    labels: pd.Series,
    numeric: bool,
    where: str,
    chosen: Sequence[str] | None,
    positive: str | None,
    hint: str,
) -> tuple[str, ...]:
    found = sorted(set(map(class_key, labels) if numeric else labels))
    names = sorted(found, key=lambda name: to_floats([name])[0] if numeric else folded(name))

    def place(name: str) -> int:
        return int(encode(pd.Series([name], dtype=object), found)[0])

    def named(name: str, option: str) -> str:
        if place(name) < 0 or found[place(name)] not in names:
            raise InputError(f"{where} has no class {name!r} for {option}. It has {some(names, 12)}.{hint}")
        return found[place(name)]

    if chosen:
        if len(chosen) == 1 and place(chosen[0]) < 0:
            chosen = str(chosen[0]).split(",")
        names = list(dict.fromkeys(named(name, "--classes") for name in chosen))
    if len(names) < 2:
        raise InputError(
            f"{where} has only one class to compare, {names[0]!r}. At least two are needed.{hint}"
        )
    if not chosen and len(names) > max(2, len(labels) / 2):
        commonest = some(name for name, _ in Counter(labels).most_common())
        raise InputError(
            f"{where} has {len(names):,} classes among {counted(len(labels), 'sample')} ({commonest}), too many "
            "to learn. Choose another --label, or pick some with --classes."
        )
    if positive is not None:
        last = named(positive, "--positive")
        if len(names) > 2:
            raise InputError(
                f"--positive needs two classes, but {where} has {some(names, 12)}. Pick two with --classes."
            )
        return (*(name for name in names if name != last), last)
    if len(names) == 2 and not all(map(NUMBER.fullmatch, names)):
        return _control_first(*names)
    return tuple(names)


def _control_first(first: str, second: str) -> tuple[str, str]:
    for plain, denied in ((first, second), (second, first)):
        if _denies(denied, plain):  # Of healthy and unhealthy, it is the plain name that is the control.
            is_control = _unlike_a_control(plain) < len(_NEGATIVE) - 1
            return (plain, denied) if is_control else (denied, plain)
    return (second, first) if _unlike_a_control(second) < _unlike_a_control(first) else (first, second)


def _denies(name: str, other: str) -> bool:
    """Whether a name is the other with a negation put in: NObact and bact, or tumour-free and tumour."""
    name, other = (re.sub(r"[^\w+-]|_|-(?!$)", "", folded(text)) for text in (name, other))
    # What one affirms, the other leaves out.
    other = (
        re.sub(r"with|pos(?:itive)?$|\+$", "", other)
        if re.search(r"without|neg(ative)?$|-$", name)
        else other
    )
    cuts = (i for i in range(len(other) + 1) if name.startswith(other[:i]) and name[i:].endswith(other[i:]))
    return any(_DENIAL.fullmatch(name[i : i + len(name) - len(other)]) for i in cuts)


def _unlike_a_control(name: str) -> int:
    return next((i for i, words in enumerate(_NEGATIVE) if re.fullmatch(words, folded(name))), len(_NEGATIVE))
