import pytest

from phenotax.errors import InputError
from phenotax.options import (
    AugmentOptions,
    CompareOptions,
    PredictOptions,
    Simulation,
    TrainOptions,
    ValidateOptions,
    check_options,
    described,
    flag,
)

GROUPS = {
    "train": TrainOptions,
    "compare": CompareOptions,
    "predict": PredictOptions,
    "validate": ValidateOptions,
    "simulate": Simulation,
    "augment": AugmentOptions,
}


@pytest.mark.parametrize("verb", GROUPS)
def test_every_keyword_is_a_flag(command, verb, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    shown = command(verb, "--help")[1]
    for name, option in described(GROUPS[verb]).items():
        assert flag(name) in shown and option.help[:30] in shown


def test_a_form_can_be_made_from_a_group():
    options = described(TrainOptions)
    assert (options["folds"].kind, options["folds"].min, options["folds"].many) == (int, 2, False)
    assert (options["covariate"].kind, options["covariate"].many) == (str, True)
    assert (options["task"].choices, options["task"].default) == (
        ("auto", "classification", "regression"),
        "auto",
    )


def test_values_become_plain_and_defaults_fill_in():
    options = check_options({"folds": 5.0, "rank": "Genus", "units": 8, "classes": [0, 1]}, TrainOptions)
    assert [options[name] for name in ("folds", "rank", "units", "classes", "seed")] == [
        5,
        "genus",
        (8,),
        ("0", "1"),
        0,
    ]
    assert isinstance(options["folds"], int)


@pytest.mark.parametrize(
    ("name", "value"),
    [("folds", 2.5), ("holdout", 0), ("dropout", 1), ("report", "no"), ("rank", "tribe"), ("units", [4, 0])],
)
def test_a_value_out_of_range_is_named(name, value):
    with pytest.raises(InputError, match=f"{flag(name)} must be"):
        check_options({name: value}, TrainOptions)
