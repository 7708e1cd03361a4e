"""Small invented files under the names that the manual's recipes use."""

import numpy as np
import pandas as pd

from phenotax.synthetic.simulation import planted_cohort


def write_practice_files(folder):
    rng = np.random.default_rng(0)
    table, sheet, _ = planted_cohort(240, 80)
    counts, sheet = table.to_frame(), sheet.set_index("sample_id")
    counts.iloc[:, 0] += 40 * sheet["age"]
    ours, visits = counts[:120], counts[120:]
    ours.T.to_csv(folder / "table.tsv", sep="\t", index_label="feature")
    sheet[:120].rename(columns={"label": "diagnosis"}).to_csv(folder / "metadata.tsv", sep="\t")

    compounds = pd.DataFrame(rng.lognormal(8, 1, (120, 30)), ours.index).add_prefix("compound ")
    compounds["butyrate"] = (ours.iloc[:, 0] / ours.sum(axis=1)) * rng.lognormal(10, 0.2, 120)
    compounds.to_csv(folder / "metabolites.tsv", sep="\t")

    patient, visit = np.divmod(np.arange(120), 4)
    visits.T.to_csv(folder / "visits.tsv", sep="\t", index_label="feature")
    flare = np.where(sheet["label"][120:] == "case", "yes", "no")
    sheet[120:].drop(columns="label").assign(
        patient=[f"P{one}" for one in patient], week=4 * visit, flare=flare
    ).to_csv(folder / "visits-sheet.tsv", sep="\t")
