"""Whether acting on the model's calls would do more good than acting on everyone, or on no one."""

from dataclasses import dataclass
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
from scipy.special import logit

from phenotax.report.focus import Focus
from phenotax.report.pieces import Figure, lazily
from phenotax.report.wording import amount
from phenotax.run.check import Check, Source, Tested
from phenotax.run.outcome import Evaluation
from phenotax.run.tasks import Task
from phenotax.scoring.calibration import benefit, net_benefit, thresholds_for


@dataclass(frozen=True, eq=False)
class NetBenefit(Check):
    """`curves` has each `threshold`, then the net benefit of each model, and last that of acting on `everyone`."""

    FIGURES = ("decision",)

    curves: pd.DataFrame
    prevalence: float

    @classmethod
    def of(cls, tested: Tested, tasks: list[list[Task]]) -> Self | None:
        held_out, fits = tested.held_out, tested.fits
        if held_out.target.positive is None or len(np.unique(held_out.truth)) < 2:
            return None
        share, given = float(held_out.truth.mean()), tested.options.get("prevalence")
        prevalence = given or share
        shift = logit(given) - logit(share if tested.prior is None else tested.prior[1]) if given else 0
        models = {"model": held_out}
        if fits and fits.experiment.training_set.covariates is not None:
            models = {source: fits.held_out(source=source) for source in get_args(Source)}
        thresholds = thresholds_for(prevalence)
        curves = {name: net_benefit(own, thresholds, prevalence, shift) for name, own in models.items()}
        everyone = benefit(1, 1, thresholds, prevalence)
        return cls(pd.DataFrame({"threshold": thresholds, **curves, "everyone": everyone}), prevalence)

    def keys(self, evaluation: Evaluation) -> dict[str, Any]:
        return {
            "net_benefit": {"prevalence": self.prevalence, "points": self.curves[4::5].to_dict("records")}
        }

    def figures(self, focus: Focus) -> dict[str, Figure]:
        curves = self.curves.rename(columns={"microbiome": focus.words.microbiome})
        draw = lazily("curves:decision", benefits=curves, prevalence=self.prevalence)
        return {"decision": Figure("performance", "Decision curve", draw)}

    def methods(self, focus: Focus) -> list[str]:
        at = f"the cohort's own prevalence ({amount(100 * self.prevalence)}%)"
        if focus.evaluation.options.get("prevalence"):
            at = f"a prevalence of {100 * self.prevalence:g}%, to which the probabilities were moved by Bayes' rule"
        return [f"Net benefit (Vickers and Elkin 2006) was taken at {at}."]
