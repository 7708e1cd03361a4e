"""Ridge-penalised softmax and linear regression, for a few columns such as covariates."""

import numpy as np

# Keeps the intercept finite when a class has no samples, and too small to matter otherwise.
INTERCEPT_PENALTY = 1e-4
MOST_STEPS = 50


def fit_glm(
    x: np.ndarray, y: np.ndarray, n_classes: int, penalty: float = 1.0, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Minimise the summed log loss, or half the squared error, plus penalty / 2 × the squared coefficients.

    Args:
        x: (samples, d).
        y: Class positions, or numbers.
        n_classes: 0 for a numeric label.
        penalty: Above zero. It leaves the intercept alone.
        weights: Each sample's weight; 1 by default.

    Returns:
        Coefficients (d, k) and intercept (k,), where k is `n_classes`, or 1 for a numeric label.
    """
    inputs = np.column_stack([np.asarray(x, np.float64), np.ones(len(y))])
    weights = np.ones(len(y)) if weights is None else np.asarray(weights, np.float64)
    ridge = np.append(np.full(inputs.shape[1] - 1, float(penalty)), INTERCEPT_PENALTY if n_classes else 0)
    if n_classes:
        fitted = _newton(inputs, np.eye(n_classes)[y] * weights[:, None], ridge)
    else:
        weighted = inputs.T * weights
        fitted = np.linalg.solve(weighted @ inputs + np.diag(ridge), weighted @ y)[:, None]
    return fitted[:-1], fitted[-1]


def _newton(inputs: np.ndarray, targets: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    """Softmax regression on weighted one-hot targets, halving any step that raises the loss."""
    (n, d), k = inputs.shape, targets.shape[1]
    weights = targets.sum(axis=1, keepdims=True)

    def assess(fitted: np.ndarray) -> tuple[float, np.ndarray]:
        logits = inputs @ fitted
        logits -= logits.max(axis=1, keepdims=True)
        log_p = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return (ridge @ fitted**2).sum() / 2 - (targets * log_p).sum(), np.exp(log_p)

    fitted = np.zeros((d, k))
    loss, p = assess(fitted)
    for _ in range(MOST_STEPS):
        gradient = inputs.T @ (weights * p - targets) + ridge[:, None] * fitted
        spread = (inputs[:, :, None] * (np.sqrt(weights) * p)[:, None, :]).reshape(n, d * k)
        hessian = -spread.T @ spread
        for c in range(k):
            hessian[c::k, c::k] += (inputs.T * (weights[:, 0] * p[:, c])) @ inputs + np.diag(ridge)
        step = np.linalg.solve(hessian, gradient.ravel()).reshape(d, k)
        if (step * gradient).sum() < 1e-10 * (1 + loss):
            break
        while (trial := assess(fitted - step))[0] > loss:
            step /= 2
        fitted, (loss, p) = fitted - step, trial
    return fitted
