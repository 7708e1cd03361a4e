import dataclasses
import json

import numpy as np
import pandas as pd
import pytest

from phenotax.errors import InputError
from phenotax.model.covariates import Encoding

TRAINING = pd.DataFrame(
    {
        "age": ["24", "40"] * 5 + [None],
        "sex": ["f", "m"] * 5 + ["other"],
        "name": [f"person{i}" for i in range(11)],
    },
    dtype=object,
)


def test_numbers_are_standardised_and_text_is_one_hot():
    new = pd.DataFrame({"name": "person1", "sex": ["m", "new", None], "age": ["48", None, "1e9"]})
    assert Encoding.learn(TRAINING, np.arange(11)).apply(new).tolist() == [
        [2, 0, 0, 1],
        [0, 1, 0, 0],
        [5, 0, 0, 0],
    ]


def test_an_encoding_survives_json_and_holds_no_rare_level():
    encoding = Encoding.learn(TRAINING, np.arange(11))
    text = json.dumps(dataclasses.asdict(encoding))
    assert "person" not in text
    assert "other" not in text
    assert np.array_equal(Encoding(**json.loads(text)).apply(TRAINING), encoding.apply(TRAINING))


def test_decimal_commas_are_numbers_and_words_are_not():
    encoding = Encoding.learn(TRAINING, np.arange(11))
    assert encoding.apply(TRAINING.assign(age="32,5"))[0, 0] == 0.0625
    with pytest.raises(InputError, match="'45 years'"):
        encoding.check(TRAINING.assign(age="45 years"), "new.tsv")
