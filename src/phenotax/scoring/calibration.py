"""Whether predictions can be taken at their word, and whether acting on them would help."""

import numpy as np
from scipy.special import expit, logit

from phenotax.data.target import Metric
from phenotax.scoring.intervals import Resampler
from phenotax.scoring.metrics import HeldOut
from phenotax.scoring.scores import Score

# Keeps the log-odds of a certain call finite.
SUREST = 1e-9
MAX_STEPS = 50


def stated_and_true(held_out: HeldOut) -> tuple[np.ndarray, np.ndarray]:
    """The probability of the positive class, or else of the likeliest, and whether the sample has that class."""
    values = held_out.probabilities
    stated = np.ones(len(values), int) if held_out.target.positive is not None else values.argmax(axis=1)
    return values[np.arange(len(values)), stated], held_out.truth == stated


def calibration(held_out: HeldOut, resampler: Resampler) -> tuple[Score, Score]:
    """The slope of the truth on the predictions, and the intercept with the slope held at 1. Ideally, 1 and 0.

    For classes the regression is logistic, on the log-odds.
    """
    if is_logistic := bool(held_out.target.classes):
        stated, y = stated_and_true(held_out)
        x = logit(stated.astype(float).clip(SUREST, 1 - SUREST))
    else:
        x, y = held_out.probabilities.astype(float), held_out.truth
    ones = np.ones((len(y), 1))
    fits = _regress(np.column_stack([ones, x]), y, 0 * x, is_logistic), _regress(ones, y, x, is_logistic)

    def score(metric: Metric, fit: tuple[float, np.ndarray] | None) -> Score:
        return resampler.unbounded(metric, fit[0], resampler.error(fit[1])) if fit else Score(metric)

    return score("slope", fits[0]), score("intercept", fits[1])


def _regress(
    x: np.ndarray, y: np.ndarray, offset: np.ndarray, is_logistic: bool
) -> tuple[float, np.ndarray] | None:
    """The last coefficient and each row's influence on it. There is none if the classes don't overlap."""
    coefficients = np.zeros(x.shape[1])
    for _ in range(MAX_STEPS):
        fitted = x @ coefficients + offset
        fitted = expit(fitted) if is_logistic else fitted
        information = x.T * (fitted * (1 - fitted) if is_logistic else 1) @ x
        if np.linalg.matrix_rank(information) < x.shape[1]:
            return None
        influence = (y - fitted)[:, None] * x @ np.linalg.inv(information)
        step = influence.sum(axis=0)
        # Newton's method overshoots where probabilities are far off, so its steps are capped.
        coefficients += step / max(np.abs(step).max() / 2, 1) if is_logistic else step
        if np.allclose(step, 0, atol=1e-8 * (1 + np.abs(coefficients).max())):
            return float(coefficients[-1]), influence[:, -1]
    return None


def thresholds_for(prevalence: float) -> np.ndarray:
    """The risks at which someone might act. For a rare class, they are low."""
    return (np.arange(1, 100) / 100 * min(1, 10 * prevalence)).round(12)


def net_benefit(held_out: HeldOut, thresholds: np.ndarray, prevalence: float, shift: float = 0) -> np.ndarray:
    """True positives less weighted false ones, for each person (Vickers and Elkin 2006).

    `shift` is added to the log-odds, to make them those of a population with that prevalence.
    """
    risk, is_case = held_out.probabilities[:, 1].astype(float), held_out.truth == 1
    cuts = expit(logit(thresholds) - shift) if shift else thresholds
    found, false = (
        1 - np.searchsorted(np.sort(risk[side]), cuts) / side.sum() for side in (is_case, ~is_case)
    )
    return benefit(found, false, thresholds, prevalence)


def benefit(
    found: np.ndarray | int, false: np.ndarray | int, thresholds: np.ndarray, prevalence: float
) -> np.ndarray:
    """The net benefit of these true and false positive rates."""
    return found * prevalence - false * (1 - prevalence) * thresholds / (1 - thresholds)
