import numpy as np
import pytest
from people import design_of, independent

import phenotax
from phenotax.design.splits import make_splits
from phenotax.errors import InputError
from phenotax.notices.notice import findings_of
from phenotax.options import Validation, check_options

Y = np.arange(120) // 4 % 2
COHORT = independent(Y, who=np.arange(120) // 4, origin=[f"study{i // 40}" for i in range(120)])


def plan_of(cohort=COHORT, subject="none", study="none", **options):
    return make_splits(cohort, design_of(cohort, subject, study), check_options(options, Validation))


@pytest.mark.parametrize("y", [np.arange(12) % 2, np.arange(90) % 30, np.arange(12.0), np.arange(77) % 3])
def test_every_sample_is_tested_once_a_repeat(y):
    plan = plan_of(independent(y))
    assert [split.name for split in plan.splits][4:6] == ["repeat1-fold5", "repeat2-fold1"]
    for repeat in (plan.splits[:5], plan.splits[5:]):
        assert sorted(np.concatenate([split.test for split in repeat])) == list(range(len(y)))
    assert all(sorted([*split.train, *split.test]) == list(range(len(y))) for split in plan.splits)


def test_leave_one_out_has_a_fold_for_each_sample():
    plan = plan_of(independent(np.arange(12) % 2), folds=50)
    assert [len(split.test) for split in plan.splits] == [1] * 12
    assert (plan.notices[0]["used"], plan.notices[0]["wanted"]) == (12, 50)


def test_subjects_stay_whole():
    plan = plan_of(subject="who")
    assert plan.description == "5-fold cross-validation, repeated 2 times, with subjects kept whole"
    assert not any(set(split.train // 4) & set(split.test // 4) for split in plan.splits)


def test_few_subjects_give_fewer_folds():
    who = np.arange(30) // 5
    plan = plan_of(independent(who % 2, who=who), "who")
    assert (plan.notices[0]["used"], plan.notices[0]["wanted"]) == (3, 5)
    assert all(len(split.test) == 10 for split in plan.splits)


def test_a_class_too_small_to_split_is_named():
    with pytest.raises(InputError, match=r"'c02'.*--classes"):
        plan_of(independent(np.append(Y, 2)))


def test_a_subject_in_two_studies_leaves_training():
    cohort = independent(Y, who=[*range(119), 0], origin=np.arange(120) // 40)
    plan = plan_of(cohort, "who", "origin")
    assert [(split.name, len(split.train), len(split.test)) for split in plan.splits] == [
        ("0", 79, 40),
        ("1", 80, 40),
        ("2", 79, 40),
    ]


def test_folds_keep_studies_whole():
    plan = plan_of(study="origin", folds=2)
    assert not any(set(split.train // 40) & set(split.test // 40) for split in plan.splits)


@pytest.mark.parametrize("subject", ["none", "who"])
def test_holdout_is_stratified_in_three_sets(subject):
    (split,) = plan_of(subject=subject, holdout=0.2).splits
    sets = [split.train, split.validation, split.test]
    assert [np.bincount(Y[rows]).tolist() for rows in sets] == [[36, 36], [12, 12], [12, 12]]
    assert sorted(np.concatenate(sets)) == list(range(120))


@pytest.mark.parametrize("y", [np.arange(6) % 2, np.arange(12.0), np.arange(61.0)])
def test_a_small_holdout_has_no_empty_set(y):
    (split,) = plan_of(independent(y), holdout=0.05).splits
    assert min(len(split.train), len(split.validation), len(split.test)) > 0


@pytest.mark.parametrize(
    "options",
    [
        {"folds": 1},
        {"repeats": 0},
        {"holdout": 0.6},
        {"holdout": 0.2, "folds": 3},
        {"splits": "x", "repeats": 2},
    ],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(InputError, match=f"--{next(iter(options))}"):
        plan_of(**options)


def test_written_splits_are_read_back_in_any_order(tmp_path):
    frame = plan_of(holdout=0.2).to_frame(COHORT.table.samples)
    frame.loc[3, "holdout"] = ""
    frame[::-1].to_csv(tmp_path / "splits.tsv", sep="\t", index=False)
    for source in (tmp_path / "splits.tsv", frame):
        assert plan_of(splits=source).to_frame(COHORT.table.samples).equals(frame)


def test_given_splits_that_leak_are_kept_with_a_finding():
    frame = plan_of().to_frame(COHORT.table.samples)
    plan = plan_of(subject="who", study="origin", splits=frame)
    assert plan.to_frame(COHORT.table.samples).equals(frame)
    assert [finding.code for finding in findings_of(plan.notices)] == ["splits-leak", "splits-mix-studies"]
    own = plan_of(subject="who").to_frame(COHORT.table.samples)
    assert not findings_of(plan_of(subject="who", splits=own).notices)


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("holdout", ["tset"] + ["train"] * 119, "'s00000'.*'tset'.*'holdout'"),
        ("holdout", "train", "tests no"),
        ("holdout", np.where(Y, "test", "train"), "no training sample of class 'c01'"),
        ("sample_id", [f"other{i}" for i in range(120)], "other0"),
        ("sample_id", "s00000", "s00000"),
    ],
)
def test_faulty_splits_are_refused(column, values, message):
    frame = plan_of(holdout=0.2).to_frame(COHORT.table.samples).assign(**{column: values})
    with pytest.raises(InputError, match=message):
        plan_of(splits=frame)


def test_given_splits_may_test_a_class_that_they_do_not_train_on(planted):
    frame, metadata = planted
    metadata = metadata.assign(label=metadata.label.mask(metadata.index >= 76, "rare"))
    splits = metadata[["sample_id"]].assign(only=np.where(metadata.index >= 50, "test", "train"))
    result = phenotax.train(frame, metadata, "label", splits=splits)
    assert len(result.predictions) == 30
    assert (result.predictions.p_rare < 0.001).all()
    assert "class-not-trained" in [finding["code"] for finding in result.metrics["findings"]]
