import pandas as pd
import pytest

import phenotax
from phenotax import InputError
from phenotax.api.inputs import read_cohort


def labels_after(labels, **options):
    samples = [f"s{i:02}" for i in range(len(labels))]
    table = pd.DataFrame({"Blautia": 3, "Dorea": range(1, len(labels) + 1)}, samples)
    cohort = read_cohort(table, pd.DataFrame({"sample_id": samples, "dx": labels}), "dx", options)
    return cohort.target.decode(cohort.y).tolist()


@pytest.mark.parametrize(
    ("before", "rules", "after"),
    [
        ("CD UC cd no", ["CD=IBD", "uc=IBD"], "IBD IBD IBD no"),
        ("CD UC no", ["CD=IBD, UC=IBD"], "IBD IBD no"),
        ("CD UC polyp no", ["polyp=;CD=IBD UC=IBD"], "IBD IBD no"),
        ("a,b c d", ["c=x,y,a,b=x,y"], "x,y x,y d"),
        ("obese lean", ["obese=BMI>=30"], "BMI>=30 lean"),
        ("a b a b", ["a=b", "b=a"], "b a b a"),
        ("0 1.0 1 0", ["0=well", "1=ill"], "well ill ill well"),
        ("BMI>=30 lean", ["BMI>=30=obese"], "obese lean"),
        ("AA Aa aa AA Aa aa", ["Aa=aa"], "AA aa aa AA aa aa"),
        ("ill well polyp", ["polyp="], "ill well"),
        ("NA Europe", ["NA=America"], "America Europe"),
    ],
)
def test_classes_are_renamed_and_merged(before, rules, after):
    assert labels_after(before.split(), relabel=rules) == after.split()


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (["c=a"], "no value of 'dx'.*'a', 'b'"),
        (["a=x, c=x"], "'c=x' names no value"),
        (["a"], "OLD=NEW"),
        (["a=x", "A=y"], "both 'x' and 'y'"),
    ],
)
def test_a_rule_that_cannot_apply_is_refused(rules, message):
    with pytest.raises(InputError, match=message):
        labels_after(["a", "b"], relabel=rules)


def test_a_class_that_the_model_does_not_know_needs_a_new_name(trained, planted):
    frame, metadata = planted
    sheet = metadata.replace({"label": {"case": "CRC"}})
    with pytest.raises(InputError, match=r"'CRC' in 40 samples.*--relabel CRC=CLASS"):
        phenotax.predict(trained.model, frame, metadata=sheet, label="label")
    calls = phenotax.predict(trained.model, frame, metadata=sheet, label="label", relabel={"CRC": "case"})
    assert calls.true.tolist() == metadata.label.tolist()
