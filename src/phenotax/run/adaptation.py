"""A saved model, remade for one laboratory from a table of its samples."""

import datetime
from dataclasses import replace
from typing import Any

import numpy as np

from phenotax.data.known_labels import KnownLabels
from phenotax.data.table import Matrix, Table, dense, membership
from phenotax.data.target import Classes, class_names
from phenotax.design.lookalikes import link_profiles
from phenotax.errors import InputError, counted, some
from phenotax.learners.adapting import Laboratory, adapt_mix
from phenotax.learners.screening import MOST_CELLS
from phenotax.model.explain import typical_inputs
from phenotax.model.fitted import FittedModel
from phenotax.model.guard import Guard
from phenotax.options import PANEL
from phenotax.taxa.names import short_name
from phenotax.version import __version__

# Summaries of fewer people than these would come close to describing one of them.
FEWEST_SAMPLES, FEWEST_SUBJECTS, FEWEST_WITH_TAXON = 10, 5, 3
# The model must know this share of a sample's reads, and the table must show this share of a training sample's taxa.
LEAST_COVERAGE, LEAST_SHOWN = 0.25, 0.15
# The cosine between mean profiles of fourth roots. Another laboratory's stools reach 0.4, and other body sites not 0.2.
LEAST_LIKENESS = 0.25
# Those of the first model's records that stay true. Its scores don't.
STILL_TRUE = ("model", "settings", "simulated", "findings", "set_aside", "kept_features")


def adapted(
    model: FittedModel, table: Table, labels: KnownLabels | None, prevalence: float | None
) -> tuple[FittedModel, tuple[str, ...]]:
    """The new model, and notes that name samples or taxa, which its file therefore doesn't hold."""
    target, scored = model.target, model.score(table, guarded=False)
    covered = np.asarray(scored.shares.sum(axis=1)) >= LEAST_COVERAGE
    shown = np.asarray((scored.shares > 0).sum(axis=0)) > 0
    _refuse_little_overlap(model, table, scored.shares, covered, shown)
    rows = _rows_to_use(covered, labels, len(model.features))
    shares = dense(scored.shares[rows])
    labelled = np.flatnonzero(labels.known[rows]) if labels else rows[:0]
    y = labels.y[rows][labelled] if labels else rows[:0]
    groups = _subjects(shares, scored.scores[rows], table.source)
    by_subject = membership(groups, np.arange(len(rows)), (groups.max() + 1, len(rows))).astype(np.float32)
    shares[:, (by_subject @ shares > 0).sum(axis=0) < FEWEST_WITH_TAXON] = 0

    assumed = _usual(model) if prevalence is None else np.array([1 - prevalence, prevalence])
    if assumed is None and not len(y):
        raise InputError(
            f"The model's file is too old to hold the mean of {target.label!r}, which adapting without labels needs. "
            "Give some samples' values with --metadata and --label, or train it again."
        )
    assumed = y.mean(keepdims=True) if assumed is None else assumed
    before = model.guard.usual.prevalence
    lost = 1 - np.minimum(before, (shares > 0).mean(axis=0)).sum() / before.sum()
    lab = Laboratory(shares, target, labelled, y, groups, assumed, prevalence is None, float(lost))
    mix = adapt_mix(model.mix, scored.scores[rows], model.lineages, lab, model.about.get("model") == PANEL)
    guard = Guard.learn(shares, mix.scores(shares).argmax(axis=1), groups, placed=table.placed_shares()[rows])
    new = replace(
        model,
        mix=mix,
        call_weights=1 / lab.prior if isinstance(target, Classes) else model.call_weights,
        typical=typical_inputs(mix, shares),
        guard=replace(guard, repairs=model.guard.repairs),  # Those that gave the shares it was adapted to
        usual=lab.prior,
        companion=None,
        about=_record(model, table, lab),
    )
    return new, (
        *scored.notes,
        *_note_left_out(table, covered),
        *_note_unreported(model, shown),
        *_note_threshold(model),
    )


def _rows_to_use(covered: np.ndarray, labels: KnownLabels | None, width: int) -> np.ndarray:
    """The samples that the model covers or, of too many to hold, the labelled ones and a fixed random choice."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(covered))
    rows = rows[np.argsort(~labels.known[rows], kind="stable")] if labels else rows
    return np.sort(rows[: MOST_CELLS // width])


def _usual(model: FittedModel) -> np.ndarray | None:
    """Format 1 has no class shares, but its call weights are those to the power −2/3."""
    if model.usual is not None or not isinstance(model.target, Classes):
        return model.usual
    return model.call_weights**-1.5 / (model.call_weights**-1.5).sum()


def _refuse_little_overlap(
    model: FittedModel, table: Table, shares: Matrix, covered: np.ndarray, shown: np.ndarray
) -> None:
    usual, profile = model.guard.usual, np.asarray((shares**0.25).sum(axis=0))
    likeness = profile @ usual.centre / (np.linalg.norm(profile) * np.linalg.norm(usual.centre) + 1e-12)
    if 2 * covered.sum() <= np.count_nonzero(table.totals()):
        sign = f"most of its samples have under {LEAST_COVERAGE:.0%} of their reads in the model's taxa"
    elif (share := usual.prevalence[shown].sum() / usual.prevalence.sum()) < LEAST_SHOWN:
        sign = f"it shows only {share:.0%} of a training sample's taxa"
    elif likeness < LEAST_LIKENESS:
        sign = "its common taxa are not those of the training samples, as if it came from another body site"
    else:
        return
    by_genus = " If it names few species, as with 16S, add --rank genus." if model.companion else ""
    raise InputError(
        f"{table.source} shares too little with the model to adapt it: {sign}. Its features are such as "
        f"{some(table.features, 2)}, and the model's such as {some(model.features, 2)}. Give an unfiltered table "
        f"from the same body site, and add any missing lineages with --taxonomy.{by_genus}"
    )


def _subjects(shares: np.ndarray, scores: np.ndarray, source: str) -> np.ndarray:
    """A code for each sample, which look-alikes share. Its likely class keeps a class from passing for one subject."""
    groups = np.unique(shares.round(5), axis=0, return_inverse=True)[1]
    if (different := groups.max() + 1) >= FEWEST_SAMPLES:
        likely = np.unique((scores - scores.mean(axis=0)).argmax(axis=1), return_inverse=True)[1]
        groups = link_profiles(shares, likely)
    if different < FEWEST_SAMPLES or groups.max() + 1 < FEWEST_SUBJECTS:
        raise InputError(
            f"{source} has {counted(different, 'different sample')}, as if from "
            f"{counted(groups.max() + 1, 'subject')}. "
            f"Adapting needs {FEWEST_SAMPLES} samples of {FEWEST_SUBJECTS} subjects or more, so that the new file "
            "describes none of them. Add more samples, which need no labels."
        )
    return groups


def _record(model: FittedModel, table: Table, lab: Laboratory) -> dict[str, Any]:
    """What the new file says of itself."""
    names, first = class_names(lab.target), model.about
    labelled = {name: int((lab.y == c).sum()) for c, name in enumerate(names)} if names else len(lab.y)
    return {name: first[name] for name in STILL_TRUE if name in first} | {
        "unit": table.unit,
        "adapted": {
            "date": datetime.date.today().isoformat(),
            "phenotax": __version__,
            "samples": len(lab.shares),
            "labelled": labelled,
            "assumed": _assumption(lab),
        },
        "origin": {name: value for name, value in first.items() if name not in STILL_TRUE},
    }


def _assumption(lab: Laboratory) -> str:
    if not len(lab.unlabelled):
        return "Every sample had a label, so nothing was assumed of their mix."
    rest, names = counted(len(lab.unlabelled), "unlabelled sample"), class_names(lab.target)
    mix = ", ".join(f"{share:.0%} {name!r}" for name, share in zip(names, lab.assumed, strict=False))
    assumed = f"the {rest} are {mix}" if names else f"the mean of the {rest} is {lab.assumed[0]:.4g}"
    if not lab.is_guess:
        return f"It was assumed that {assumed}, as --prevalence says."
    if len(lab.y):
        return f"It was assumed that {assumed}, unless the labelled samples showed otherwise."
    remedy = "some labels or --prevalence" if len(names) == 2 else "some labels"
    return f"It was assumed that {assumed}, as in training. If not, the answers are biased: give {remedy}."


def _note_threshold(model: FittedModel) -> list[str]:
    if not (wanted := model.about.get("wanted_specificity")):
        return []
    return [
        f"The first model's threshold was set for {100 * wanted:g}% specificity, which can't be carried over. The new"
        " one balances sensitivity and specificity, so validate it before you quote either."
    ]


def _note_left_out(table: Table, covered: np.ndarray) -> list[str]:
    left = [table.samples[i] for i in np.flatnonzero(~covered)]
    return [
        f"Left out {counted(len(left), 'sample')} with few reads in the model's taxa: {some(left)}."
    ] * bool(left)


def _note_unreported(model: FittedModel, shown: np.ndarray) -> list[str]:
    prevalence = np.where(shown, 0, model.guard.usual.prevalence)
    common = [j for j in np.argsort(-prevalence) if prevalence[j] > 1 / 2]
    if not common:
        return []
    names = [short_name(model.features[j], model.lineages[j]) for j in common]
    return [
        f"The table never shows {counted(len(names), 'feature')} that most training samples had, so their absence "
        f"no longer counts as evidence: {some(names)}."
    ]
