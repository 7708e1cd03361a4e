"""Write small invented files under the names that the manual's recipes use.

    python examples/practice.py FOLDER

No sample is a real person's. The taxa are invented too, except in `stool/`, which borrows real names.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import phenotax
from phenotax.synthetic.simulation import planted_cohort

# Each part of one simulated population, and its number of samples.
PARTS = {
    "ours": 120,
    "visits": 120,
    "new": 10,
    "theirs": 120,
    "clinic": 90,
    "north": 50,
    "south": 50,
    "west": 50,
}


def write_practice_files(folder: Path) -> None:
    rng = np.random.default_rng(0)
    table, sheet, _ = planted_cohort(sum(PARTS.values()), 80)
    counts = table.to_frame().astype(int)
    sheet = sheet.set_index("sample_id").rename(columns={"label": "diagnosis"})
    counts.iloc[:, 0] += 40 * sheet["age"]
    part = np.repeat(list(PARTS), list(PARTS.values()))
    tables = {name: counts[part == name] for name in PARTS}
    sheets = {name: sheet[part == name] for name in PARTS}

    write_table(tables["ours"], folder / "table.tsv")
    write_profiles(tables["ours"], folder / "profiles")
    sheets["ours"].to_csv(folder / "metadata.tsv", sep="\t")
    write_table(tables["new"], folder / "new-samples.tsv")
    metabolites(tables["ours"], rng).to_csv(folder / "metabolites.tsv", sep="\t")
    metabolites(tables["new"], rng).to_csv(folder / "new-metabolites.tsv", sep="\t")

    write_table(tables["visits"], folder / "visits.tsv")
    with_visits(sheets["visits"]).to_csv(folder / "visits-sheet.tsv", sep="\t")

    write_table(tables["clinic"], folder / "clinic.tsv")
    with_another_disease(sheets["clinic"]).to_csv(folder / "clinic-sheet.tsv", sep="\t")

    theirs = with_another_kit(tables["theirs"], 1.5, rng)
    write_table(theirs[:60], folder / "their-first.tsv")
    write_table(theirs[60:], folder / "their-second.tsv")
    write_profiles(with_another_kit(tables["theirs"], 0.1, rng), folder / "their-profiles")
    sheets["theirs"].to_csv(folder / "their-sheet.tsv", sep="\t")

    for study in ("north", "south", "west"):
        write_table(with_another_kit(tables[study], 0.5, rng), folder / f"{study}.tsv")
        sheets[study].to_csv(folder / f"{study}.csv")

    stools, labels = invented_stools(rng)
    write_profiles(stools, folder / "stool")
    labels.to_csv(folder / "stool-sheet.tsv", sep="\t")
    labels[labels == "control"][:10].to_csv(folder / "known-controls.tsv", sep="\t")


def write_table(counts: pd.DataFrame, path: Path) -> None:
    counts.T.to_csv(path, sep="\t", index_label="feature")


def write_profiles(counts: pd.DataFrame, folder: Path) -> None:
    """A file for each sample, in MetaPhlAn's format."""
    folder.mkdir(exist_ok=True)
    for sample, amounts in counts.iterrows():
        percent = 100 * amounts[amounts > 0] / amounts.sum()
        rows = "".join(f"{clade}\t{value:.5f}\n" for clade, value in percent.items())
        (folder / f"{sample}.txt").write_text(f"#SampleID\tMetaphlan2_Analysis\n{rows}", "utf-8")


def metabolites(counts: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Thirty compounds of noise, and one that follows a taxon."""
    compounds = pd.DataFrame(rng.lognormal(8, 1, (len(counts), 30)), counts.index).add_prefix("compound ")
    return compounds.assign(
        butyrate=counts.iloc[:, 0] / counts.sum(axis=1) * rng.lognormal(10, 0.2, len(counts))
    )


def with_visits(sheet: pd.DataFrame) -> pd.DataFrame:
    """Four visits for each patient, at some of which they have a flare."""
    patient, visit = np.divmod(np.arange(len(sheet)), 4)
    flare = np.where(sheet["diagnosis"] == "case", "yes", "no")
    return pd.DataFrame(
        {"patient": [f"P{one}" for one in patient], "week": 4 * visit, "flare": flare}, sheet.index
    )


def with_another_disease(sheet: pd.DataFrame) -> pd.DataFrame:
    """Every third case is said to have colitis, which therefore looks just like the disease."""
    is_case = sheet["diagnosis"] == "case"
    return sheet.assign(diagnosis=sheet["diagnosis"].mask(is_case & (is_case.cumsum() % 3 == 0), "colitis"))


def with_another_kit(counts: pd.DataFrame, bias: float, rng: np.random.Generator) -> pd.DataFrame:
    """An extraction kit favours some taxa over others."""
    return (counts * rng.lognormal(0, bias, counts.shape[1])).round().astype(int)


def invented_stools(rng: np.random.Generator) -> tuple[pd.DataFrame, pd.Series]:
    """Forty samples with the taxa that a ready-made model expects. The cases have markers of colorectal cancer."""
    part = phenotax.load("public:crc").fitted.first
    usual, ids = part.detector.usual, pd.Index([f"stool{n + 1:02}" for n in range(40)], name="sample_id")
    present = rng.random((len(ids), len(part.features))) < usual.prevalence
    roots = usual.centre / usual.prevalence.clip(0.01) * rng.lognormal(0, 0.2, present.shape)
    stools = pd.DataFrame(present * roots**4, ids, part.features)
    markers = stools.columns.str.contains("Parvimonas_micra|Gemella_morbillorum|Fusobacterium_nucleatum")
    stools.loc[::2, markers] = 1e-3
    return stools, pd.Series(["case", "control"] * 20, ids, name="diagnosis")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="a new folder to write to")
    folder = parser.parse_args().folder
    if folder.exists() and any(folder.iterdir()):
        parser.error(f"{folder} already holds files. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    write_practice_files(folder)
