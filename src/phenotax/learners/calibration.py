"""Turning scores into probabilities that can be believed."""

from dataclasses import replace

import numpy as np

from phenotax.model.mix import Mix, softmax

# Scores with no signal are flattened almost to the class frequencies, but keep their order.
LEAST_SLOPE = 1e-2


def calibrate(mix: Mix, scores: np.ndarray, y: np.ndarray) -> Mix:
    """Fold into a mix the temperature and class offsets that best fit its held-out scores."""
    from scipy.optimize import minimize

    n, k = scores.shape
    centre = scores.mean(axis=0)
    spread = float((scores - centre).std(axis=1).mean()) or 1.0
    standard = (scores - centre) / spread
    # As in Platt's scaling, slightly soft targets keep the slope finite when classes separate perfectly.
    sizes = np.bincount(y, minlength=k)
    doubt = (1 / (sizes[y] + 2))[:, None]
    targets = np.eye(k)[y] * (1 - doubt) + doubt * sizes / n

    def loss(fitted: np.ndarray) -> tuple[float, np.ndarray]:
        p = softmax(fitted[0] * standard + fitted[1:])
        gradient = np.append(((p - targets) * standard).sum(), (p - targets).sum(axis=0))
        return -(targets * np.log(p + 1e-300)).sum() / n, gradient / n

    bounds = [(LEAST_SLOPE, None), *[(None, None)] * k]
    fitted = minimize(loss, np.append(1.0, np.zeros(k)), jac=True, method="L-BFGS-B", bounds=bounds).x
    slope = float(fitted[0] / spread)
    members = tuple(replace(member, weight=member.weight * slope) for member in mix.members)
    return replace(mix, members=members, offset=(mix.offset - centre) * slope + fitted[1:])
