from dataclasses import replace

import numpy as np
import pytest
from people import cohort_of, counts_of, design_of, independent, predictions_of, probabilities_of, trained_on
from scipy import stats

from phenotax.checks.selection import is_shortlist
from phenotax.data.table import Tables
from phenotax.design.association import association, indicators
from phenotax.design.columns import columns_of
from phenotax.design.splits import make_splits
from phenotax.scoring.confounders import check_confounders

N = 240
Y = np.arange(N) % 2


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def check(cohort, values, groups=None, **options):
    design = design_of(cohort, "none", "none")
    design = design if groups is None else replace(design, groups=groups)
    plan = make_splits(cohort, design, {})
    held_out = predictions_of(plan, cohort.y, probabilities_of(values) if cohort.target.classes else values)
    checked, findings = check_confounders(cohort, design, plan, held_out, **options)
    return {entry.name: entry for entry in checked}, findings


def test_a_model_that_only_sees_the_confounder_is_at_chance_within_it(rng):
    drug = np.where(rng.random(N) < 0.8, Y, 1 - Y)
    cohort = independent(Y, drug=np.array(["no", "yes"])[drug], age=rng.integers(20, 80, N))
    values = 3 * drug + rng.normal(size=N)
    checked, (finding,) = check(cohort, values)
    assert finding["column"] == "drug"
    assert checked["drug"].score.value == pytest.approx((drug == Y).mean(), abs=0.01)
    low, high = checked["drug"].within.interval
    assert low < 0.5 < high
    assert [level.name for level in checked["drug"].levels] == ["no", "yes"]
    assert not checked["age"].within
    assert not check(cohort, values, covariates=["drug"])[1]


def test_a_rival_is_no_doubt_if_the_score_holds_within_its_levels(rng):
    drug = np.where(rng.random(N) < 0.8, Y, 1 - Y)
    checked, findings = check(independent(Y, drug=np.array(["no", "yes"])[drug]), 2 * Y + rng.normal(size=N))
    assert checked["drug"].within.value > 0.85 and not findings


def test_depth_is_read_from_the_smallest_percentage(rng):
    depth = (2000 * np.exp(1.5 * Y + rng.normal(0, 0.5, N))).astype(int)
    cohort = cohort_of(counts := counts_of(rng, (np.arange(N), 2), depth=depth), Y)
    table = replace(cohort.table, values=100 * counts / depth[:, None], unit="percent")
    (column,) = (one for one in columns_of(replace(cohort, tables=Tables(taxa=table))) if one.is_derived)
    assert column.numbers == pytest.approx(depth, rel=1e-3)


def test_a_table_of_only_the_taxa_that_differed_most_is_named(rng):
    y = np.arange(60) % 2
    counts = counts_of(rng, (np.arange(60), 1), features=300)
    best = np.argsort(stats.mannwhitneyu(counts[y == 0], counts[y == 1]).pvalue)[:30]
    assert not is_shortlist(cohort_of(counts, y).table, y)
    findings = trained_on(cohort_of(counts[:, best], y), model="ridge").metrics["findings"]
    assert "preselected" in [finding["code"] for finding in findings]


def test_depth_that_follows_the_label_is_named(rng):
    counts = counts_of(rng, (np.arange(N), 1), depth=(5000 * np.exp(Y + rng.normal(0, 0.5, N))).astype(int))
    checked, (finding,) = check(cohort_of(counts, Y), Y + rng.normal(size=N))
    assert finding.code == "depth-confounder"
    assert len(checked["sequencing depth"].levels) == 3


def test_a_numeric_label_is_scored_by_r2(rng):
    site = rng.integers(3, size=N)
    y = 2 * site + rng.normal(size=N)
    cohort = independent(y, site=site, band=np.where(y > 2, "high", "low"), doubled=2 * y)
    checked, _ = check(cohort, 2.0 * site)
    assert list(checked) == ["site"]
    assert checked["site"].score.value == pytest.approx(8 / 11, abs=0.06)
    assert checked["site"].within.value == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("repeats", [1, 6])
def test_many_null_columns_raise_few_alarms_beside_a_model_at_chance(rng, repeats):
    who, alarms = np.repeat(np.arange(60), repeats), 0
    for _ in range(10):
        columns = {f"t{j}": rng.integers(2 + j % 5, size=60)[who] for j in range(25)}
        columns |= {f"n{j}": rng.normal(size=60)[who] for j in range(25)}
        alarms += len(check(independent(who % 2, **columns), rng.normal(size=60)[who], who)[1])
    assert alarms <= 1


def test_association_is_chi_squared_and_ignores_repeats(rng):
    a, b = rng.integers(3, size=(2, 90))
    expected = stats.chi2_contingency(stats.contingency.crosstab(a, b).count).pvalue
    for who in (np.arange(90), np.repeat(np.arange(90), 5)):
        assert association(indicators(a[who]), indicators(b[who]), who)[1] == pytest.approx(expected)
