from dataclasses import replace

import numpy as np
import pytest
from examples import fit, make_examples

import phenotax
from phenotax.model.explain import (
    ensemble_contributions,
    input_contributions,
    rescored_contributions,
)
from phenotax.model.predictors.additive import Linear
from phenotax.synthetic.simulation import planted_cohort


@pytest.mark.parametrize(
    ("model", "options"),
    [("ensemble", {}), ("forest", {}), ("lasso", {}), ("megad", {"epochs": 2, "layers": 1})],
)
def test_short_cuts_equal_the_definition(model, options):
    examples = make_examples(n=40, width=8, n_classes=3)
    ensemble = fit(model, examples, **options).model
    for member in ensemble.explainable(examples.profiles).members:
        x = member.transform.apply(examples.profiles[:6])
        expected = rescored_contributions(member.predictor, x, member.typical)
        np.testing.assert_allclose(
            input_contributions(member.predictor, x, member.typical), expected, atol=1e-4
        )


def test_a_contribution_is_the_change_in_log_odds_at_the_median():
    examples = make_examples(n=41)
    ensemble = fit("ridge", examples).model
    ensemble = ensemble.explainable(examples.profiles)
    pushed = ensemble_contributions(ensemble, examples.profiles)
    ordinary = examples.profiles.copy()
    (member,) = ensemble.members
    scaled = member.typical[1] * member.transform.scale[1] + member.transform.centre[1]
    ordinary[:, 1] = member.transform.floor * np.expm1(scaled)
    assert (
        np.quantile(examples.profiles[:, 1], 0.25)
        < ordinary[0, 1]
        < np.quantile(examples.profiles[:, 1], 0.75)
    )
    change = ensemble.logits(examples.profiles) - ensemble.logits(ordinary)
    np.testing.assert_allclose(np.diff(pushed[:, 1]), np.diff(change), atol=1e-4)


def test_planted_taxa_lead_with_their_direction():
    table, metadata, planted = planted_cohort(200, 500, 10, seed=7)
    importance = phenotax.train(table, metadata, "label").importance
    assert importance.importance.is_monotonic_decreasing
    top = importance[:15].set_index("feature")
    found = top[top.sign == top.index.map(planted)]
    assert len(found) >= 8
    assert found.stability.median() >= 0.9
    assert (np.sign(found.abundance_case - found.abundance_control) == found.sign).all()


def test_each_call_names_taxa_for_and_against(trained, planted):
    frame = planted[0]
    explained = trained.model.predict(frame, explain=True)
    assert explained.taxa_for.str.fullmatch(r"(Fabula\d+ ficta\d+ \(\+[\d.e-]+\)(; )?){5}").all()
    assert explained.taxa_against.str.contains("(-", regex=False).all()
    assert explained.taxa_for.str.contains(trained.importance.name[0]).mean() > 0.25
    assert trained.model.predict(frame[5:6], explain=True).taxa_for[0] == explained.taxa_for[5]


@pytest.mark.parametrize("weight", [0.25, -1])
def test_pushes_count_as_much_as_the_microbiome_does_beside_covariates(planted, weight):
    frame, sheet = planted[0], planted[1].assign(x=np.arange(len(planted[1])) % 7)
    options = {"covariate": "x", "keep_covariates": True, "model": "ridge", "report": False, "repeats": 1}
    fitted = phenotax.train(frame, sheet, "label", **options).model.fitted
    linear = Linear(np.vstack([weight * np.eye(2), np.zeros((2, 2))]), np.array([0, 50]))
    adjusted = replace(fitted, adjustment=replace(fitted.adjustment, linear=linear))
    alone = replace(fitted, adjustment=None, decision_weights=np.array([0, 1]))
    ours, plain = (phenotax.Model(one).predict(frame[:1], sheet, explain=True) for one in (adjusted, alone))
    (name, contribution), (expected, whole) = (
        text[0].split("; ")[0].rstrip(")").rsplit(" (", 1)
        for text in (ours.taxa_for, plain.taxa_for if weight > 0 else plain.taxa_against)
    )
    assert name == expected and float(contribution) == pytest.approx(weight * float(whole), rel=0.1)
