import numpy as np
import pytest
from examples import fit, make_examples

import phenotax
from phenotax.model.explain import input_pushes, pushes, rescored_pushes, typical_inputs
from phenotax.synthetic.simulation import planted_cohort


@pytest.mark.parametrize(
    ("model", "options"),
    [("ensemble", {}), ("forest", {}), ("lasso", {}), ("megad", {"epochs": 2, "layers": 1})],
)
def test_short_cuts_equal_the_definition(model, options):
    examples = make_examples(n=40, width=8, n_classes=3)
    mix = fit(model, examples, **options).mix
    for member, typical in zip(mix.members, typical_inputs(mix, examples.shares), strict=True):
        x = member.transform.apply(examples.shares[:6])
        expected = rescored_pushes(member.predictor, x, typical)
        np.testing.assert_allclose(input_pushes(member.predictor, x, typical), expected, atol=1e-4)


def test_a_push_is_the_change_in_log_odds_at_the_median():
    examples = make_examples(n=41)
    mix = fit("ridge", examples).mix
    ((_, pushed),) = pushes(mix, typical_inputs(mix, examples.shares), examples.shares)
    ordinary = examples.shares.copy()
    ordinary[:, 1] = np.median(ordinary[:, 1])
    change = mix.scores(examples.shares) - mix.scores(ordinary)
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
