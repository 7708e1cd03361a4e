"""What each row and column of a table is."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import phenotax
from phenotax.api.inputs import read_cohort
from phenotax.errors import InputError
from phenotax.io.read import read_table
from phenotax.notices.notice import findings_of

GENERA = [
    "Alistipes",
    "Blautia",
    "Dorea",
    "Roseburia",
    "Prevotella",
    "Sutterella",
    "Veillonella",
    "Dialister",
]
SICK = np.arange(40) % 2
AGES = 30 + np.arange(40) * 7 % 31
FAMILY = "k__Bacteria;p__Bacillota;c__Clostridia;o__Eubacteriales;f__Lachnospiraceae"


@pytest.fixture
def counts():
    values = np.random.default_rng(0).lognormal(5, 1.5, (40, len(GENERA))).round()
    return pd.DataFrame(values, index=[f"S{i:02}" for i in range(40)], columns=GENERA)


def sheet_of(counts, **columns):
    return pd.DataFrame({"label": np.where(SICK, "case", "control"), **columns}, index=counts.index)


def shares(counts):
    return counts.div(counts.sum(axis=1), axis=0)


STRAYS = {
    "decimals among counts": lambda t: (t, AGES + 0.5),
    "steady": lambda t: (t, AGES),
    "codes": lambda t: (t, SICK),
    "codes from one": lambda t: (t, 1 + np.arange(40) % 3),
    "total": lambda t: (t, t.sum(axis=1)),
    "mean": lambda t: (t, t.mean(axis=1)),
    "depth before filtering": lambda t: (t, t.sum(axis=1) * 2 + AGES),
    "beside fractions": lambda t: (shares(t), AGES / 100),
    "beside filtered percentages": lambda t: (shares(t).mul(20 + AGES, axis=0), AGES**2 % 97),
    "gaps": lambda t: (t, np.where(SICK, np.nan, AGES)),
    "negative": lambda t: (t, AGES - 40),
}


@pytest.mark.parametrize("kind", STRAYS)
@pytest.mark.parametrize("saved", ["frame", "rows", "columns"])
def test_other_numbers_become_metadata(counts, write, kind, saved):
    table, stray = STRAYS[kind](counts)
    table.insert(3, "xyz", stray)
    read = read_table(table if saved == "frame" else write((table if saved == "rows" else table.T).to_csv()))
    assert read.features == tuple(GENERA)
    np.testing.assert_allclose(pd.to_numeric(read.sheet.cells["xyz"]), stray)
    assert "'xyz'" in " ".join(map(str, read.notes))


@pytest.mark.parametrize(
    "name", ["UCG-005", "S24-7", "Other", "uncultured", "Zorbibacter", "Candida", "candida_albicans"]
)
@pytest.mark.parametrize("unit", ["counts", "fractions", "filtered"])
def test_taxa_with_odd_names_stay(counts, name, unit):
    table = counts.rename(columns={"Dialister": name})
    table = {"counts": table, "fractions": shares(table), "filtered": shares(table).iloc[:, 1:]}[unit]
    assert read_table(table).features == read_table(table[:1]).features == tuple(table.columns)


@pytest.mark.parametrize("name", ["calprotectin", "Calprotectin", "Firmicutes/Bacteroidetes ratio", "MOCA"])
@pytest.mark.parametrize("place", [0, 3, 8])
def test_an_unknown_word_among_taxa_is_metadata_whatever_it_holds(counts, name, place):
    counts.insert(place, name, counts["Dorea"].to_numpy()[::-1])
    assert read_table(counts).aside == (name,)


def test_a_taxon_stays_whatever_it_holds(counts):
    table = counts.assign(Candida=SICK, Blastocystis=AGES, Skunavirus=counts.sum(axis=1) * 2)
    assert read_table(table).features == tuple(table.columns)


def test_an_unknown_name_with_the_prefix_of_the_taxa_stays(counts):
    table = counts.add_prefix("g_").rename(columns={"g_Dorea": "g_spotted_fever_group"})
    assert read_table(table.assign(d_dimer=AGES)).features == tuple(table.columns)


def test_a_code_is_judged_by_its_place_and_its_numbers(counts):
    table = counts.assign(**{"UCG-005": AGES, "IL6": AGES + 0.5, "age": AGES, "CD4": AGES})
    assert read_table(table).aside == ("IL6", "age", "CD4")
    assert read_table(counts.add_prefix("g__").assign(CD4=AGES)).aside == ("CD4",)


def test_sparse_tables_are_audited(counts):
    table = counts.assign(crp=AGES + 0.5, depth=counts.sum(axis=1))
    read = read_table(sparse.csr_array(table.to_numpy()), features=list(table))
    assert (read.aside, sparse.issparse(read.values)) == (("crp", "depth"), True)


def test_a_sample_that_totals_the_others_is_found_by_arithmetic(counts):
    table = pd.concat([counts, counts.sum().to_frame("Gesamt").T, counts.mean().to_frame("Mittel").T])
    assert read_table(table[:-1]).samples == tuple(counts.index)
    assert read_table(table.drop("Gesamt")).samples == tuple(counts.index)


def test_the_user_can_overrule_either_way(counts):
    table = read_table(counts.assign(age=AGES), keep_feature="age", set_aside=["dorea"])
    assert ("age" in table.features, table.aside) == (True, ("Dorea",))
    for option in ("keep_feature", "set_aside"):
        with pytest.raises(InputError, match="'Doria'"):
            read_table(counts, **{option: "Doria"})


def test_what_is_set_aside_joins_the_sheet(counts):
    cohort = read_cohort(counts.assign(age=AGES, site="gut"), sheet_of(counts, kit="a"), "label", {})
    assert sorted(cohort.metadata) == ["age", "kit", "label", "site"]
    assert cohort.metadata["age"].tolist() == list(map(str, AGES))


def test_a_code_that_the_metadata_has_or_that_copies_the_label_is_set_aside(counts):
    cohort = read_cohort(counts.assign(CD4=AGES, t2d=SICK), sheet_of(counts, cd4=AGES), "label", {})
    assert cohort.table.aside == ("CD4", "t2d")


def test_a_doubtful_feature_that_tells_the_label_is_reported_and_kept(counts):
    telling = (counts["Dorea"] * np.where(SICK, 300, 1)).to_numpy()
    table = counts.copy()
    table.insert(2, "S100", telling)
    cohort = read_cohort(table, sheet_of(counts), "label", {})
    assert ([finding.code for finding in findings_of(cohort.notices)], "S100" in cohort.table.features) == (
        ["doubtful-feature"],
        True,
    )
    assert not findings_of(read_cohort(table, sheet_of(counts), "label", {"keep_feature": "S100"}).notices)
    assert not findings_of(read_cohort(counts.assign(Dorea=telling), sheet_of(counts), "label", {}).notices)


def test_a_model_reads_new_tables_as_it_read_its_own(counts, tmp_path):
    table = counts.assign(age=AGES, label=np.where(SICK, "case", "control"))
    phenotax.train(table, label="label", model="ridge", report=False).model.save(tmp_path / "m.phenotax")
    model = phenotax.load(tmp_path / "m.phenotax")
    clean = model.predict(counts)["p_case"]
    more = table.assign(crp=AGES * 100 + np.where(SICK, 0.5, 0.25), depth=counts.sum(axis=1))
    np.testing.assert_allclose(model.predict(more)["p_case"], clean)
    assert phenotax.predict(model, table, label="label")["true"].tolist() == table["label"].tolist()
    unclear = counts.assign(crp=AGES * 100 + SICK / 2)
    alone = [model.predict(unclear[i : i + 1])["p_case"].item() for i in range(4)]
    np.testing.assert_allclose(alone, model.predict(unclear)["p_case"][:4], rtol=1e-5)


def test_the_command_needs_no_metadata_file(counts, write, command, tmp_path):
    path = write(counts.assign(sick=SICK).to_csv(index=False))
    options = ["--model", "ridge", "--no-report", "--out", tmp_path / "out"]
    assert command("train", path, "--label", "sick", *options)[0] == 0
    assert phenotax.load(tmp_path / "out/model.phenotax").features == tuple(sorted(GENERA))
    status, _, message = command("train", path, "--label", "ill", *options)
    assert (status, "--metadata" in message) == (2, True)


def test_many_rows_of_metadata_on_top(counts, write):
    about = {f"question {i}": "nd" for i in range(200)}
    top = pd.DataFrame(
        {"class": SICK, "bmi": AGES + 0.5, "sampleID": counts.index, **about}, index=counts.index
    )
    cohort = read_cohort(write(pd.concat([top, counts], axis=1).T.to_csv(header=False)), None, "class", {})
    assert cohort.table.to_frame().to_dict() == counts.to_dict()
    assert cohort.y.tolist() == SICK.tolist()


@pytest.mark.parametrize("saved", [False, True])
def test_long_tables(counts, write, saved):
    melted = counts.assign(site=SICK).reset_index(names="Sample").melt(["Sample", "site"], var_name="Genus")
    melted = melted.sample(frac=1, random_state=0)
    table = read_table(write(melted.to_csv()) if saved else melted)
    assert table.to_frame().to_dict() == counts.to_dict()
    assert list(table.sheet.cells) == ["sample_id", "site"]
    one = melted[melted["Sample"] == "S03"]
    assert read_table(write(one.to_csv()) if saved else one).to_frame().to_dict() == counts[3:4].to_dict()


def test_repeated_taxa_are_summed(write):
    table = read_table(write("taxon,S1,S2\nBlautia,1,2\nDorea,3,4\nBlautia,5,6\n"))
    assert (table.features, table.values.tolist()) == (("Blautia", "Dorea"), [[6, 3], [8, 4]])


def test_ranks_that_only_roughly_sum():
    parts = f"{FAMILY};g__Blautia".split(";")
    names = [";".join(parts[:n]) for n in range(1, 7)]
    table = read_table(pd.DataFrame([[100, 108, 97, 104, 92, 101]], columns=names))
    assert (table.rank, table.values.tolist()) == ("genus", [[101]])


def test_a_rank_with_rows_missing_is_summed_from_below():
    names = ["g__Dorea", "g__Dorea;s__a", "g__Blautia;s__b", "g__Blautia;s__b;t__1", "g__Blautia;s__c"]
    table = read_table(
        pd.DataFrame([[1, 1, 20, 20, 30]], columns=[f"{FAMILY};{n}" for n in names]), rank="genus"
    )
    assert dict(zip((x[-1] for x in table.lineages), table.values[0], strict=True)) == {
        "Dorea": 1,
        "Blautia": 50,
    }


def test_reads_that_a_rank_leaves_out_are_noted():
    names = [f"{FAMILY};{name}" for name in ("g__Dorea", "g__Dorea;s__a", "g__Blautia")]
    assert read_table(pd.DataFrame([[1, 1, 9]], columns=names)).notes[-1]["percent"] == pytest.approx(10)


def test_rows_that_copy_a_nameless_clade(write):
    rows = [
        "Kingdom\tPhylum\tClass\tS1",
        "Bacteria\tBacillota\tBacilli\t70",
        "Bacteria\tunclassified\tCFGB1\t30",
    ]
    table = read_table(write("\n".join([*rows, "Bacteria\tunclassified\tunclassified\t30"])))
    assert table.values.tolist() == [[70, 30]]


def test_strata_in_a_frame():
    names = ["UNMAPPED", "K1", "K1|g__Dorea.s__Dorea_longicatena", "K1|unclassified", "K2"]
    assert read_table(pd.DataFrame([[9, 3, 2, 1, 4]], columns=names)).features == ("K1", "K2")


def test_numbers_with_no_header_are_refused(write):
    with pytest.raises(InputError, match="no header"):
        read_table(write("5,1,0\n2,0,7\n1,3,3\n"))


def test_a_label_in_the_place_of_ids(counts, write):
    cohort = read_cohort(
        write(counts.set_index(pd.Index(AGES + np.arange(40) / 50, name="age")).to_csv()), None, "age", {}
    )
    np.testing.assert_allclose(cohort.y, AGES + np.arange(40) / 50)
    assert len(cohort.table.features) == len(GENERA)


def test_columns_named_like_ranks_can_describe_samples(counts, write):
    path = write(counts.assign(Species="mouse", reads=7, Class=np.where(SICK, "b", "a")).to_csv())
    assert read_cohort(path, None, "Class", {}).y.tolist() == SICK.tolist()


def test_a_frame_with_rows_of_metadata(counts):
    frame = counts.assign(status=np.where(SICK, "case", "control")).iloc[:, ::-1].T
    assert read_cohort(frame, None, "status", {}).table.to_frame().to_dict() == counts.to_dict()


def test_a_plain_name_among_otus_can_be_kept(counts):
    otus = counts.set_axis(["first isolate", *(f"Otu{j}" for j in range(2, 9))], axis=1)
    assert "'first isolate'. No known microbe has such a name; --keep-feature" in str(
        read_table(otus).notes[0]
    )
    assert read_table(otus, keep_feature="first isolate").features == tuple(otus.columns)


def test_a_word_without_the_zeros_of_the_otus_is_metadata(counts):
    otus = counts.where(counts > 100, 0).set_axis([f"Otu{j}" for j in range(8)], axis=1)
    assert read_table(otus.assign(calprotectin=counts["Dorea"] + 1)).aside == ("calprotectin",)


def test_a_phrase_that_only_mentions_a_taxon_is_metadata(counts):
    name = "Firmicutes/Bacteroidetes ratio"
    assert read_table(shares(counts).assign(**{name: AGES / 20})).aside == (name,)
    table = read_table(counts.rename(columns={"Dorea": "Bifidobacterium longum infantis"}))
    assert len(table.features) == len(GENERA)


def test_rows_without_names_are_refused(write):
    with pytest.raises(InputError, match=r"Most features of .* have no name"):
        read_table(write("#OTU ID,S1,S2\n,1,2\n,3,4\n,5,6\n"))


@pytest.mark.parametrize(
    "names", [["SD"], ["Mean", "SD", "SE", "Median"], ["Percent", "Max"], ["identity", "SD"]]
)
@pytest.mark.parametrize("first", [True, False])
def test_figures_beside_the_samples_are_no_samples(counts, write, names, first):
    table = pd.concat([counts, counts[::-1].set_axis(counts.index).add_suffix(" sp")], axis=1).T
    table.iloc[::3] *= 5
    figures = pd.DataFrame({
        "Mean": table.mean(axis=1), "SD": table.std(axis=1), "SE": table.sem(axis=1), "Max": table.max(axis=1),
        "Median": table.median(axis=1), "Percent": 100 * table.sum(axis=1) / table.to_numpy().sum(),
        "identity": np.linspace(92, 100, len(table)),
    })[names].round(3)  # fmt: skip
    both = pd.concat([figures, table] if first else [table, figures], axis=1)
    assert read_table(write(both.to_csv())).samples == tuple(counts.index)


def test_the_label_of_one_sample_is_not_its_name(write):
    table = read_table(write("# Pathway HUMAnN v4.0.0\tQ1\nGroup\tOld\nPWY-1: a\t3.5\nPWY-2: b\t1.5\n"))
    assert (table.samples, table.sheet.cells["Group"].tolist()) == (("Q1",), ["Old"])


def test_the_unassigned_row_of_motus_under_any_header(write):
    table = read_table(
        write("name,S1,S2\nmOTUv4.0_000001,3,4\nmOTUv4.0_000002,5,1\nmOTUv4.0_unassigned,7,9\n")
    )
    assert table.values.tolist() == [[3, 5], [4, 1]]


CLADES = [
    ("0.1", "domain", "Bacteria", 9, 5),
    ("0.1.1", "phylum", "Bacillota", 9, 5),
    ("0.1.1.1", "class", "Clostridia", 9, 5),
    ("0.1.1.1.1", "order", "Eubacteriales", 9, 5),
    ("0.1.1.1.1.1", "family", "Lachnospiraceae", 9, 5),
    ("0.1.1.1.1.1.1", "genus", "Blautia", 7, 1),
    ("0.1.1.1.1.1.2", "genus", "Dorea", 2, 4),
]


def test_plain_names_of_every_rank_need_their_ranks(write):
    frame = pd.DataFrame(CLADES, columns=["id", "level", "name", "S1", "S2"]).set_index("name")
    assert read_table(write(frame[["level", "S1", "S2"]].to_csv())).values.tolist() == [[7, 2], [1, 4]]
    by_taxid = frame.assign(taxon=frame.index, taxid=range(11, 18))[["taxid", "level", "S1", "S2", "taxon"]]
    assert read_table(write(by_taxid.to_csv(index=False))).values.tolist() == [[7, 2], [1, 4]]
    with pytest.raises(InputError, match="several ranks by name alone"):
        read_table(write(frame[["S1", "S2"]].to_csv()))


def test_phyla_beside_their_genera_count_no_read_twice():
    genera = pd.DataFrame(
        [[50, 10, 30], [5, 20, 90], [40, 40, 2], [9, 70, 25]],
        ["S1", "S2", "S3", "S4"],
        ["Blautia", "Dorea", "Bacteroides"],
    )
    both = genera.assign(Firmicutes=genera.Blautia + genera.Dorea + 3, Bacteroidetes=genera.Bacteroides + 1)
    with pytest.raises(InputError, match="several ranks by name alone"):
        read_table(both)
    prefixed = both.set_axis([f"{rank}__{name}" for rank, name in zip("gggpp", both, strict=True)], axis=1)
    assert read_table(prefixed).values.tolist() == genera.to_numpy().tolist()
    with_leftovers = genera.assign(Firmicutes=[4, 150, 9, 20])
    assert read_table(with_leftovers).features == tuple(with_leftovers)


def test_the_taxonomic_summary_of_mothur(write):
    lines = ["taxlevel\trankID\ttaxon\tdaughterlevels\ttotal\tS1\tS2\t", "0\t0\tRoot\t1\t14\t9\t5\t"]
    lines += [f"{i.count('.')}\t{i}\t{name}\t1\t{a + b}\t{a}\t{b}\t" for i, _, name, a, b in CLADES]
    table = read_table(write("\n".join(lines)))
    assert (table.samples, table.rank, table.values.tolist()) == (("S1", "S2"), "genus", [[7, 2], [1, 4]])
    assert table.lineages[1] == (
        "Bacteria",
        "Bacillota",
        "Clostridia",
        "Eubacteriales",
        "Lachnospiraceae",
        "Dorea",
    )


def test_a_code_among_new_covariates_is_noted(counts):
    sheet = sheet_of(counts, age=AGES)
    result = phenotax.train(
        counts, sheet, "label", model="ridge", covariate=["age"], keep_covariates=True, report=False
    )
    frame = phenotax.predict(result.model, counts, metadata=sheet.assign(age=[999, *AGES[1:]]))
    assert any("'999' in 'age'" in note for note in frame.attrs["notes"])


def test_a_plant_host_is_set_aside_unless_plants_are_what_was_surveyed():
    plants = [
        f"d__Eukaryota;p__Streptophyta;f__Brassicaceae;g__{name}" for name in ("Arabidopsis", "Brassica")
    ]
    microbes = ["k__Bacteria;p__Cyanobacteria;c__Chloroplast;o__Streptophyta", "d__Bacteria;g__Rhizobium"]
    counts = np.random.default_rng(0).integers(1, 90, (6, 4))
    frame = pd.DataFrame(counts, [f"root{n}" for n in range(6)], plants + microbes)
    assert set(phenotax.read_table(frame).features) == set(microbes)
    assert len(phenotax.read_table(frame * [1, 1, 50, 50]).features) == 4
    assert set(phenotax.read_table(frame[plants]).features) == set(plants)
    assert set(phenotax.read_table(frame, feature_hint=[plants[0], *microbes]).features) == {
        plants[0],
        *microbes,
    }


def test_a_host_with_no_lineage_is_set_aside(write):
    def folder(top, name):
        species = [top, "Blautia obeum", "Dorea longicatena", "Vibrio harveyi"]
        for sample in "ab":
            rows = [f"{x}\t{n + 8128}\tS\t{30 if n else 810}" for n, x in enumerate(species)]
            path = write(
                "\n".join(["name\ttaxonomy_id\ttaxonomy_lvl\tnew_est_reads", *rows]), f"{name}/{sample}.tsv"
            )
        return path.parent

    fish = folder("Oreochromis niloticus", "fish")
    assert "Host reads were set aside ('Oreochromis niloticus')" in str(read_table(fish).notes[-1])
    assert [len(read_table(fish, keep_host=keep).features) for keep in (False, True)] == [3, 4]
    assert len(read_table(folder("Aeromonas veronii", "microbe")).features) == 4


def test_many_unknown_names_strewn_among_taxa_are_taxa(counts):
    known = counts[GENERA * 6].set_axis([f"{genus} sp{n}" for n in range(6) for genus in GENERA], axis=1)
    unknown = counts[GENERA * 4].set_axis([f"Zorb{a}x{b}" for a in "aeio" for b in "abcdefgh"], axis=1)
    table = pd.concat([known.iloc[:, :24], unknown, known.iloc[:, 24:]], axis=1)
    assert read_table(table.assign(calprotectin=AGES)).features == tuple(table.columns)


def test_a_rare_unknown_name_between_taxa_stays_unless_it_is_yes_or_no(counts):
    counts.insert(3, "Zorbax", np.where(AGES > 55, AGES, 0))
    counts.insert(3, "smoker", np.where(AGES > 55, 1, 0))
    assert read_table(counts).aside == ("smoker",)


def test_an_estimator_says_what_it_sets_aside(counts):
    with pytest.warns(UserWarning, match=r"'calprotectin'.*keep_feature"):
        fitted = phenotax.Classifier(model="ridge").fit(counts.assign(calprotectin=AGES), SICK)
    assert fitted.model_.features == tuple(sorted(GENERA))
    np.testing.assert_allclose(
        fitted.predict_proba(counts.assign(calprotectin=9)), fitted.predict_proba(counts)
    )
