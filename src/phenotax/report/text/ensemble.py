"""The default model in enough detail to build it again. Its numbers are read from the code that fits it."""

from collections.abc import Sequence
from typing import cast

from phenotax.learners.ensemble import blend, markers, ridge
from phenotax.report.focus import Focus
from phenotax.report.wording import listed
from phenotax.run.outcome import CrossValidation

VIEWS = {
    blend.PRESENCE: "presence or absence",
    blend.SQUARE_ROOTS: "the square roots of relative abundances, with a slope for each third of a feature's range",
    blend.ROOTS: "the fourth roots of each feature and each clade, scaled to unit length in each sample, with a slope"
    " for each half of the range",
    blend.LOGS: "the logarithms, scaled to unit length in each sample",
    blend.SCALED: "the scaled values",
    blend.BENT_SCALED: "the scaled values with a slope for each third of their range",
}


def recipe(focus: Focus) -> list[str]:
    """Its sentences, if it was among the models."""
    if not (outcome := next((one for one in focus.outcomes if one.method.model == "ensemble"), None)):
        return []
    target, settings = focus.cohort.target, outcome.settings
    for_new_studies = bool(target.classes) and cast(CrossValidation, focus.evaluation).for_new_studies
    caution, share = blend.CAUTION if for_new_studies else 1, blend.FOCUS_SHARES.get(target.outputs, 0)
    views = [*blend.VIEWS[min(target.outputs, 3)]] * ("shares" in focus.kinds)
    views += [blend.SCALED, blend.BENT_SCALED] * (focus.kinds != {"shares"})
    response = "each class's indicator" if target.classes else "the standardised label"
    balance = f", and a sample's weight was divided by its class's size to the power {ridge.BALANCE:g}"
    sentences = [
        f"Each part of the ensemble regressed {response} by ridge regression (Hoerl and Kennard 1970), on inputs"
        f" scaled to a total variance of 1. Each subject counted once{balance if target.classes else ''}.",
        f"The first part had weight 1, and tried the penalties {_penalties(blend.PENALTIES)} on each of these:"
        f" {'; '.join(VIEWS[view] for view in views)}.",
    ]
    if weight := share * settings["focused_weight"]:
        inputs = VIEWS[blend.ROOTS if "shares" in focus.kinds else blend.SCALED].partition(" of each")[0]
        sentences += [
            f"With n training samples, a second had weight {weight:.2g}n/(n + {blend.HALF_FOCUSED}). It took {inputs},"
            " each with a variance in proportion to (R² +"
            f" {ridge.CHANCE_SHARE:g}/n){'²' * (target.outputs == 2)}, where"
            f" R² is with the label, and tried {_penalties(blend.FOCUSED_PENALTIES, caution)}."
        ]
    if weight := share * settings["threshold_weight"]:
        fading = "" if for_new_studies else f"(1 − n/{blend.MAX_FOR_THRESHOLDS}), or none if that is negative"
        sentences += [
            f"Another had weight {weight:.2g}{fading}. It took indicators of presence and of exceeding each of up to"
            f" {blend.STEPS - 1} quantiles, weighted by their R², and tried"
            f" {_penalties(blend.THRESHOLD_PENALTIES, caution)}."
        ]
    fit = "a logistic slope and offset" if target.classes else "a slope"
    sentences += [
        f"Within a part, each fit was given {fit} by inner cross-validation of 5 to 20 folds, and the fits were"
        f" averaged with weights of exp(held-out log-likelihood/{caution * blend.TEMPERATURE}). The parts'"
        f" {'log-odds' if target.classes else 'predictions'} were then averaged."
    ]
    if for_new_studies:
        sentences += [
            f"Inner folds kept studies whole, and {ridge.CENTRING:.0%} of each study's mean was taken from the inputs"
            f" and the response. Taxa that were in under {markers.RARE:.0%} of samples and"
            " marked a class within studies"
            f" (z > {markers.MIN_Z}) were summed, and the logarithm of the sum was one more term."
        ]
    return sentences


def _penalties(penalties: Sequence[float], factor: int = 1) -> str:
    return listed([f"{factor * penalty:g}" for penalty in penalties])
