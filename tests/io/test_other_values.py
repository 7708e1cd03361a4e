"""Reading tables of metabolites and transformed values, and deciding which kind a table holds."""

import numpy as np
import pandas as pd
import pytest

import phenotax
from phenotax.api.inputs import read_cohort
from phenotax.errors import InputError
from phenotax.io.contents import opened, role_of
from phenotax.io.read import read_table

SAMPLES = [f"S{i:02}" for i in range(24)]
GENERA = [
    "Blautia",
    "Dorea",
    "Roseburia",
    "Alistipes",
    "Prevotella",
    "Bacteroides",
    "Collinsella",
    "Dialister",
]


def noise(features, spread=0.5, seed=0):
    return np.exp(np.random.default_rng(seed).normal(0, spread, (features, len(SAMPLES))))


def metabolites():
    """Features in rows. Most names are shaped like a species', as those of acids are."""
    names = [f"{a}{b}ic acid" for a in ("Chol", "Lact", "Malon", "Oxal", "Citr") for b in "bcdfgh"]
    names += [f"PC {n}:1" for n in range(30, 40)]
    levels = np.random.default_rng(1).permutation(np.geomspace(1e2, 1e7, len(names)))
    return pd.DataFrame((levels[:, None] * noise(len(names))).round(2), names, SAMPLES).rename_axis("Name")


def counts():
    names = [f"g__{genus};s__{genus} sp{n}" for genus in GENERA for n in range(3)]
    means = np.geomspace(0.5, 900, len(names))[:, None] * noise(len(names))
    return pd.DataFrame(np.random.default_rng(2).poisson(means), names, SAMPLES)


def clr():
    logs = np.log(counts() + 0.5)
    return (logs - logs.mean()).round(4)


def pathways():
    levels, depth = np.geomspace(1, 900, 40)[:, None], np.geomspace(1, 30, len(SAMPLES))
    return pd.DataFrame(levels * noise(40, 0.2) * depth, [f"PWY-{n}: a pathway" for n in range(40)], SAMPLES)


@pytest.fixture
def read(tmp_path):
    def saved_and_read(frame, **options):
        frame.to_csv(tmp_path / "table.csv")
        return phenotax.read_table(tmp_path / "table.csv", **options)

    return saved_and_read


@pytest.mark.parametrize(
    ("frame", "kind"),
    [
        (counts(), "shares"),
        (counts() * 1.37 + 0.1, "shares"),
        (pathways(), "shares"),
        (metabolites() / metabolites().sum(), "shares"),
        (metabolites(), "intensities"),
        (metabolites().round(), "intensities"),
        (metabolites().assign(Blank1=metabolites().min(axis=1) / 1000), "intensities"),
        (clr(), "transformed"),
    ],
)
def test_the_kind_is_judged_from_the_values(read, frame, kind):
    table = read(frame)
    assert (table.kind.name, list(table.samples)) == (kind, list(frame))
    is_in_doubt = kind != "shares" or frame.equals(counts() * 1.37 + 0.1)
    assert any(f"taken as {kind}" in str(note) for note in table.notes) == is_in_doubt


def test_the_user_overrules_the_kind(read):
    assert read(metabolites(), values="shares").kind.name == "shares"
    assert read(pathways(), values="intensities").kind.name == "intensities"
    with pytest.raises(InputError, match="negative"):
        read(clr(), values="intensities")


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("in_python", [False, True])
def test_undetected_is_zero_and_blank_is_missing(read, turned, in_python):
    written, expected = metabolites().astype(object), metabolites()
    for rows, columns, cell, value in ((0, slice(None), "<LOD", 0), (33, 2, "ND", 0), (35, 4, None, np.nan)):
        written.iloc[rows, columns], expected.iloc[rows, columns] = cell, value
    written = written.T.rename_axis(columns=None) if turned else written
    table = phenotax.read_table(written.infer_objects()) if in_python else read(written)
    assert (table.kind.name, list(table.samples), list(table.features)) == (
        "intensities",
        SAMPLES,
        list(expected.index),
    )
    np.testing.assert_allclose(table.values, expected.T, rtol=1e-6)


def test_masses_times_and_database_ids_are_no_samples(read):
    frame, rng = metabolites(), np.random.default_rng(3)
    frame.insert(0, "Error [ppm]", rng.normal(size=40))
    frame.insert(0, "HMDB ID", [f"HMDB{n:07}" if n % 3 else "" for n in range(40)])
    frame.insert(0, "RT [min]", rng.uniform(1, 15, 40))
    frame.insert(0, "m/z", rng.uniform(80, 900, 40))
    for table in (read(frame), read(frame.drop(columns="Error [ppm]"))):
        assert (table.kind.name, list(table.samples), list(table.features)) == (
            "intensities",
            SAMPLES,
            list(frame.index),
        )


@pytest.mark.parametrize("whole", [None, 100])
def test_a_supplements_statistics_are_no_samples(read, whole):
    clean, rng = counts() / counts().sum() * whole if whole else counts(), np.random.default_rng(4)
    figures = {"log2FC": rng.normal(size=24), "p-value": rng.random(24), "padj": [np.nan, *rng.random(23)]}
    for names in (["p-value"], ["p-value", "padj"], list(figures)):
        table = read(clean.assign(**{name: figures[name] for name in names}))
        assert (table.kind.name, list(table.samples)) == ("shares", SAMPLES)
        np.testing.assert_allclose(table.values, clean.T, rtol=1e-6)


def test_a_sample_named_by_a_word_stays_however_odd_its_profile(read):
    frame = counts().assign(Mock=counts()["S00"].to_numpy()[::-1])
    for each in (frame, frame / frame.sum()):
        assert read(each).samples[-1] == "Mock"
    assert read(metabolites().rename(columns={"S00": "Pool"})).samples[0] == "Pool"


def test_codes_beside_measurements_are_metadata(read):
    frame = metabolites().T.rename_axis(index="Sample", columns=None)
    frame.insert(0, "Group", [0, 1] * 12)
    table = read(frame.assign(injection=range(24)))
    assert table.aside == ("Group", "injection") and len(table.features) == 40
    assert read(clr().T.assign(bmi=np.linspace(19.5, 31.2, 24))).aside == ("bmi",)


def test_a_pathway_with_a_greek_letter_loses_its_strata(read):
    totals = pathways().rename(lambda name: name.replace("a pathway", "&beta;-oxidation"))
    frame = pd.concat([totals, totals.rename(lambda name: f"{name}|unclassified") / 2])
    assert list(read(frame.rename_axis("# Pathway")).features) == list(totals.index)


@pytest.mark.parametrize("spelling", ["{}.mzML Peak area", "Area: {}.raw (F{})"])
def test_an_instruments_sample_names_find_their_samples(spelling):
    sheet = pd.DataFrame({"sample_id": SAMPLES, "label": ["a", "b"] * 12})
    other = metabolites()[SAMPLES[:3:-1]].rename(
        columns=lambda name: spelling.format(name, int(name[1:]) + 7)
    )
    table = read_cohort(counts(), sheet, "label", {"also": {"other": other}}).tables["other"]
    assert table.present().tolist() == [False] * 4 + [True] * 20
    assert table.to_frame().loc["S09", "PC 30:1"] == pytest.approx(metabolites().loc["PC 30:1", "S09"])


def test_a_list_of_frames_of_the_same_samples_is_pointed_to_also():
    sheet = pd.DataFrame({"sample_id": SAMPLES, "label": ["a", "b"] * 12})
    with pytest.raises(InputError, match="also="):
        phenotax.train([counts().T, metabolites().T], sheet, "label")


def test_a_list_of_frames_of_other_samples_is_merged():
    table = phenotax.read_table([counts().T[:10], counts().T[10:]])
    pd.testing.assert_frame_equal(
        table.to_frame(), phenotax.read_table(counts().T).to_frame(), check_dtype=False
    )


@pytest.mark.parametrize("frame", [metabolites(), clr()])
def test_a_row_of_totals_is_no_feature(read, frame):
    table = read(pd.concat([frame, frame.sum().round(2).to_frame("Sum of all").T]))
    assert list(table.features) == list(frame.index)


def test_a_typeset_minus_sign_is_read(read):
    typeset = clr().map(lambda value: str(value).replace("-", "\N{MINUS SIGN}"))
    np.testing.assert_allclose(read(typeset).values, clr().T)


def test_inspect_takes_annotated_metabolites_for_a_table(tmp_path):
    metabolites().assign(Formula="C3H6O3").to_csv(tmp_path / "table.csv")
    found = phenotax.inspect(tmp_path / "table.csv")
    assert (found["kind"], found["unit"], found["depth"]) == ("table", "intensities", None)


def test_undetected_is_not_taken_for_zero_among_logarithms(read):
    written = clr().astype(object)
    written.iloc[3, 5] = "ND"
    with pytest.raises(InputError, match="'S05' is 'ND', which can't count as zero"):
        read(written)


@pytest.mark.parametrize("spelling", ["Unknown_{}", "X - 110{}", "{}"])
def test_named_compounds_stay_beside_many_unidentified_ones(read, spelling):
    frame = metabolites()
    frame.index = [*frame.index[:12], *map(spelling.format, range(10, 38))]
    table = read(frame.rename_axis("Name"))
    assert (table.kind.name, list(table.features)) == ("intensities", list(frame.index))


def test_a_word_beside_a_series_is_metadata_among_genes_and_a_compound_among_peaks():
    frame = metabolites().T
    for stem, aside in (("K000", ("taurine",)), ("Unknown ", ())):
        assert (
            read_table(frame.set_axis(["taurine", *(f"{stem}{n}" for n in range(11, 50))], axis=1)).aside
            == aside
        )


def test_one_measurement_is_no_share_of_itself():
    assert read_table(pd.DataFrame({"calprotectin": range(1, 25)}, SAMPLES)).kind.name == "intensities"


def peaks():
    """As MS-DIAL lays them out: numbered rows, with two isomers, two unknowns and a blank among the names."""
    names = ["Leucine", "Leucine", "Unknown", "Unknown", "", *metabolites().index[5:]]
    about = {
        "Alignment ID": range(40),
        "Average Rt(min)": np.arange(4, 44) / 4,
        "Average Mz": np.arange(40) + 100.5,
    }
    about |= {"Metabolite name": names, "Annotation tag (VS1.0)": 999, "Adduct type": "[M+H]+"}
    return pd.concat([pd.DataFrame(about), metabolites().reset_index(drop=True)], axis=1)


@pytest.mark.parametrize("form", ["commas", "semicolons", "frame"])
def test_peaks_with_no_name_of_their_own_go_by_mass_and_time(tmp_path, form):
    marks = {"sep": ";", "decimal": ","} if form == "semicolons" else {}
    peaks().to_csv(tmp_path / "peaks.csv", index=False, **marks)
    table = phenotax.read_table(peaks() if form == "frame" else tmp_path / "peaks.csv")
    assert table.features[:6] == (
        "Leucine (m/z 100.5, RT 1)",
        "Leucine (m/z 101.5, RT 1.25)",
        "Unknown (m/z 102.5, RT 1.5)",
        "Unknown (m/z 103.5, RT 1.75)",
        "m/z 104.5, RT 2",
        "Cholhic acid",
    )
    assert (table.kind.name, list(table.samples)) == ("intensities", SAMPLES)
    np.testing.assert_allclose(table.values, metabolites().T)


@pytest.mark.parametrize("dropped", [[], ["Metabolite name"]])
def test_peaks_keep_their_names_when_rows_are_numbered_anew(dropped):
    known = phenotax.read_table(frame := peaks().drop(columns=dropped))
    again = frame[:0:-1].reset_index(drop=True).assign(**{"Alignment ID": range(39)})  # One isomer is gone.
    new = read_table(again, feature_hint=known.features).to_frame()
    pd.testing.assert_frame_equal(new, known.to_frame().iloc[:, :0:-1])


def test_one_heading_makes_no_list_of_peaks(read):
    assert read(counts().rename(columns={"S00": "MZ"}), sample_hint=["MZ", *SAMPLES]).samples[0] == "MZ"
    turned = (
        metabolites().T.rename_axis(index="Sample name", columns=None).assign(mass=np.linspace(50, 90, 24))
    )
    assert list(read(turned).samples) == SAMPLES


@pytest.mark.parametrize("turned", [False, True])
def test_compounds_of_one_name_are_never_summed(read, turned):
    frame = metabolites().rename({"Cholcic acid": "Cholbic acid"})
    for table in (read(frame.T.rename_axis(columns=None) if turned else frame), phenotax.read_table(frame.T)):
        assert list(table.features) == list(frame.index[2:])
        assert "Left out 2 features that nothing tells apart: 'Cholbic acid'" in str(table.notes[-1])
    with pytest.raises(InputError, match="duplicate feature names: 'Unknown'"):
        read(metabolites().rename(lambda name: "Unknown" if "acid" in name else name))


def test_an_id_tells_compounds_apart_and_a_row_number_does_not(read):
    frame = metabolites().rename({"Cholcic acid": "Cholbic acid"})
    table = read(frame.assign(**{"Compound ID": range(500, 540)}))
    assert table.features[:3] == ("Cholbic acid (ID 500)", "Cholbic acid (ID 501)", "Choldic acid")
    assert read(frame.assign(**{"Peak ID": range(1, 41)})).features[0] == "Choldic acid"


def test_blanks_and_whole_numbers_about_the_features_do_not_sway_the_kind(read):
    blanks = {f"Blank{n}": metabolites()[sample] / 500 for n, sample in enumerate(SAMPLES[:6])}
    assert read(metabolites().assign(**blanks)).kind.name == "intensities"
    table = read(metabolites().assign(npeaks=np.random.default_rng(5).integers(5, 24, 40)))
    assert (table.kind.name, list(table.samples)) == ("intensities", SAMPLES)


@pytest.mark.parametrize(
    "about",
    [
        {"Class": ["Amino acids", "Lipids"] * 20},
        {"Kingdom": "Organic compounds", "Class": ["Amino acids", "Lipids"] * 20},
        {"Pathway": ["Glycolysis", "Urea cycle"] * 20},
        {"ID": [f"HMDB{n:07}" if n % 3 else "" for n in range(40)]},
    ],
)
def test_a_compounds_class_or_pathway_is_neither_its_lineage_nor_its_name(read, about):
    frame = metabolites().assign(**about)[[*about, *SAMPLES]]
    for table in (read(frame), phenotax.read_table(frame), phenotax.read_table(frame.reset_index())):
        assert (table.kind.name, list(table.features)) == ("intensities", list(frame.index))


def long(heading="Lipid"):
    rows = metabolites().stack().rename("Area").rename_axis([heading, "Sample"]).reset_index()
    return rows.set_index("Sample")


@pytest.mark.parametrize("heading", ["Class", "Pathway", "RT"])
def test_a_long_table_is_not_summed_by_a_column_about_its_compounds(read, heading):
    about = np.arange(40) / 4 if heading == "RT" else ["PC", "PE"] * 20
    table = read(long().assign(**{heading: np.repeat(about, len(SAMPLES))}))
    assert (table.kind.name, list(table.features)) == ("intensities", list(metabolites().index))
    np.testing.assert_allclose(table.values, metabolites().T)


@pytest.mark.parametrize("heading", ["Lipid", "Feature"])
def test_a_long_table_may_not_repeat_a_compound(read, heading):
    with pytest.raises(InputError, match="lists 'PC 30:1' twice for sample 'S00'"):
        read(long(heading).replace("PC 31:1", "PC 30:1"))


def test_a_long_table_of_a_laboratorys_results(read):
    table = read(long("Analyte").rename(columns={"Area": "Results"}))
    np.testing.assert_allclose(table.values, metabolites().T)


def test_a_long_table_of_intensities_may_have_gaps(read):
    rows = long().astype(object)
    rows.iloc[:2, 1] = "ND", "NA"
    np.testing.assert_allclose(read(rows).values[:3, 0], [0, np.nan, metabolites().iloc[0, 2]])


def test_a_word_in_a_frame_is_read_as_in_a_file():
    frame = metabolites().T.astype({"PC 30:1": object})
    frame.loc["S03", "PC 30:1"] = "N/A"
    table = phenotax.read_table(frame)
    assert len(table.features) == 40 and np.isnan(table.to_frame().loc["S03", "PC 30:1"])
    frame.loc["S03", "PC 30:1"] = ">1000"
    with pytest.raises(InputError, match="'PC 30:1' in sample 'S03' is '>1000'"):
        phenotax.read_table(frame)


def test_a_note_says_when_concentrations_could_be_counts_or_fractions(read):
    acids = metabolites().iloc[:4]
    acids = acids.div(acids.mean(axis=1), axis=0)
    for frame, evidence in (((acids * 20).round(), "look like read counts"), (acids / 50, "sums to over 1")):
        assert any("taken as shares" in str(note) and evidence in str(note) for note in read(frame).notes)


def test_advice_on_the_kind_says_how_to_name_a_further_table():
    sheet = pd.DataFrame({"sample_id": SAMPLES, "label": ["a", "b"] * 12})
    with pytest.raises(InputError, match="--values genes=intensities"):
        read_cohort(counts(), sheet, "label", {"also": {"genes": pathways().mask(noise(40) > 3)}})


def test_lipids_go_by_their_species(read):
    table = read(metabolites().rename_axis("Species").assign(Class="PC").reset_index().set_index("Class"))
    assert (table.kind.name, list(table.features)) == ("intensities", list(metabolites().index))


def test_compounds_have_no_rank():
    sheet = pd.DataFrame({"sample_id": SAMPLES, "label": ["a", "b"] * 12})
    assert read_cohort(metabolites().rename({"PC 30:1": "Alanine"}), sheet, "label", {}).table.rank is None


def test_a_row_of_totals_leaves_peaks_their_names(read):
    frame = peaks().set_index("Alignment ID")
    frame.loc["Total"] = frame[SAMPLES].sum()
    assert read(frame).features == phenotax.read_table(peaks()).features


def test_the_first_sample_does_not_name_rows_whose_names_stand_last_and_repeat(read):
    frame = metabolites().rename({"Cholcic acid": "Cholbic acid"}).reset_index()
    table = read(frame[[*SAMPLES, "Name"]].set_index("S00"))
    assert (list(table.samples), table.features[0]) == (SAMPLES, "Choldic acid")


@pytest.mark.parametrize(
    ("table", "corner", "hint"),
    [(counts, "Name", ()), (pathways, "mouse", SAMPLES), (pathways, "sample_id", ())],
)
def test_a_body_mass_and_a_reaction_time_make_no_list_of_peaks(write, table, corner, hint):
    frame = table().T.assign(mass=np.linspace(20.5, 31, 24), RT=np.linspace(310.5, 250, 24))
    read = read_table(write(frame.rename_axis(corner).to_csv()), sample_hint=hint, set_aside=["mass", "RT"])
    assert (read.samples, read.features) == (tuple(SAMPLES), tuple(table().index))
    assert {"mass", "RT"} <= set(read.sheet.cells)


@pytest.mark.parametrize("transform", [np.positive, np.log])
def test_pathways_named_by_words_are_no_metadata_beside_numbered_ones(write, transform):
    names = [
        "ARO-PWY",
        "COA-PWY",
        "GLYCOLYSIS",
        *(f"PWY-{n}" for n in range(5000, 5035)),
        "TCA",
        "VALSYN-PWY",
    ]
    frame = transform(pathways() / 300).set_axis(names).T.assign(label=["ill", "well"] * 12)
    assert read_table(write(frame.rename_axis("sample_id").to_csv())).features == tuple(names)


@pytest.mark.parametrize(("corner", "by_r"), [("# Pathway", False), ("", False), ("", True)])
def test_humanns_table_may_be_turned_round(write, corner, by_r):
    totals = pathways()
    strata = [
        totals.add_suffix(end, axis=0) / 3 for end in ("|g__Dorea.s__Dorea_longicatena", "|unclassified")
    ]
    frame = pd.concat([totals, *strata]).T.rename_axis(corner)
    frame.columns = frame.columns.str.replace(r"\W", ".", regex=True) if by_r else frame.columns
    table = read_table(write(frame.to_csv(sep="\t")))
    assert table.samples == tuple(SAMPLES)
    assert np.allclose(table.values, totals.T)


FUNGI = [
    f"{genus} {epithet}" for genus in ("Candida", "Pichia", "Mucor") for epithet in ("alba", "nigra", "flava")
]


@pytest.mark.parametrize(
    ("names", "kind"),
    [(GENERA, "clr"), (GENERA, "z"), (FUNGI, "clr"), (FUNGI, "z"), (FUNGI, "percent"), (FUNGI, "fraction")],
)
def test_clinical_values_beside_taxa_with_plain_names_are_metadata(names, kind):
    amounts = pd.DataFrame(noise(len(names), 1.5).T, SAMPLES, names)
    logs, shares = np.log(amounts), amounts.div(amounts.sum(axis=1), axis=0)
    taxa = {
        "clr": logs.sub(logs.mean(axis=1), axis=0),
        "z": (logs - logs.mean()) / logs.std(),
        "percent": 100 * shares,
        "fraction": shares,
    }[kind].round(4)
    frame = taxa.assign(age=range(30, 54), shannon=np.linspace(2.1, 4.3, 24))
    frame.insert(0, "BMI", np.linspace(31.5, 19.2, 24))
    clean, table = read_table(taxa), read_table(frame)
    assert (table.features, table.unit) == (clean.features, clean.unit) and len(clean.features) == len(names)
    assert set(table.aside) == {"BMI", "age", "shannon"}


def test_a_genus_that_is_unknown_and_always_abundant_stays_among_clr_values():
    logs = pd.DataFrame(np.log(noise(9)).T + ([0] * 8 + [6]), SAMPLES, [*GENERA, "Candida"])
    assert "Candida" in read_table(logs.sub(logs.mean(axis=1), axis=0)).features


def test_small_values_do_not_pass_for_clr_values_with_metadata_beside_them():
    for seed in range(5):
        frame = np.log(metabolites() * 0 + noise(40, 0.02, seed))
        assert len(read_table(frame, sample_hint=SAMPLES).features) == 40


def test_gene_families_keep_their_ids_beside_pathways_that_seldom_repeat(write):
    frame = pathways().set_axis([f"K{n:05}" for n in range(40)]).rename_axis("KO")
    frame.insert(0, "Pathway", [f"pathway {n % 35}" for n in range(40)])
    assert read_table(write(frame.to_csv())).features == tuple(frame.index)


@pytest.mark.parametrize(
    "text",
    [
        "function,sequence,a,b\nK00001,ASV1,1.5,2\nK00001,ASV2,3,4\nK00002,ASV1,5,6\n",
        "sample,function,taxon,taxon_abun,taxon_function_abun\na,K00001,ASV1,2,4\na,K00002,ASV1,2,6\n",
    ],
)
def test_picrusts_stratified_output_is_refused_for_its_totals(write, text):
    with pytest.raises(InputError, match="pred_metagenome_unstrat"):
        read_table(write(text))


def test_repeated_genera_of_fungi_are_summed(write):
    table = read_table(write("Genus,a,b\nCandida,1,2\nPichia,0,4\nCandida,5,6\nMucor,7,0\n"))
    assert table.features == ("Candida", "Pichia", "Mucor") and table.values[:, 0].tolist() == [6, 8]


def test_repeated_genera_among_clr_values_need_no_retention_time():
    notes = " ".join(
        map(str, read_table(clr().rename(index=dict.fromkeys(clr().index[:2], "Blautia"))).notes)
    )
    assert "Left out 2 features" in notes and "m/z" not in notes


def test_a_titles_comma_does_not_make_separators_of_decimal_commas(write):
    rows = pathways().rename_axis("pathway").reset_index().melt("pathway", var_name="sample")
    table = read_table(write("Table S2, as exported\n" + rows.to_csv(sep=";", decimal=",", index=False)))
    assert np.allclose(table.values, pathways().T)


def test_a_panel_with_many_rounded_concentrations_is_inspected_as_a_table(tmp_path):
    rng = np.random.default_rng(0)
    names = [f"acid {first}{second}" for first in "abcd" for second in "abcdefghij"]
    values = rng.lognormal(size=(len(SAMPLES), len(names))) * np.where(np.arange(len(names)) % 4, 1, 0.003)
    panel = pd.DataFrame(values.round(3), SAMPLES, names).rename_axis("Sample ID").assign(survival="S")
    panel.to_csv(tmp_path / "panel.csv")
    assert role_of(opened(tmp_path / "panel.csv")) == "table"
