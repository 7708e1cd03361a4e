"""What a curve of sizes comes to, in a sentence or two."""

from phenotax.report.wording import shown, span
from phenotax.run.curves import Curve
from phenotax.scoring.scores import TITLES

# A gain from twice the subjects that is too small to plan a study for.
SLIGHT = 0.03


def learning_verdict(curve: Curve) -> str:
    """Whether more samples would help, from what the last doubling of them gave."""
    if not (gain := curve.gain):
        return "There are too few samples to tell whether more would help."
    if gain.low > 0:
        verdict = "so more samples would probably help"
    elif gain.high < SLIGHT:
        verdict = "so more samples of this kind would add little"
    else:
        verdict = "which is too unsure to tell whether more samples would help"
    return (
        f"Going from {curve.sizes[1]:,} subjects to {curve.sizes[-1]:,} changed {TITLES[gain.metric]} by"
        f" {shown(gain.score)} ({span(gain.score)}), {verdict}."
    )


def panel_verdict(curve: Curve) -> str:
    """What the panel gives up."""
    if not (gain := curve.gain) or not curve.full:
        return ""
    return (
        f"The default model, on all taxa, has {TITLES[gain.metric]} {shown(curve.full)}; the panel differs from it by"
        f" {shown(gain.score)} ({span(gain.score)})."
    )
