"""The one Newton solver: softmax regression on a few inputs, for calibration and for covariates."""

import numpy as np

from phenotax.data.target import softmax

MAX_STEPS = 100


def fit_softmax(
    logits: np.ndarray,
    inputs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    start: np.ndarray,
    penalties: np.ndarray,
    tolerance: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Minimise the log loss of slope × scores + coefficients @ inputs, for several sets of logits at once.

    Samples are the last axis of every array, so that sums over them are over long rows.

    Args:
        logits: (sets, classes, samples). With zeros, only the inputs count.
        inputs: (inputs, samples).
        targets: (classes, samples) probabilities to fit.
        weights: Each sample's weight.
        start: (classes, inputs) coefficients, which each input's ridge penalty in `penalties` pulls toward.
        tolerance: It stops after a step that moves the log-odds by less than this.

    Returns:
        The (sets,) slopes and the (sets, classes, inputs) coefficients.
    """
    (sets, k, n), d = logits.shape, len(inputs)
    slope, coefficients = np.zeros(sets), np.tile(start, (sets, 1, 1))
    spread = np.sqrt((logits**2).sum(axis=(1, 2)) / max(k * n, 1))
    hessian = np.zeros((sets, 1 + k * d, 1 + k * d))
    # The Hessian's cells that pair two inputs of one class, as (classes, inputs, inputs) positions.
    places = 1 + np.arange(k * d).reshape(k, d)
    rows, columns = places[:, :, None], places[:, None, :]
    for _ in range(MAX_STEPS):
        p = softmax(slope[:, None, None] * logits + coefficients @ inputs, axis=1)
        error, centred = (p - targets) * weights, logits - (p * logits).sum(axis=1, keepdims=True)
        by_input = p[:, :, None] * inputs
        weighted = by_input * weights
        hessian[:, 0, 0] = (p * weights * centred**2).sum(axis=(1, 2)) + 1e-9
        hessian[:, 0, 1:] = hessian[:, 1:, 0] = (weighted @ centred[..., None]).reshape(sets, -1)
        hessian[:, 1:, 1:] = -weighted.reshape(sets, k * d, n) @ by_input.reshape(sets, k * d, n).mT
        hessian[:, rows, columns] += weighted @ inputs.T + np.diag(penalties)
        pulls = error @ inputs.T + penalties * (coefficients - start)
        gradient = np.column_stack([(error * logits).sum(axis=(1, 2)), pulls.reshape(sets, -1)])
        step = np.linalg.solve(hessian, gradient[:, :, None])[:, :, 0]
        # A full step can overshoot, so the log-odds move by a bounded amount.
        moves = step[:, 1:].reshape(sets, k, d)
        size = np.hypot(step[:, 0] * spread, (moves @ inputs).std(axis=1).max(axis=1, initial=0))
        damping = np.maximum(size, 1)
        slope, coefficients = slope - step[:, 0] / damping, coefficients - moves / damping[:, None, None]
        if size.max() < tolerance:
            break
    return slope, coefficients
