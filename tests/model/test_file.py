import copy
import io
import json
import re
import zipfile
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import phenotax
from phenotax import InputError
from phenotax.model.file import schema
from phenotax.model.file.archive import Layout
from phenotax.model.predictors.additive import Linear
from phenotax.options import MODELS, PANEL

RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture(scope="module")
def saved(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.phenotax"
    trained.model.save(path)
    return path


def rewritten(path, target, change):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


def test_a_loaded_model_equals_the_fitted_one(trained, planted, saved):
    loaded = phenotax.load(saved)
    expected = trained.model.predict(planted[0], explain=True)
    pd.testing.assert_frame_equal(loaded.predict(planted[0], explain=True), expected, check_exact=True)
    assert loaded.about["scores"]["auc"] == trained.metrics["auc"]


def test_the_file_holds_no_sample_path_or_profile(command, files, planted, tmp_path):
    assert command("train", *files, "--out", tmp_path / "out", "--no-report")[0] == 0
    with zipfile.ZipFile(tmp_path / "out" / "model.phenotax") as archive:
        manifest = archive.read("manifest.json").decode()
        arrays = [np.load(io.BytesIO(archive.read(name))) for name in archive.namelist()[:-1]]
    assert not [
        text for text in (*planted[0].index, tmp_path.name, "counts.tsv", "sheet.tsv") if text in manifest
    ]
    assert not [array.shape for array in arrays if len(planted[0]) in array.shape]


def test_an_svm_is_saved_only_on_request(command, files, tmp_path):
    arguments = ("train", *files, "--model", "svm", "--repeats", 1, "--no-report", "--out", tmp_path / "out")
    assert "--keep-support-vectors" in command(*arguments)[2]
    assert not (tmp_path / "out" / "model.phenotax").exists()
    command(*arguments, "--keep-support-vectors")
    with pytest.raises(InputError, match="support vectors"):
        phenotax.load(tmp_path / "out" / "model.phenotax").save(tmp_path / "copy.phenotax")


def test_a_newer_format_asks_for_an_upgrade(saved, tmp_path):
    newer = rewritten(saved, tmp_path / "new", lambda _, data: data.replace(b'{"format": ', b'{"format": 9'))
    with pytest.raises(InputError, match=r"newer release.*Upgrade"):
        phenotax.load(newer)


@pytest.mark.parametrize("array", [np.array([{}]), np.zeros(3), np.array([np.nan])])
@pytest.mark.parametrize("number", [0, 3])
def test_a_swapped_array_is_refused(saved, tmp_path, array, number):
    np.save(swapped := io.BytesIO(), array)
    broken = rewritten(
        saved, tmp_path / "m", lambda name, data: swapped.getvalue() if f"/{number}." in name else data
    )
    with pytest.raises(InputError, match="damaged"):
        phenotax.load(broken)


def test_an_edit_that_would_swap_the_classes_is_refused(saved, tmp_path):
    swap = (b'["control", "case"]', b'["case", "control"]')
    assert phenotax.load(rewritten(saved, tmp_path / "same", lambda _, data: data)).classes[1] == "case"
    with pytest.raises(InputError, match="changed since it was written"):
        phenotax.load(rewritten(saved, tmp_path / "edited", lambda _, data: data.replace(*swap)))


def test_a_tree_that_tests_an_input_it_lacks_is_refused(tmp_path):
    model = copy.deepcopy(phenotax.load(RELEASED / "format-1" / "ensemble.phenotax"))
    feature = model.fitted.first.ensemble.members[-1].predictor.feature
    feature[np.flatnonzero(feature >= 0)[-1]] = 10**6
    model.save(tmp_path / "model.phenotax")
    with pytest.raises(InputError, match="damaged"):
        phenotax.load(tmp_path / "model.phenotax")


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_damage_is_refused_or_harmless(saved, trained, planted, where, cut):
    data = bytearray(saved.read_bytes())
    position = int(where * len(data))
    data[position] ^= 0x55
    (broken := saved.with_name("broken")).write_bytes(data[:position] if cut else data)
    try:
        model = phenotax.load(broken)
    except InputError as error:
        assert str(broken) in str(error)
    else:
        pd.testing.assert_frame_equal(model.predict(planted[0][:3]), trained.model.predict(planted[0][:3]))


@pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("*/*.phenotax")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)
def test_released_models_keep_their_predictions(path):
    model = phenotax.load(path)
    frame = model.predict(path.parent / "table.tsv", path.parent / "metadata.tsv", explain=True)
    expected = pd.read_csv(path.with_suffix(".tsv"), sep="\t", keep_default_na=False)
    pd.testing.assert_frame_equal(frame[expected.columns], expected, check_dtype=False, atol=1e-4)
    with zipfile.ZipFile(path) as archive:
        content = json.loads(archive.read("manifest.json"))["content"]
    assert_holds(model.about, (content.get("card") or content["about"])["plain"])


@pytest.mark.parametrize("genera", sorted(RELEASED.glob("*/genera.tsv")), ids=lambda p: p.parent.name)
def test_released_companions_keep_their_predictions(genera):
    frame = phenotax.predict(genera.with_name("ensemble.phenotax"), genera)
    expected = pd.read_csv(genera.with_name("ensemble-on-genera.tsv"), sep="\t", keep_default_na=False)
    pd.testing.assert_frame_equal(frame, expected, check_dtype=False, atol=1e-4)


def test_every_kind_of_model_has_a_released_file():
    assert {*MODELS, PANEL} <= {path.stem for path in RELEASED.glob(f"format-{schema.FORMAT}/*.phenotax")}


RESPELLINGS = {
    "semicolons": lambda name: name.replace("|", "; "),
    "spaces": lambda name: name.replace("_ficta", " ficta"),
    "dots from R": lambda name: name.replace("|", "."),
    "kingdom": lambda name: name.replace("d__", "k__"),
    "another family": lambda name: name.replace("Fabulaceae", "Mythaceae"),
}


@pytest.mark.parametrize("respell", RESPELLINGS.values(), ids=RESPELLINGS)
@pytest.mark.parametrize("path", sorted(RELEASED.glob("*/ensemble*.phenotax")), ids=lambda p: p.stem)
def test_released_models_know_respelled_taxa(path, respell):
    table = pd.read_csv(path.parent / "table.tsv", sep="\t", index_col=0)
    table = table.rename(index=lambda name: respell(name.partition(";id__")[2])).T
    frame = phenotax.load(path).predict(table, path.parent / "metadata.tsv")
    expected = pd.read_csv(path.with_suffix(".tsv"), sep="\t", keep_default_na=False)
    pd.testing.assert_frame_equal(frame, expected, check_dtype=False, atol=1e-4)


@pytest.mark.parametrize("respelled", [False, True])
@pytest.mark.parametrize("path", sorted(RELEASED.glob("*/other-data/*.phenotax")), ids=lambda p: p.stem)
def test_released_models_of_other_data_keep_their_predictions(path, respelled):
    model, main = phenotax.load(path), path.parents[1]
    tables = {
        n: main / "table.tsv" if n == "taxa" else path.with_name(f"table-{n}.tsv") for n in model.tables
    }
    if respelled:  # As R leaves them.
        tables = {name: pd.read_table(file, index_col=0) for name, file in tables.items()}
        tables = {
            name: frame.T.rename(columns=lambda taxon: taxon.partition(";id__")[2].replace("|", "."))
            if name == "taxa"
            else frame.rename(columns=lambda feature: re.sub(r"^(?=\d)", "X", re.sub(r"\W", ".", feature)))
            for name, frame in tables.items()
        }
    frame = model.predict(tables, main / "metadata.tsv", explain=True)
    expected = pd.read_csv(path.with_suffix(".tsv"), sep="\t", keep_default_na=False)
    pd.testing.assert_frame_equal(frame[expected.columns], expected, check_dtype=False, atol=1e-4)


def test_the_schema_stores_every_field_of_every_part():
    for part in schema.LAYOUTS:
        held = {field.name for field in fields(part.type)} - {"target", "card", "tables"}
        assert held == set(part.stored.split()) - set(part.taken)


def test_a_field_cannot_take_the_name_of_the_tag():
    with pytest.raises(ValueError, match="kind"):
        Layout("Linear", Linear, "weights kind")


def assert_holds(about, stored):
    """Later releases may add entries. Format 2's other call weights were never shown, and every call is now flagged."""
    for name, value in stored.items():
        if name in ("adapted", "origin"):
            assert_holds(about | about[name], value)
        elif name != "other_call_weights":
            assert about[name] == value


@pytest.mark.parametrize(
    "name", ["format-1/ridge", "format-2/ensemble-adapted", "format-2/ensemble-covariates"]
)
def test_an_older_model_is_the_same_once_saved_in_this_format(name, tmp_path):
    old, folder = phenotax.load(RELEASED / f"{name}.phenotax"), (RELEASED / name).parent
    old.save(tmp_path / "new.phenotax")
    new = phenotax.load(tmp_path / "new.phenotax")
    assert new.about == old.about
    before, after = (
        one.predict(folder / "table.tsv", folder / "metadata.tsv", explain=True) for one in (old, new)
    )
    pd.testing.assert_frame_equal(before, after)
