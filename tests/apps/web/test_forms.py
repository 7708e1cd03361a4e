import asyncio
import shlex
import shutil
from pathlib import Path

import pytest

from phenotax.apps import cli
from phenotax.apps.web.fields import GROUPS, command, fields_of
from phenotax.apps.web.jobs import Workers
from phenotax.apps.web.kinds import other_data
from phenotax.apps.web.messages import Part, place_of, reworded
from phenotax.apps.web.preview import look
from phenotax.apps.web.sorting import uploads_in
from phenotax.apps.web.uploads import ROLES, Uploads
from phenotax.errors import InputError
from phenotax.io.read import read_table
from phenotax.options import described

FIELDS = fields_of("train")
SHEET = "sample_id\tlabel\tage\nA\tsick\t31\nB\twell\t45\n"
PROFILE = "#SampleID\tMetaphlan2_Analysis\nk__Bacteria\t100\nk__Bacteria|p__Firmicutes\t100\n"


def words(message):
    return "".join(part.text for part in reworded(message, FIELDS, ["cage"]))


def test_every_option_of_training_is_a_field_or_a_files_role():
    assert set(described(GROUPS["train"])) - set(FIELDS) - set(ROLES) == {"scheduler", "report"}


@pytest.mark.parametrize("verb", GROUPS)
def test_no_field_takes_a_path_or_an_address(verb):
    assert not [name for name, field in fields_of(verb).items() if field.option.takes_objects]


def test_typed_text_becomes_an_options_value():
    typed = {
        "folds": " 4 ",
        "holdout": "0.2",
        "units": "8\n\n4",
        "calibrate": "no",
        "classes": ["a b"],
        "rank": "",
    }
    assert [FIELDS[name].value(text) for name, text in typed.items()] == [
        4,
        0.2,
        (8, 4),
        False,
        ("a b",),
        None,
    ]
    with pytest.raises(InputError, match="--folds must be a whole number, at least 2, not 'many'"):
        FIELDS["folds"].value("many")


def test_the_command_parses_back_to_its_arguments():
    options = {
        "classes": ("-", "a b"),
        "calibrate": False,
        "keep_host": True,
        "where": ("age>=18",),
        "folds": 4,
    }
    line = command("train", {"table": ["my table.tsv"], "metadata": "m.tsv", "label": "it's", **options})
    bound = cli.app.parse_args(shlex.split(line)[1:], exit_on_error=False)[1].arguments
    assert (bound["table"], bound["label"]) == ([Path("my table.tsv")], "it's")
    assert {name: getattr(bound["flags"], name) for name in options} == options


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (
            "Pass --subject COLUMN, or --subject none to stop.",
            "Set Subject column, or Subject column: none to stop.",
        ),
        ("pass --study cage to test", "set Study column: cage to test"),
        ("A higher --rank would do, as --rank genus does.", "A higher Rank would do, as Rank: genus does."),
        ("Use --relabel CD=IBD.", "Use Classes."),
        ("Give it with --taxonomy FILE.", "Give it with a file marked “Taxonomy”."),
        ("Pass --keep-host (keep_host=True).", "Set Keep host."),
        ("Run `phenotax adapt MODEL TABLE --out FILE` first.", "Run Adapt first."),
        ("The model's column '--rank' isn't there.", "The model's column '--rank' isn't there."),
        ("It is higher in “--rank”.", "It is higher in “--rank”."),
        ("Add --values intensities.", "Set Values: intensities."),
        ("Run taxpasta with --add-rank.", "Run taxpasta with --add-rank."),
        ("dropped-files/run/a.tsv is empty.", "run/a.tsv is empty."),
        ("For logarithms add --values transformed.", "For logarithms set Values: transformed."),
        ("If so, list them all: --label 'label,A group'.", "If so, list them all: Other headings."),
        ("Add --taxonomy FILE.", "Add a file marked “Taxonomy”."),
        ("Give it with --also NAME=FILE (also=...).", "Give it with a file marked “Other data”."),
    ],
)
def test_flags_become_the_pages_words(message, shown):
    assert words(message) == shown


def test_a_flag_becomes_a_link_to_its_field():
    assert reworded("Lower --min-abundance.", FIELDS)[1] == Part("Least abundance", "min_abundance")


def test_a_flag_of_another_screen_becomes_a_link_to_its_field_there():
    parts = reworded("Adapt it again, with --prevalence.", fields_of("predict"))
    assert parts[1] == Part("Prevalence", "prevalence", "adapt")


def test_a_sheet_among_the_profiles_is_sent_to_its_role(write):
    with pytest.raises(InputError) as refusal:
        read_table(write("sample_id\tlabel\nA\tsick\nB\twell\n", "people.tsv"))
    assert words(str(refusal.value)).endswith(
        "give it as a file marked “Metadata” or a file marked “Taxonomy”."
    )


@pytest.mark.parametrize(
    ("message", "file", "filled", "place"),
    [
        ("It has no genera. Try --rank family.", "dropped-files/a.tsv", ["rank"], "rank"),
        ("It has no genera. Try --rank family.", "dropped-files/a.tsv", [], "dropped-files/a.tsv"),
        (
            "It lacks what dropped-files/a.tsv has.",
            "dropped-files/run/sheet.tsv",
            [],
            "dropped-files/run/sheet.tsv",
        ),
        ("It is empty.", "dropped-files/run/S1.txt", [], "dropped-files/run"),
        ("Choose the --label first.", None, [], "label"),
        ("The disk is full.", None, [], "files"),
    ],
)
def test_an_error_goes_beside_what_it_is_about(message, file, filled, place):
    assert place_of(message, file, FIELDS, filled, ["a.tsv", "run", "run/sheet.tsv"]) == place


def test_a_refusal_knows_its_file(write):
    with pytest.raises(InputError) as refusal:
        read_table([write("taxon,S1\nOtu1,3\n", "a.csv"), bad := write("taxon,S2\nOtu1,-3\n", "b.csv")])
    assert refusal.value.file == str(bad)


def roles_in(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return {Path(path).relative_to(folder).as_posix(): role for path, role in uploads_in(folder)}


def test_a_folder_of_profiles_stays_whole_and_gives_up_its_sheet(tmp_path):
    others = {
        "people.tsv": SHEET,
        "README.md": "# Notes\nhello\n",
        "lanes.tsv": "sample_id\tlane\nA\tx\nB\ty\n",
    }
    roles = roles_in(tmp_path, {f"S{n}.txt": PROFILE for n in range(6)} | others)
    assert roles == {".": "table", "people.tsv": "metadata", "lanes.tsv": "unused"}


def test_of_the_results_of_training_only_the_model_is_taken(trained, tmp_path):
    trained.save(folder := tmp_path / "results")
    for hidden in folder.glob(".*"):  # The page never sends these.
        hidden.unlink()
    assert roles_in(folder, {}) == {"model.phenotax": "model"}
    packed = shutil.make_archive(str(folder), "zip", folder)
    with pytest.raises(InputError, match=r"unpack it, and drop in its model\.phenotax"):
        look({"table": [packed]}, "predict", print)
    assert roles_in(folder, {"new.txt": PROFILE}) == {"model.phenotax": "model", "new.txt": "table"}


def test_each_studys_folder_is_taken_apart(tmp_path):
    study = {"table.tsv": PROFILE, "people.tsv": SHEET, "folds.tsv": "sample_id\tone\nA\ttrain\nB\ttest\n"}
    roles = roles_in(tmp_path, {f"{folder}/{name}": text for folder in "ab" for name, text in study.items()})
    assert [roles[f"{folder}/{name}"] for folder in "ab" for name in study] == [
        "table",
        "metadata",
        "unused",
    ] * 2


def test_only_a_wide_table_of_the_same_samples_and_other_features_is_other_data(
    planted, metabolites, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    tables = {
        "lcms-1": metabolites[:40],
        "lcms-2": metabolites[40:],
        "taxa-1": planted[0][:40],
        "taxa-2": planted[0][40:],
        "copy": planted[0][:40],
        "clinical": metabolites.iloc[:, :6],
    }
    for name, table in tables.items():
        table.T.to_csv(name, index_label="feature")
    Path("empty").touch()
    assert other_data([*tables, "empty"], [], None) == {"lcms-1": "lcms-1", "lcms-2": "lcms-1"}
    assert other_data(["lcms-1", "taxa-2"], [], None) == {}


def drop(uploads, roles):
    uploads.begin_drop()
    for name in roles:
        (uploads.incoming / name).write_text(name)
    uploads.end_drop()
    uploads.take_sorted([(name, roles.get(name, "table")) for name in uploads.unsorted])
    return {upload.name: upload.role for upload in uploads.listed.values()}


def test_a_guess_at_other_data_leaves_the_users_choice_alone(tmp_path):
    uploads = Uploads(tmp_path / "screen", ROLES, ["table", "also"])
    drop(uploads, dict.fromkeys(("a=1.tsv", "b.tsv", "c.tsv", "d.tsv"), "table"))
    a, b, c, _ = (upload.path for upload in uploads.listed.values())
    uploads.having("table")[2].is_chosen = True
    uploads.take_kinds({a: a, b: a, c: c})
    assert uploads.kinds() == {"a 1": [a, b]}
    uploads.take_kinds({b: "metabolites"})
    assert uploads.kinds() == {"metabolites": [b]}


def test_a_role_returns_to_the_file_that_it_was_taken_from(tmp_path):
    uploads = Uploads(tmp_path / "screen", ROLES, ["table", "also", "unused"])
    drop(uploads, {"a": "table", "sheet": "metadata", "x": "taxonomy", "y": "taxonomy"})
    a, *_, y = uploads.listed.values()
    for role in ("metadata", "taxonomy", "also"):
        uploads.give_role(a, role)
    assert [upload.role for upload in uploads.listed.values()] == ["also", "metadata", "unused", "taxonomy"]
    uploads.remove(y)
    assert uploads.having("taxonomy")[0].name == "x"


def test_later_files_correct_or_displace_earlier_ones(tmp_path, write):
    uploads = Uploads(tmp_path / "screen", ROLES, ["table", "unused"])
    uploads.copy_in(write("invented", "demo.tsv"), "table").is_spent = True
    assert drop(uploads, {"a": "table", "x": "taxonomy"}) == {"a": "table", "x": "taxonomy"}
    assert drop(uploads, {"a": "table", "y": "taxonomy"}) == {"a": "table", "x": "unused", "y": "taxonomy"}
    assert uploads.having("table")[0].replaced
    assert drop(uploads, {f"S{n}": "table" for n in range(20)}).keys() == {"a", "x", "y", "profiles-1"}
    uploads.remove(uploads.having("table")[1])
    assert uploads.size == 3


def test_only_a_sheet_that_comes_with_further_profiles_joins_the_earlier_ones(tmp_path):
    uploads = Uploads(tmp_path / "screen", ROLES, ["table", "metadata", "unused"])
    drop(uploads, {"a": "table", "of a": "metadata"})
    drop(uploads, {"b": "table", "of b": "metadata"})
    drop(uploads, {"of b": "metadata"})
    assert [sheet.name for sheet in uploads.having("metadata")] == ["of a", "of b"]
    drop(uploads, {"of both": "metadata"})
    assert [sheet.name for sheet in uploads.having("metadata")] == ["of both"]


def test_a_worker_that_died_while_idle_gets_no_job(tmp_path, write):
    async def answer():
        workers, said = Workers(tmp_path), {}
        async with workers:
            workers._idle[0].kill()
            await workers._idle[0].wait()
            await workers.submit({"sort": [write(SHEET).name], "folder": str(tmp_path)}, said, print)
        return said

    assert asyncio.run(answer()) == {"uploads": [["table.tsv", "metadata"]]}
