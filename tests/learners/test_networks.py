from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pytest
from examples import fit, make_examples, target_of

from phenotax.data.target import softmax
from phenotax.errors import InputError
from phenotax.learners.networks import steps
from phenotax.learners.networks.recipe import Recipe, initialise
from phenotax.learners.networks.training import train_network
from phenotax.learners.search import merit
from phenotax.model.predictors.network import Network

SMALL = Recipe(units=(10,), epochs=30, learning_rate=0.01)
X = np.random.default_rng(0).normal(size=(70, 5)).astype(np.float32)
Y = (X[:, 0] > 0).astype(int)


def train(recipe=SMALL, y=Y, seed=0, **more):
    return train_network(X, y, target_of(2), recipe, np.random.default_rng(seed), **more)


def test_a_dense_network_by_hand():
    weights = np.float32([[1, -1], [2, 0]]), np.float32([[1], [10]])
    network = Network(weights, (np.float32([0, 0]), np.float32([0.5])), "relu")
    x = np.float32([[1, 1]])
    assert network.hidden(x).tolist() == [[3, 0]] and network.logits(x).tolist() == [[3.5]]
    assert replace(network, activation="elu").hidden(x)[0] == pytest.approx([3, np.exp(-1) - 1])


def test_the_cnn_is_convolution_with_stride_two_then_pooling():
    rng = np.random.default_rng(0)
    network = initialise(27, 32, 3, Recipe(units=(8, 8), convolutional=True), rng)
    network = replace(network, biases=tuple(rng.normal(size=b.shape) for b in network.biases))
    x = rng.normal(size=(4, 27)).astype(np.float32)
    h = np.pad(x, ((0, 0), (0, 5)))[:, :, None]
    for weights, bias in zip(network.weights[:2], network.biases[:2], strict=True):
        h = np.pad(h, ((0, 0), (1, 1), (0, 0)))
        h = np.stack([np.tensordot(h[:, i : i + 3], weights, 2) for i in range(0, h.shape[1] - 2, 2)], axis=1)
        h = (h + bias).clip(min=0).reshape(4, -1, 2, 8).max(axis=2)
    assert network.hidden(x) == pytest.approx(h.transpose(0, 2, 1).reshape(4, -1), abs=1e-5)


def test_dropout_has_its_rate_keeps_the_mean_and_is_new_each_time():
    first, second = (
        np.asarray(steps.drop(jnp.ones(100_000), np.float32(0.3), jnp.uint32(s))) for s in (1, 2)
    )
    assert (first == 0).mean() == pytest.approx(0.3, abs=0.005) and first.mean() == pytest.approx(1, abs=0.01)
    assert abs(np.corrcoef([first[1:], first[:-1], second[1:]]) - np.eye(3)).max() < 0.015


def test_the_first_step_is_adam_s():
    recipe = replace(SMALL, epochs=1, batch_size=100, weight_decay=0.5)
    start = initialise(5, 64, 2, recipe, np.random.default_rng(0))
    before = start.weights[1]
    gradient = start.hidden(X).T @ (softmax(start.logits(X)) - np.eye(2)[Y]) / 100
    step = np.sign(gradient + 0.5 * before)
    assert train(recipe)[0].weights[1] == pytest.approx(before - 0.01 * step, abs=1e-5)


def test_padding_for_a_search_changes_nothing():
    recipe = replace(SMALL, units=(10, 7, 9), activation="elu", epochs=3)
    plain, padded = (train(replace(recipe, room=room))[0] for room in ((0, 0), (15, 20)))
    assert padded.logits(X) == pytest.approx(plain.logits(X), abs=1e-4)


def test_watching_validation_samples_changes_only_the_history():
    recipe = replace(SMALL, dropout=(0.1, 0.2, 0))
    (plain, _), (watched, history) = train(recipe), train(recipe, validation=(X, 1 - Y))
    assert np.array_equal(plain.logits(X), watched.logits(X))
    assert [row["epoch"] for row in history] == list(range(1, 31))
    assert history[-1]["validation_accuracy"] == np.mean(watched.logits(X).argmax(axis=1) != Y)
    assert history[-1]["accuracy"] > 0.8 and history[-1]["loss"] < history[0]["loss"]


def test_threads_share_one_compilation_and_get_the_same_result():
    recipes = [replace(SMALL, batch_size=7, learning_rate=rate) for rate in (0.01, 0.02, 0.01, 0.03)]
    before = steps._compile.cache_info().misses
    with ThreadPoolExecutor(4) as pool:
        scores = [network.logits(X) for network, _ in pool.map(train, recipes)]
    assert steps._compile.cache_info().misses == before + 1
    assert np.array_equal(scores[0], scores[2]) and not np.array_equal(scores[0], scores[1])


@pytest.mark.parametrize("rate", [1e4, 1e30])
def test_divergence_is_a_clear_error(rate):
    with pytest.raises(InputError, match=r"diverged.*--learning-rate"):
        train(replace(SMALL, learning_rate=rate), y=np.arange(70) % 2)


@pytest.mark.parametrize("n_classes", [3, 0])
@pytest.mark.parametrize("model", ["metann-mlp", "metann-cnn", "megad"])
def test_each_network_learns_classes_and_numbers(model, n_classes):
    examples, new = (make_examples(150, 6, n_classes, seed) for seed in (0, 1))
    result = fit(model, examples)
    assert merit(result.model.logits(new.profiles), new) > (0.8 if n_classes else 0.3)
    assert result.model.logits(new.profiles[:1]) == pytest.approx(
        result.model.logits(new.profiles)[:1], abs=1e-3
    )


def test_the_cnn_takes_features_in_lineage_order():
    examples = make_examples(width=3, n_classes=3)
    examples = replace(
        examples, tables={"taxa": replace(examples.table, lineages=(("B", "z"), ("A",), ("B", "a")))}
    )
    result = fit("metann-cnn", examples, **{"epochs": 1})
    assert result.model.members[0].transform.columns.tolist() == [1, 2, 0]


def test_a_megad_search_compiles_for_the_default_and_once_for_each_padded_size():
    before = steps._compile.cache_info().misses
    result = fit("megad", make_examples(n_classes=3), search=12, epochs=1, layers=5)
    widths = {trial["units"] for trial in result.trials}
    assert len(widths) > 8
    assert steps._compile.cache_info().misses <= before + 1 + 5  # Up to 75 units, in steps of 16


def test_a_megad_search_compiles_once_for_each_padded_depth():
    before = steps._compile.cache_info().misses
    result = fit("megad", make_examples(n_classes=3), search=8, epochs=1, units=(7,))
    assert len({trial["layers"] for trial in result.trials}) > 5
    assert steps._compile.cache_info().misses <= before + 3  # Up to 75 layers, in steps of 25
