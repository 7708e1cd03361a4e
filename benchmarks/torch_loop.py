"""Time the papers' networks in phenotax's loop and in a plain PyTorch loop with a DataLoader.

    pip install --target /tmp/torch torch
    PYTHONPATH=/tmp/torch python benchmarks/torch_loop.py COHORTS/metann-css

Both get the same augmented, transformed folds and the same recipe, and both may use every core: PyTorch
is timed with its own threads and, if there are several cores, with one process a core, and the faster counts.
Compilation, imports and warming up are timed apart. Accuracy shows that both learn; the first weights differ.
"""

import argparse
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from phenotax.data.matrices import close
from phenotax.data.target import Classes
from phenotax.learners.inputs import UNTRANSFORMED
from phenotax.learners.method import Method
from phenotax.learners.networks.recipe import Recipe
from phenotax.model.transform import Transform
from phenotax.synthetic.augmentation import augment_abundances

RECIPES = {
    "metann-mlp": Recipe(units=(512, 256), dropout=(0, 0.5, 0)),
    "metann-cnn": Recipe(
        units=(8, 8), convolutional=True, dropout=(0, 0.5, 0), learning_rate=0.005, epochs=200
    ),
    "megad": Recipe(units=(25,) * 10, activation="elu", batch_size=50, epochs=20),
}


def target_of(y):
    return Classes("label", tuple(map(str, range(y.max() + 1))))


def prepare(folder, model, count):
    """Each split's training inputs and labels, then its test inputs and labels."""
    read = partial(pd.read_csv, sep="\t", index_col=0)
    splits = read(folder / "splits.tsv")
    counts = read(folder / "table.tsv.gz")[splits.index].to_numpy().T
    y = pd.factorize(read(folder / "metadata.tsv").label[splits.index])[0]
    abundances, settings, rng = (
        close(counts),
        Method.of(model, {}, target_of(y)).settings,
        np.random.default_rng(0),
    )
    for name in splits.columns[:count]:
        train, test = ((splits[name] == role).to_numpy() for role in ("train", "test"))
        x, labels = abundances[train], y[train]
        transform = Transform.learn(x, **{key: settings[key] for key in UNTRANSFORMED})
        if settings["augment"]:
            new, like = augment_abundances(x, labels, counts[train].sum(axis=1), settings["augment"], rng)
            x, labels = np.vstack([x, new]), np.concatenate([labels, labels[like]])
        yield transform.apply(x), labels, transform.apply(abundances[test]), y[test]


def with_phenotax(recipe, fold):
    from phenotax.learners.networks.training import train_network

    x, y, test_x, test_y = fold
    network, _ = train_network(x, y, target_of(y), recipe, np.random.default_rng(0))
    return np.mean(network.logits(test_x).argmax(axis=1) == test_y)


def with_torch(recipe, fold, threads=None):
    import torch
    from torch import nn
    from torch.utils.data import DataLoader, TensorDataset

    if threads:
        torch.set_num_threads(threads)
    torch.manual_seed(0)
    x, y, test_x, test_y = map(torch.tensor, fold)
    layers, width = ([nn.Unflatten(1, (1, -1))], 1) if recipe.convolutional else ([], x.shape[1])
    for i, units in enumerate(recipe.units):
        layers.append(nn.Conv1d(width, units, 3, 2, 1) if recipe.convolutional else nn.Linear(width, units))
        layers += [nn.Dropout(recipe.dropout[1])] if i == 0 and recipe.dropout[1] else []
        layers.append(nn.ELU() if recipe.activation == "elu" else nn.ReLU())
        layers += [nn.MaxPool1d(2)] if recipe.convolutional else []
        width = units
    body = nn.Sequential(*layers, nn.Flatten())
    network = nn.Sequential(body, nn.Linear(body(x[:1]).shape[1], int(y.max()) + 1))
    optimiser = torch.optim.Adam(network.parameters(), recipe.learning_rate)
    loader = DataLoader(TensorDataset(x, y), recipe.batch_size, shuffle=True)
    for _ in range(recipe.epochs):
        for inputs, labels in loader:
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(inputs), labels).backward()
            optimiser.step()
    return (network.eval()(test_x).argmax(dim=1) == test_y).float().mean().item()


def measure(clock, pool, train, recipe, folds):
    """Seconds for one epoch of each fold, which compiles and warms up; then seconds and accuracy in full."""
    with pool:
        start = clock()
        list(pool.map(partial(train, replace(recipe, epochs=1)), folds))
        warm = clock()
        accuracy = np.mean(list(pool.map(partial(train, recipe), folds)))
        return clock() - warm, warm - start, accuracy


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cohort", type=Path, help="a folder with table.tsv.gz, metadata.tsv and splits.tsv")
    parser.add_argument("--model", action="append", choices=RECIPES)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; use with one core")
    args = parser.parse_args()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    timed = partial(measure, time.process_time if args.cpu_time else time.perf_counter)
    import torch  # noqa: F401

    import phenotax.learners.networks.training  # noqa: F401

    rows = {}
    for model in args.model or RECIPES:
        recipe, folds = RECIPES[model], list(prepare(args.cohort, model, args.splits))
        ours, compiling, accuracy = timed(ThreadPoolExecutor(cores), with_phenotax, recipe, folds)
        peers = [timed(ThreadPoolExecutor(1), with_torch, recipe, folds)]
        if cores > 1 and not args.cpu_time:
            pool = ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"))
            peers.append(timed(pool, partial(with_torch, threads=1), recipe, folds))
        best = min(peers)
        rows[model] = {
            "phenotax s": ours,
            "compiling s": compiling,
            "plain loop s": peers[0][0],
            "times faster": peers[0][0] / ours,
            "loop a core s": peers[-1][0],
            "times faster than best": best[0] / ours,
            "accuracy": accuracy,
            "PyTorch accuracy": best[2],
        }
    print(f"{args.cohort.name}, {len(folds)} splits, {cores} cores")
    print(pd.DataFrame(rows).round(3).to_string())


if __name__ == "__main__":
    main()
