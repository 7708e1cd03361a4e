import pandas as pd
import pytest

import phenotax
from phenotax import InputError
from phenotax.data.conditions import choose

FRAME = pd.DataFrame(
    {
        "Body site": ["ileum", "colon", "colon, left", "stool", None],
        "age": ["9", "18", "18.50", "70", "30"],
        "BMI>30": ["yes", "no", "no", "no", "yes"],
        "date": ["2020-01-05", "2021-03-01", "2021-03-02 10:00", None, "2019-12-31"],
    },
    list("abcde"),
    dtype=object,
)


@pytest.mark.parametrize(
    ("conditions", "kept"),
    [
        (["body_site=Ileum"], "a"),
        (["body site != 'ileum'"], "bcd"),
        (["body site=colon, left"], "c"),
        (["body site==ileum,stool"], "ad"),
        (["age>=18", "age<70"], "bce"),
        (["age=18.5"], "c"),
        (["BMI>30=yes"], "ae"),
        (["date>2021-03-01"], "c"),
    ],
)
def test_conditions_keep_these_samples(conditions, kept):
    frame, steps = choose(FRAME, conditions, "sheet")
    assert "".join(frame.index) == kept
    assert sorted([*kept, *(sample for step in steps for sample in step["samples"])]) == list("abcde")


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        (["age"], "no condition.*'Body site'"),
        (["age>"], "no condition"),
        (["week=0"], "no column 'week'.*'age'"),
        (["body site!=ilium"], "'ilium'.*'ileum'"),
        (["age>100"], "keeps no sample.*'70'"),
        (["age>20", "age<20"], "conditions before it.*'30', '70'"),
        (["body site>3"], "compares numbers.*'ileum'"),
        (["age>10 and age<20"], "compares numbers"),
    ],
)
def test_a_bad_condition_says_what_there_is(conditions, message):
    with pytest.raises(InputError, match=message):
        choose(FRAME, conditions, "sheet")


def test_the_report_counts_who_was_left_out(planted, tmp_path):
    frame, metadata = planted
    sheet = metadata.assign(week=[None] * 4 + [1] * 10 + [0] * 66)[:-1]
    result = phenotax.train(frame, sheet, "label", where="week=0", model="ridge", repeats=1, out=tmp_path)
    assert [step["samples"] for step in result.metrics["left_out"]] == [1, 4, 10]
    assert set(result.predictions.sample_id) == set(sheet.sample_id[14:])
    assert "--where week=0</th><td>10</td><td>65</td>" in (tmp_path / "report.html").read_text("utf-8")
