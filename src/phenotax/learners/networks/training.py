"""Training a network: from samples and a recipe to plain arrays and a history."""

from dataclasses import replace

import numpy as np

from phenotax.data.target import Target
from phenotax.errors import InputError
from phenotax.learners.networks.recipe import Recipe, initialise, pack, pad, padded_shape, round_up, unpack
from phenotax.learners.networks.steps import Rates, Trainer, loss_and_hit
from phenotax.model.predictors.network import Network

# A small table's epochs are run several to a call, up to this many steps.
STEPS_A_CALL = 256
# A loss this many times that of guessing means that the weights have run away, even if it is finite.
RUNAWAY = 100


def train_network(
    x: np.ndarray,
    y: np.ndarray,
    target: Target,
    recipe: Recipe,
    rng: np.random.Generator,
    validation: tuple[np.ndarray, np.ndarray] | None = None,
) -> tuple[Network, list[dict[str, float]]]:
    """Train a network with Adam, on cross-entropy for classes, and on squared error for a number.

    Args:
        x: (samples, inputs) float32.
        rng: Draws the first weights, the batches and the dropout.
        validation: Inputs and labels to score after each epoch, for the history alone.

    Returns:
        The network, and its history. Training figures are means over an epoch's batches, with dropout
        on. A numeric label has no accuracy, and its loss is a share of its variance.
    """
    n, width = x.shape
    centre, spread = target.scale(y)

    def encode(labels: np.ndarray) -> np.ndarray:
        return (target.matrix(labels) - centre) / spread

    # One more row, with no weight, fills each epoch's last batch.
    rows, columns = padded_shape(n + 1, width, recipe)
    batch, outputs = min(recipe.batch_size, rows), target.outputs
    data = pad(x, rows, columns), pad(encode(y), rows, outputs), pad(np.ones(n), rows)
    network = initialise(width, columns, outputs, recipe, rng)
    capacity = max(STEPS_A_CALL, round_up(rows, batch) // batch)
    trainer = Trainer(
        recipe.activation, pack(network, columns, recipe), data, _rates(recipe), (capacity, batch)
    )

    steps, seed = round_up(n, batch) // batch, int(rng.integers(2**32))
    together = capacity // steps if validation is None else 1
    history: list[dict[str, float]] = []
    for done in range(0, recipe.epochs, together):
        order = np.full((min(together, recipe.epochs - done), steps * batch), n)
        order[:, :n] = [rng.permutation(n) for _ in order]
        record = trainer.advance(order.reshape(-1, batch), seed + done * steps)
        with np.errstate(all="ignore"):
            for means in record.reshape(len(order), steps, 2).sum(axis=1, dtype=np.float64) / n:
                history.append({"epoch": len(history) + 1} | _figures("", means, target))
            if validation is not None:
                logits = unpack(trainer.state[0], network).logits(validation[0])
                means = loss_and_hit(np, logits, encode(validation[1])).mean(axis=1)
                history[-1] |= _figures("validation_", means, target)
        if not np.isfinite(history[-1]["loss"]):
            break

    network = unpack(trainer.state[0], network)
    with np.errstate(all="ignore"):
        # The history ends before the last step, which may be the one that went wrong.
        some = slice(None, None, 1 + n // 64)
        loss = np.max(
            [history[-1]["loss"], loss_and_hit(np, network.logits(x[some]), encode(y[some]))[0].mean()]
        )
    if not loss < RUNAWAY * np.log(max(outputs, 3)):
        raise InputError(
            f"The network diverged: its loss had reached {loss:.3g} by epoch {len(history)}. "
            f"Lower --learning-rate from {recipe.learning_rate:g}, or use fewer layers or less dropout."
        )
    *front, last = network.weights
    *biases, bias = network.biases
    bias = bias.astype(np.float64) * spread + centre
    return replace(network, weights=(*front, last * spread), biases=(*biases, bias)), history


def _rates(recipe: Recipe) -> Rates:
    # A search's trials share a compilation whether or not their hidden layers have dropout.
    hidden = (rate if rate or any(recipe.room) else None for rate in recipe.dropout[1:])
    dropout = (recipe.dropout[0] or None, *hidden)
    return Rates(recipe.learning_rate, recipe.weight_decay, dropout, len(recipe.units) - 1)


def _figures(prefix: str, means: np.ndarray, target: Target) -> dict[str, float]:
    names = ("loss", "accuracy") if target.classes else ("loss",)
    return {prefix + name: float(mean) for name, mean in zip(names, means, strict=False)}
