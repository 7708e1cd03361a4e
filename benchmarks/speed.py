"""Time every feature, as a whole command and as a Python call, beside its peer. Prints Markdown tables.

    python benchmarks/speed.py [--cohorts DIR] [--studies DIR] [--scratch DIR] [SECTION ...]

A command's time includes start-up, imports and compilation. A call's time is taken in a new process that has
already imported pandas and scikit-learn, as a notebook would have. Memory is the largest process's peak.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import inputs
import pandas as pd

from phenotax.options import MODELS

REAL = ("metaml-cirrhosis", "metann-cbh", "parkinson", "crc-10-studies", "disease-22-studies")
STUDIES = ("ibs-asv-liu", "infant-birth-mode", "diarrhoea-gems")
PHENOTAX, FOREST = (sys.executable, "-m", "phenotax"), (sys.executable, Path(__file__).with_name("forest.py"))
IMPORTS = (sys.executable, "-c", "import pandas, scipy.sparse")
SMALL, LARGE = (200, 500), (2000, 2000)
# A process starts with its parent's peak memory, so a small one launches each command.
MEASURE = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print("", time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def run(*command):
    """Seconds, peak GB and output. A short command is noisy, so it counts its best of three."""
    runs = []
    while not runs or (len(runs) < 3 and runs[0][0] < 3):
        done = subprocess.run(
            [sys.executable, "-Sc", MEASURE, *map(str, command)], capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stderr}")
        *output, seconds, peak = done.stdout.split()
        runs.append((float(seconds), int(peak) / 1e6, output))
    return min(runs)


def call(statement, setup=""):
    """Seconds for a statement."""
    code = f"import time, numpy, pandas, sklearn.ensemble, phenotax\n{setup}\nstart = time.perf_counter()\n{statement}"
    return float(run(sys.executable, "-c", f"{code}\nprint(time.perf_counter() - start)")[2][-1])


def header(peer):
    print(
        f"\n| | Command, s | Python call, s | Peak, GB | {peer}, s | Times as fast |\n|---|--:|--:|--:|--:|--:|"
    )


def row(name, command, python, peer):
    seconds, peak, _ = command
    cells = [f"{seconds:.2f}", python and f"{python:.2f}", peak and f"{peak:.2f}", peer and f"{peer:.2f}"]
    cells.append(peer and f"{peer / seconds:.3g}")
    print(f"| {name} |", " | ".join(cell or "" for cell in cells), "|", flush=True)


def parts(folder):
    return next(folder.glob("table.*")), folder / "metadata.tsv", folder / "splits.tsv"


def train(folder, out, name, peer, report=False, python=True, **options):
    table, metadata, splits = parts(folder)
    options |= {"splits": str(splits)} if splits.exists() else {}
    flags = [word for option, value in options.items() for word in (f"--{option}", value)] + [
        "--no-report"
    ] * (not report)
    command = run(*PHENOTAX, "train", table, "--metadata", metadata, "--label", "label", "--out", out, *flags)
    statement = f"phenotax.train({str(table)!r}, {str(metadata)!r}, 'label', report={report}, **{options})"
    row(name, command, python and call(statement), peer)
    return command[0]


def cohorts(args):
    header("Forest")
    ours, peers = 0, []
    for folder in (args.cohorts / name for name in REAL):
        peers.append(run(*FOREST, *parts(folder))[0])
        ours += train(folder, args.out, folder.name, peers[-1])
    row("Those five", (ours, None, ""), None, sum(peers))
    train(args.cohorts / REAL[0], args.out, f"{REAL[0]} with its report", peers[0], report=True)
    for folder in (args.studies / name for name in (STUDIES if args.studies else ())):
        train(folder, args.out, folder.name, run(*FOREST, *parts(folder))[0])


def sizes(args):
    header("Forest")
    for shape in (SMALL, (3096, 10_920), (3000, 1000), (30_000, 1000)):
        folder = inputs.cohort(args.scratch, *shape)
        peer = run(*FOREST, *parts(folder))[0] if shape[0] < 10_000 else None
        train(folder, args.out, f"{shape[0]:,} × {shape[1]:,}", peer)
    for name, shape, change in (
        ("three classes", (444, 2471), inputs.three_classes),
        ("ASVs", (300, 20_000), inputs.as_asvs),
    ):
        folder = inputs.cohort(args.scratch, *shape, change)
        train(folder, args.out, f"{shape[0]:,} × {shape[1]:,}, {name}", run(*FOREST, *parts(folder))[0])
    train(inputs.sparse_cohort(args.scratch), args.out, "20,000 × 200,000 BIOM, 0.2% filled", None)


def wide(args):
    header("Forest")
    for features in (200_000, 1_000_000):
        folder = inputs.gene_families(args.scratch, features)
        peer = run(*FOREST, *parts(folder))[0]
        train(folder, args.out, f"300 × {features:,} gene families", peer, python=False)


def repeated(args):
    """Runs that make many fits, beside the plain run that they repeat."""
    header("Plain run")
    for name, folder, plain, more in (
        ("`--permutations 99`, parkinson", args.cohorts / "parkinson", {}, {"permutations": 99}),
        (
            "`megad --search 30`, 1,000 × 1,000",
            inputs.cohort(args.scratch, 1000, 1000),
            {"model": "megad"},
            {"search": 30, "patience": 30},
        ),
    ):
        peer = train(folder, args.out, "Plain run", None, python=False, **plain)
        train(folder, args.out, name, peer, python=False, **plain, **more)


def verbs(args):
    """Each verb with its report, if it has one, beside `train` on the same table."""
    for shape in ((150, 700), (2500, 3000)):
        folder, out = inputs.cohort(args.scratch, *shape), args.out
        table, metadata = (str(path) for path in parts(folder)[:2])
        model, labelled = str(args.scratch / "verbs.phenotax"), {"metadata": metadata, "label": "label"}
        # The model learns from another cohort of the same features, as `validate` refuses its training samples.
        other = parts(inputs.cohort(args.scratch, 300, shape[1]))
        run(*PHENOTAX, "train", other[0], "--metadata", other[1], "--label", "label", "--out", out)
        shutil.copy(out / "model.phenotax", model)
        header(f"`train` on {shape[0]:,} × {shape[1]:,}")
        peer = None
        for verb, given, options, name in (
            ("train", [table], labelled, "train"),
            ("compare", [table], labelled, "compare"),
            ("screen", [table], {"metadata": metadata}, "screen"),
            ("validate", [model, table], labelled, "validate"),
            ("adapt", [model, table], labelled, "adapted.phenotax"),
            ("predict", [model, table], {}, "calls.tsv"),
            ("augment", [table], labelled, "augmented"),
            ("convert", [table], {}, "table.biom"),
            ("inspect", [table], {}, None),
        ):
            options = options | ({"out": str(out / name)} if name else {})
            command = run(*PHENOTAX, verb, *given, *(f"--{key}={value}" for key, value in options.items()))
            peer = peer or command[0]
            row(f"`{verb}`", command, call(f"phenotax.{verb}(*{given}, **{options})"), peer)
        shutil.rmtree(out)


def models(args):
    for shape in (SMALL, (1000, 1000)):
        folder = inputs.cohort(args.scratch, *shape)
        header(f"Forest on {shape[0]:,} × {shape[1]:,}")
        peer = run(*FOREST, *parts(folder))[0]
        for model in MODELS:
            train(folder, args.out, f"`{model}`", peer, model=model)
        train(folder, args.out, "`ensemble` with its report", peer, report=True)


def predict(args):
    folder, model = inputs.cohort(args.scratch, 10_000, 900), args.out / "model.phenotax"
    counts = pd.read_csv(folder / "table.tsv", sep="\t", index_col=0)
    for name, samples in (("one", 1), ("known", 1300)):
        counts.iloc[:, :samples].to_csv(folder / f"{name}.tsv", sep="\t")
    known = (folder / "known.tsv", "--metadata", folder / "metadata.tsv", "--label", "label")
    run(*PHENOTAX, "train", *known, "--no-report", "--out", args.out)
    header("Importing pandas and SciPy")
    peer = run(*IMPORTS)[0]
    row("`--help`", run(*PHENOTAX, "--help"), None, peer)
    row("`train --help`", run(*PHENOTAX, "train", "--help"), None, peer)
    for name, table in (("one sample", folder / "one.tsv"), ("10,000 samples", folder / "table.tsv")):
        for explain in (False, True):
            command = run(*PHENOTAX, "predict", model, table, *["--explain"] * explain)
            python = call(f"phenotax.predict({str(model)!r}, {str(table)!r}, explain={explain})")
            row(
                f"`predict{' --explain' * explain}`, {name}",
                command,
                python,
                peer if name == "one sample" else None,
            )
    large = inputs.cohort(args.scratch, 100_000, 2000) / "table.tsv"
    known = parts(inputs.cohort(args.scratch, 300, 2000))
    run(*PHENOTAX, "train", known[0], "--metadata", known[1], "--label", "label", "--out", args.out / "wider")
    parse = run(sys.executable, "-c", f"import pandas; pandas.read_csv({str(large)!r}, sep='\\t')")
    command = run(*PHENOTAX, "predict", args.out / "wider" / "model.phenotax", large)
    row(f"`predict`, 100,000 × 2,000, beside pandas reading it in {parse[1]:.1f} GB", command, None, parse[0])
    setup = (
        f"table = phenotax.read_table({str(folder / 'table.tsv')!r}); model = phenotax.load({str(model)!r})"
    )
    forest = f"""{setup}; x = table.relative_abundances()
y = pandas.read_csv({str(folder / "metadata.tsv")!r}, sep='\\t').label
forest = sklearn.ensemble.RandomForestClassifier(500, n_jobs=-1).fit(x[:1300], y[:1300])"""
    ours, theirs = call("model.predict(table)", setup), call("forest.predict_proba(x)", forest)
    print(
        f"\n10,000 samples in memory: {ours:.2f} s; the forest's `predict_proba` on all cores: {theirs:.2f} s."
    )


def readers(args):
    for shape in (SMALL, LARGE):
        header(f"pandas on {shape[0]:,} × {shape[1]:,}")
        files = inputs.formats(args.scratch, *shape)
        for name, path in files.items():
            # pandas only parses: text files as they are, and other formats' values from the plain table.
            plain = files["table.tsv"] if path.suffix in (".biom", ".qza") else path
            parse = (
                "read_excel(f)"
                if path.suffix == ".xlsx"
                else f"read_csv(f, sep='\\t', skiprows={2 * path.is_dir()})"
            )
            pattern = str(plain / "*" if path.is_dir() else plain)
            code = f"import glob, pandas\nfor f in glob.glob({pattern!r}): pandas.{parse}"
            options = {"profiler": "bracken"} if name == "taxpasta.tsv" else {}
            command = run(*PHENOTAX, "inspect", path, *(f"--{k}={v}" for k, v in options.items()))
            python = call(f"phenotax.read_table({str(path)!r}, **{options})")
            row(f"{name}{'/' * path.is_dir()}", command, python, run(sys.executable, "-c", code)[0])


def main():
    sections = {
        section.__name__: section
        for section in (cohorts, repeated, sizes, wide, predict, verbs, models, readers)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    parser.add_argument("--cohorts", type=Path, help="the folder of real cohorts")
    parser.add_argument("--studies", type=Path, help="the folder of further studies")
    parser.add_argument("--scratch", type=Path, default=Path(tempfile.gettempdir(), "phenotax-benchmark"))
    args = parser.parse_args()
    args.out = args.scratch / "out"
    for name in args.sections or [
        name for name in sections if args.cohorts or name not in ("cohorts", "repeated")
    ]:
        print(f"\n## {name.capitalize()}")
        sections[name](args)
    shutil.rmtree(args.out, ignore_errors=True)


if __name__ == "__main__":
    main()
