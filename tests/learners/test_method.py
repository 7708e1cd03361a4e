"""Options, augmentation, calibration and search, which every learner shares."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from examples import fit, make_examples, target_of

from phenotax.data.target import softmax
from phenotax.errors import InputError
from phenotax.learners.baselines import penalised
from phenotax.learners.inner import inner_splits
from phenotax.learners.method import Method, open_settings
from phenotax.learners.search import merit, random_search


@pytest.mark.parametrize(
    ("model", "options", "n_classes", "message"),
    [
        ("mlp", {}, 2, "no model 'mlp'"),
        ("forest", {"epochs": 5}, 2, "forest doesn't use --epochs"),
        ("metann-cnn", {"layers": 3}, 2, "doesn't use --layers"),
        ("naive-bayes", {"normalise": "clr"}, 2, "doesn't use --normalise"),
        ("naive-bayes", {}, 0, "label is numeric"),
        ("ridge", {"augment": 1}, 0, "--augment needs classes"),
        ("megad", {"dropout": 1}, 2, "--dropout must be"),
        ("megad", {"learning_rate": float("nan")}, 2, "--learning-rate must be"),
        ("megad", {"epochs": 2.5}, 2, "whole number"),
        ("megad", {"units": [8, 0]}, 2, "--units must be"),
        ("megad", {"units": [8, 4], "layers": 3}, 2, "2 numbers but --layers is 3"),
        ("megad", {"normalise": "tss"}, 2, "one of relative"),
        ("megad", {"patience": 3}, 2, "Add --search"),
        ("megad", {"dropout_at": "input"}, 2, "needs --dropout"),
    ],
)
def test_unusable_options_are_refused(model, options, n_classes, message):
    with pytest.raises(InputError, match=message):
        Method.of(model, options, target_of(n_classes))


def test_options_merge_with_defaults():
    settings = Method.of("metann-mlp", {"units": [8, 4, 2], "epochs": None}, target_of(0)).settings
    assert [settings[name] for name in ("units", "layers", "epochs", "augment")] == [(8, 4, 2), 3, 100, 0]
    assert Method.of("megad", {"units": np.int64(7)}, target_of(2)).settings["units"] == (7,)
    assert "augment" in open_settings("svm") and "cost" not in open_settings("svm")


def test_checking_options_does_not_import_jax():
    code = "import sys; from phenotax.learners.method import open_settings; open_settings('megad')"
    code += "; print('jax' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_inner_splits_keep_subjects_and_studies_whole():
    groups, studies = np.arange(60) // 2, np.arange(60) // 12
    groups[12] = 0
    splits = inner_splits(make_examples(groups=groups, studies=studies), np.random.default_rng(0))
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(60))
    for kept, held in splits:
        assert not set(groups[kept]) & set(groups[held]) and not set(studies[kept]) & set(studies[held])


def test_inner_scores_do_not_recognise_a_subject():
    subjects = make_examples(40, signal=1)
    examples = subjects.take(np.repeat(np.arange(40), 4))
    leaky = replace(examples, groups=np.arange(160))
    honest, leaked = (
        merit(Method.of("ridge", {}, e.target).inner_scores(e, np.random.default_rng(0)), e)
        for e in (examples, leaky)
    )
    assert honest < 0.68 < leaked


@pytest.mark.parametrize("model", ["svm", "lasso", "naive-bayes"])
@pytest.mark.parametrize("y", [[0, 1], [0, 0, 0, 0, 1], [0, 0, 0, 1, 1, 1, 2]])
@pytest.mark.parametrize("one_subject", [False, True])
def test_tiny_classes_give_finite_scores(model, y, one_subject):
    examples = make_examples(
        len(y), n_classes=max(y) + 1, groups=np.zeros(len(y), int) if one_subject else None
    )
    ensemble = fit(model, replace(examples, y=np.array(y)), augment=1, search=2, calibrate=True).model
    scores = ensemble.logits(examples.profiles)
    assert scores.shape == (len(y), max(y) + 1) and np.isfinite(scores).all()


def test_augmentation_never_reaches_validation(monkeypatch):
    seen = []

    def watch(examples, *arguments):
        seen.append(examples)
        return penalised.fit(False, examples, *arguments)

    monkeypatch.setattr(penalised, "RIDGE", replace(penalised.RIDGE, fit=watch))
    examples = make_examples(signal=1)
    before = examples.profiles.copy()
    result = fit("ridge", examples, augment=2, calibrate=True)
    assert [(len(e.real().y), e.synthetic.sum()) for e in seen] == [(60, 120), *[(40, 80)] * 3]
    assert len(set(seen[0].groups)) == 180 and np.array_equal(examples.profiles, before)
    # Validating on synthetic samples would make noise look like signal, and choose a light penalty.
    assert result.settings["penalty"] > 10


def test_calibration_makes_naive_bayes_believable():
    examples, new = (make_examples(600, seed=seed, signal=1.5) for seed in (0, 1))
    gaps = []
    for calibrate in (False, None):
        p = softmax(fit("naive-bayes", examples, calibrate=calibrate).model.logits(new.profiles))
        gaps.append(p.max(axis=1).mean() - np.mean(p.argmax(axis=1) == new.y))
    assert gaps[0] < -0.1 and abs(gaps[1]) < 0.04  # On proportions it is far too timid.


def test_a_search_starts_at_the_default_and_keeps_what_the_user_fixed():
    result = fit("naive-bayes", make_examples(signal=1.5), search=6, min_prevalence=0.5)
    assert [trial["trial"] for trial in result.trials] == [1, 2, 3, 4, 5, 6]
    assert result.trials[0]["pseudocount"] == 0.0001 and result.settings["min_prevalence"] == 0.5
    (winner,) = (trial for trial in result.trials if trial["chosen"])
    assert winner["score"] == max(trial["score"] for trial in result.trials)
    assert winner["pseudocount"] == result.settings["pseudocount"]
    assert json.loads(json.dumps(result.settings)) == result.settings


def test_a_search_stops_early_and_a_failed_trial_loses():
    examples = make_examples()

    def train(settings, part):
        if settings["rate"] > 0.5:
            raise InputError("The network diverged")
        return fit("ridge", part)

    settings = {"search": 50, "patience": 3, "rate": 1}
    best, trials = random_search(
        train, lambda _: {"rate": 0.1}, settings, [], examples, None, np.random.default_rng(0)
    )
    assert best["rate"] == 0.1 and trials[0]["score"] is None
    assert [trial["chosen"] for trial in trials] == [False, True, False, False, False]


def test_a_search_chooses_on_validation_samples_if_given():
    examples, validation = (make_examples(seed=seed, signal=1.5) for seed in (0, 1))
    result = fit("ridge", examples, validation, search=5)
    assert merit(result.model.logits(validation.profiles), validation) == max(
        t["score"] for t in result.trials
    )


def test_a_search_on_shuffled_labels_scores_at_chance():
    inner, outer = [], []
    for seed in range(12):
        examples = make_examples(90, seed=seed)
        examples = replace(examples, y=np.random.default_rng(seed).permutation(examples.y))
        training, test = examples.take(np.arange(45)), examples.take(np.arange(45, 90))
        result = fit("ridge", training, search=10)
        inner.append(max(trial["score"] for trial in result.trials))
        outer.append(merit(result.model.logits(test.profiles), test))
    assert np.mean(outer) == pytest.approx(0.5, abs=0.04) and np.mean(inner) > np.mean(outer)
