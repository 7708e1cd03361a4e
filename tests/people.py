"""Small cohorts with a known structure, for the tests of validation."""

import numpy as np
import pandas as pd
from examples import target_of

import phenotax
from phenotax.data.cohort import Cohort
from phenotax.data.table import Table, Tables
from phenotax.design.likeness import Space
from phenotax.design.roles import find_design
from phenotax.scoring.metrics import HeldOut


def counts_of(rng, *effects, features=150, noise=0.5, depth=20_000):
    """Counts whose log abundances add, for each (codes, strength), one random profile a code."""
    n = len(effects[0][0])
    logs = rng.normal(size=features) + noise * rng.normal(size=(n, features))
    for codes, strength in effects:
        logs += strength * rng.normal(size=(np.max(codes) + 1, features))[codes]
    abundances = np.exp(logs)
    return rng.multinomial(depth, abundances / abundances.sum(axis=1, keepdims=True)).astype(float)


def cohort_of(values, y, samples=None, **columns):
    """A cohort with classes c00, c01... if y holds integers, else with a numeric label."""
    samples = tuple(samples or (f"s{i:05}" for i in range(len(y))))
    target = target_of(y.max() + 1 if y.dtype.kind == "i" else 0)
    columns["label"] = target.decode(y)
    text = {name: [None if v is None else str(v) for v in column] for name, column in columns.items()}
    features = tuple(f"taxon{j}" for j in range(values.shape[1]))
    table = Table(values, samples, features, ((),) * len(features), "counts")
    return Cohort(Tables(taxa=table), pd.DataFrame(text, index=list(samples), dtype=object), target, y)


def independent(y, seed=0, **columns):
    """A cohort of unrelated people whose profiles say nothing of the label."""
    return cohort_of(counts_of(np.random.default_rng(seed), (np.arange(len(y)), 1.5)), y, **columns)


def predictions_of(plan, y, values):
    """Held-out predictions that give a sample the same values in every split."""
    rows = np.concatenate([split.test for split in plan.splits])
    split = np.repeat(np.arange(len(plan.splits)), [len(split.test) for split in plan.splits])
    target = target_of(values.shape[1] if values.ndim == 2 else 0)
    return HeldOut(target, rows, split, y[rows], values[rows], target.predict(values[rows], np.ones(1)))


def probabilities_of(logits):
    """Softmax of a matrix, or the two probabilities of a vector of log odds."""
    logits = logits if logits.ndim == 2 else np.column_stack([0 * logits, logits])
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def same_groups(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


def design_of(cohort, subject=None, study=None, **options):
    return find_design(cohort, Space.of(cohort.tables), {"subject": subject, "study": study} | options)


def trained_on(cohort, **options):
    table = pd.DataFrame(cohort.table.values, cohort.metadata.index, cohort.table.features)
    return phenotax.train(
        table, cohort.metadata.rename_axis("sample_id"), "label", **{"report": False} | options
    )
