import numpy as np
import pandas as pd
import pytest

import phenotax
from phenotax import InputError


def test_a_sample_scores_the_same_alone(trained, planted):
    frame = planted[0]
    batch = trained.model.predict(frame)
    for row in (0, 33):
        sample = frame.iloc[[row]]
        alone = trained.model.predict(sample.loc[:, sample.iloc[0] > 0] * 7)
        pd.testing.assert_frame_equal(alone, batch.iloc[[row]].reset_index(drop=True), atol=1e-6)
    assert batch.predicted.notna().all()
    assert batch.coverage.median() > 0.99


def test_the_threshold_decides_the_call(planted):
    frame, metadata = planted
    few = metadata.drop(metadata.index[metadata.label == "case"][:30])
    model = phenotax.train(frame, few, "label", report=False, repeats=1).model
    assert model.threshold == pytest.approx(1 / (1 + 4 ** (2 / 3)))
    predictions = model.predict(frame)
    assert ((predictions.p_case > model.threshold) == (predictions.predicted == "case")).all()


def test_a_few_missing_rare_taxa_do_no_harm(trained, planted):
    frame = planted[0]
    rare = (frame > 0).sum().nsmallest(frame.shape[1] // 20).index
    whole, partial = trained.model.predict(frame), trained.model.predict(frame.drop(columns=rare))
    np.testing.assert_allclose(partial.p_case, whole.p_case, atol=0.1)


@pytest.mark.parametrize("zeroed", [False, True])
@pytest.mark.parametrize("kept", ["any", "commonest"])
def test_a_table_with_a_tenth_of_the_taxa_is_refused(trained, planted, kept, zeroed):
    frame = planted[0]
    columns = frame.columns[::10] if kept == "any" else (frame > 0).sum().nlargest(12).index
    with pytest.raises(InputError, match="filtered"):
        trained.model.predict(frame * frame.columns.isin(columns) if zeroed else frame[columns])


@pytest.fixture(scope="module")
def personal():
    """Profiles of 20 taxa that all share, 30 of 600 that few do, and traces of another site's 10; and a model."""
    rng = np.random.default_rng(0)
    means = np.hstack([np.full((80, 20), 500), 50 * (rng.random((80, 600)) < 0.05), np.full((80, 10), 0.2)])
    frame = pd.DataFrame(rng.poisson(means * rng.gamma(1, 1, means.shape))).add_prefix("taxon")
    return frame, phenotax.Classifier(model="ridge").fit(frame, np.arange(80) % 2).model_


def test_many_samples_of_one_person_are_scored(personal):
    frame, model = personal
    sample = frame.iloc[0][lambda counts: counts > 0]
    assert model.predict(pd.DataFrame([sample] * 30, index=range(30))).predicted.notna().all()


def test_a_shallow_sample_gets_a_flag_with_its_call(personal):
    frame, model = personal
    row = model.predict(frame[:1] * (np.arange(630) < 7)).iloc[0]
    assert row.coverage < 0.4
    assert row.flag == "unlike the training samples"


def test_a_sample_from_another_site_is_flagged(shared):
    folder = shared / "cohorts" / "metann-hmp"
    frame = phenotax.read_table(folder / "table.tsv.gz").to_frame()
    site = pd.read_csv(folder / "metadata.tsv", sep="\t", index_col=0, dtype=str).label[frame.index]
    own, other = frame[site == "class0"], frame[site == "class4"]
    model = phenotax.Classifier(model="ridge").fit(own[:100], np.arange(100) % 2).model_
    flagged = model.predict(pd.concat([own[-40:], other[:20]])).flag != ""
    assert flagged[:40].mean() < 0.1
    assert flagged[40:].mean() > 0.9


def test_another_naming_scheme_is_refused(trained, planted):
    with pytest.raises(InputError, match=r"'ASV0'.*another profiler"):
        trained.model.predict(planted[0].set_axis([f"ASV{j}" for j in range(120)], axis=1))


def test_a_poor_sample_among_good_ones_gets_no_call(trained, planted):
    frame = planted[0][:20].assign(g__Stranger=0)
    frame.iloc[0], frame.iloc[1, -1], frame.iloc[2, :-1] = 0, 10**8, 100
    predictions = trained.model.predict(frame, explain=True)
    assert predictions.flag[:4].tolist() == [
        "no call: no reads", "no call: too few of the model's taxa", "unlike the training samples", ""
    ]  # fmt: skip
    assert predictions.loc[:1, ["predicted", "p_case", "taxa_for"]].isna().all(axis=None)
    np.testing.assert_allclose(
        predictions.p_case[3:], trained.model.predict(planted[0][3:20]).p_case, atol=1e-6
    )


def test_an_outside_cohort_is_scored_against_its_labels(planted):
    frame, metadata = planted
    model = phenotax.train(frame[:50], metadata, "label", report=False, repeats=1).model
    sheet = metadata.assign(label=metadata.label.str.upper().mask(metadata.index == 79, "unknown"))
    predictions = phenotax.predict(model, frame[50:], metadata=sheet, label="label")
    metrics = predictions.attrs["metrics"]
    assert metrics["samples"] == 29
    assert metrics["accuracy"] == pytest.approx(
        (predictions.predicted == predictions.true.str.lower())[:29].mean()
    )
    assert frame.index[79] in metrics["notes"][-1]


def test_the_training_table_is_recognised(planted):
    frame, metadata = planted
    model = phenotax.train(frame[:50], metadata, "label", report=False, repeats=1).model.fitted.first
    assert model.resembles_training(phenotax.read_table(frame[:50]))
    assert not model.resembles_training(phenotax.read_table(frame[50:]))
