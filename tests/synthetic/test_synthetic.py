from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import phenotax
from phenotax.data.matrices import dense
from phenotax.errors import InputError
from phenotax.synthetic.augmentation import (
    augment_abundances,
    augment_table,
    draw_like,
    fit_negative_binomial,
    nominal_depth,
)
from phenotax.synthetic.simulation import planted_cohort


def test_moments_give_the_shape_or_a_poisson():
    mean, shape = fit_negative_binomial(np.array([[0, 3, 0], [2, 4, 0], [10, 5, 0]]))
    assert mean.tolist() == [4, 4, 0]
    assert shape.tolist() == pytest.approx([16 / (28 - 4), np.inf, np.inf])


def test_augmented_counts_have_each_class_s_fitted_mean_and_variance():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], [200, 400])
    counts = rng.negative_binomial([1, 5, 2], np.where(y[:, None], 0.05, 0.3))
    counts[:, 2] = 7 + y
    new, like = draw_like(counts / 1000, y, 1000, 100, rng)
    assert np.bincount(y[like]).tolist() == [20_000, 40_000]
    for c in (0, 1):
        real, drawn = counts[y == c], new[y[like] == c]
        assert drawn.mean(axis=0) == pytest.approx(real.mean(axis=0), rel=0.03)
        assert drawn.var(axis=0) == pytest.approx(np.maximum(real.var(axis=0), real.mean(axis=0)), rel=0.06)


def test_augmented_features_vary_together_as_real_ones_do():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.gamma(4, 50, (200, 2))[:, [0, 0, 1]])
    new, _ = draw_like(counts / 1000, np.zeros(200, int), 1000, 10, rng)
    assert np.corrcoef(new.T) == pytest.approx(np.corrcoef(counts.T), abs=0.07)


def test_shares_that_leave_out_rare_features_keep_their_scale():
    abundances = np.tile(np.float32([0.5, 0.2, 0]), (50, 1))
    new, _ = augment_abundances(
        abundances, np.arange(50) % 2, np.full(50, 10_000), 2, np.random.default_rng(0)
    )
    assert new.mean(axis=0) == pytest.approx([0.5, 0.2, 0], abs=0.005)


def test_proportions_get_the_depth_of_their_rarest_taxon():
    assert nominal_depth(np.array([[0.998, 0.002, 0]]), None) == pytest.approx(500)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("unit", ["counts", "percent"])
def test_an_augmented_table_has_one_unit(store, unit):
    table, sheet, _ = planted_cohort(30, 40)
    values = table.values if unit == "counts" else table.relative_abundances() * 100
    table, y = replace(table, values=store(values), unit=unit), (sheet.label == "case").to_numpy(int)
    both, labels = augment_table(table, y, 2, seed=1)
    assert type(both.values) is type(table.values)
    assert np.array_equal(dense(both.values)[:30], values) and np.array_equal(labels[:30], y)
    assert both.samples[30] == "synthetic-0001" and np.bincount(labels[30:]).tolist() == [30, 30]
    if unit == "counts":
        assert both.values.dtype.kind == "i"
        assert both.totals()[30:].mean() == pytest.approx(np.median(table.totals()), rel=0.1)
    else:
        assert both.totals() == pytest.approx(100, rel=1e-5)
    again, _ = augment_table(both, labels, 1, seed=1)
    assert len(set(again.samples)) == 180


def test_error_rates_are_as_asked():
    true, read = (phenotax.simulate(seed=3, **errors)[0].values for errors in ({}, {"e1": 0.3}))
    assert np.array_equal(read[true > 0], true[true > 0])
    assert np.bincount(read[true == 0]) / (true == 0).sum() == pytest.approx([0.7, *[0.06] * 5], abs=0.01)

    read = phenotax.simulate(seed=3, e2=0.2)[0].values
    assert (read[true > 0] == 0).mean() == pytest.approx(0.2, abs=0.01)

    read = phenotax.simulate(seed=3, e2=0.2, e3=0.5)[0].values
    assert not read[true == 0].any() and read.min() == 0 and (read <= 2 * true + 1).all()
    assert (read == true)[true > 0].mean() == pytest.approx(0.3, abs=0.01)
    assert (read > true)[true > 0].mean() == pytest.approx(0.25, abs=0.01)


def test_each_class_has_the_paper_s_three_kinds_of_feature():
    table, sheet = phenotax.simulate(classes=2, samples_per_class=20_000, features=20)
    means = []
    for name in ("class1", "class2"):
        mean, shape = fit_negative_binomial(table.values[sheet.label == name])
        assert np.histogram(shape.clip(max=10), [0, 0.3, 2, 10])[0].tolist() == [6, 8, 6]
        assert (mean[shape < 0.3] > 4.5).all() and (mean[shape > 2] < 1.1).all()
        means.append(mean)
    assert not np.array_equal(means[0] > 5, means[1] > 5)


@pytest.mark.parametrize("bad", [{"classes": 1}, {"features": 0}, {"e1": 2}, {"e2": 0.6, "e3": 0.6}])
def test_impossible_simulations_are_refused(bad):
    with pytest.raises(InputError, match=f"--{next(iter(bad))}"):
        phenotax.simulate(**bad)


def test_planted_taxa_move_as_stated_in_a_sparse_table():
    table, sheet, planted = planted_cohort(samples=600)
    roots, case = table.relative_abundances() ** 0.25, (sheet.label == "case").to_numpy()
    shift = (roots[case].mean(axis=0) - roots[~case].mean(axis=0)) / (roots.std(axis=0) + 1e-9)
    assert {table.features[i]: np.sign(shift[i]) for i in np.argsort(-abs(shift))[:10]} == planted
    assert (table.values == 0).mean() > 0.6 and list(table.features) == sorted(table.features)


def test_the_authors_script_has_its_own_blocks_variances_and_order_of_errors():
    table, sheet = phenotax.simulate(design="script", classes=2, samples_per_class=10_000)
    for name, blocks in (("class1", [70, 20, 10]), ("class2", [50, 20, 30])):
        counts = table.values[sheet.label == name]
        assert np.histogram(counts.mean(axis=0), [0, 1, 5, 11])[0] == pytest.approx(blocks, abs=2)
        common = counts[:, counts.mean(axis=0) > 0.5]
        assert common.var(axis=0) == pytest.approx(np.maximum(common.mean(axis=0), 1), rel=0.2)
    assert not phenotax.simulate(design="script", e3=1)[0].values.any()
