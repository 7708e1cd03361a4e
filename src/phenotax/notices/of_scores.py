"""Notices on a score, from cross-validation or from an outside cohort."""

from phenotax.notices.wording import Gravity, Wording

ADVICE, DOUBT, NO_SIGNAL = Gravity.ADVICE, Gravity.DOUBT, Gravity.NO_SIGNAL
_AGAINST_OWN = (
    " here than in its own cohort: {score.title} is {score.value:.2f}, against {own:.2f} in cross-validation."
)

WORDINGS = {
    "no-gap": Wording(
        "There is no gap from the usual prediction. That needs a model from release 0.3 or later, which is not adapted"
        " and scores the samples at its own rank."
    ),
    "chance": Wording(
        "This result can't be told from chance: {score.title} is {score.value:.2f} (95% interval"
        " {score.interval[0]:.2f} to {score.interval[1]:.2f}) where guessing gives {chance:g}, so don't rely on the"
        " model or its features without more subjects.",
        NO_SIGNAL,
        "its score can't be told from chance",
    ),
    "permutation": Wording(
        "Shuffled labels often score as well (p = {p:.2f}), so treat this as chance.",
        NO_SIGNAL,
        "shuffled labels often score as well",
    ),
    "covariates-only": Wording(
        "The model's score comes from {columns:some}, since the microbiome alone can't be told from chance. Don't"
        " report it as the microbiome's, and don't rely on its taxa.",
        DOUBT,
        "only the covariates beat chance",
    ),
    "too-few-controls": Wording(
        "With {controls:,} subjects in the negative class, no threshold can be set for a specificity above"
        " {reachable:.3f}, so expect that and not {wanted:g}.",
        option="specificity",
    ),
    "resumed": Wording("Resumed from {fits} fits of an earlier run."),
    # The rest are for a saved model on an outside cohort.
    "training-samples": Wording(
        "These samples, or most of them, seem to be those that the model was trained on: their mean profile is closer"
        " to the training mean than that of other samples would be. The scores are then far too good, and validate"
        " nothing. Quote the model's cross-validated scores, or give samples that it has not seen.",
        DOUBT,
        "these seem to be the samples that the model was trained on",
    ),
    "adapted-samples": Wording(
        "These seem to be the samples that the model was adapted with, of which {labelled:,} had a label. It has"
        " learned from those labels, so the scores are too good. Leave those samples out.",
        DOUBT,
        "these seem to be the samples that the model was adapted with",
    ),
    "adapted-batch/labelled": Wording(
        "These seem to be among the samples that the model was adapted with. The scores are fair for this batch if"
        " none is one of the {labelled:,} whose labels it was given. It may do less well on the next batch.",
        DOUBT,
    ),
    "adapted-batch": Wording(
        "These seem to be the samples that the model was adapted with. It saw none of their labels, so the scores are"
        " fair for this batch, but it was centred on them, and may do less well on the next.",
        DOUBT,
        "that holds only for the batch it was adapted to, and for samples whose labels it wasn't given",
    ),
    "poor-match": Wording(
        "`phenotax predict` refuses this table, which was scored only to be validated. {refusal}",
        DOUBT,
        "the table matches it too poorly for everyday use",
    ),
    "no-call": Wording(
        "{withheld:,} of {labelled:count labelled sample} got no call, so the scores describe only the rest, which may"
        " be the easier ones. The column `flag` of the predictions says why.",
        DOUBT,
        "many samples got no call",
    ),
    "off-centre": Wording(
        "The model ranks these samples better than chance, but calls only {rate:.0%} of {name!r} right, so its saved"
        " threshold doesn't suit this cohort.{advice}",
        DOUBT,
        "its saved threshold doesn't suit this cohort",
    ),
    "off-centre/number": Wording(
        "The predictions are in a useful order (Spearman correlation {spearman:.2f}) but off in level or scale"
        " (R² {r2:.2f}). Check that {label!r} is in the unit that it had in training.{advice}",
        DOUBT,
    ),
    "try-adapting": Wording(
        " `phenotax adapt` fits the model to this laboratory. Validate the new model on samples that it has not seen."
    ),
    "lower-outside": Wording(
        "The model does worse"
        + _AGAINST_OWN
        + " Report both, since only this one was measured on another cohort.",
        DOUBT,
        "that is worse than in its own cohort",
    ),
    "higher-outside": Wording(
        "The model does better"
        + _AGAINST_OWN
        + " An easier cohort can do that, and so can samples or subjects that"
        " it was trained on. Check that there are none.",
        DOUBT,
        "that is better than in its own cohort, so check that no training sample is among these",
    ),
    "reversed": Wording(
        "The model ranks these samples the wrong way round: its AUC is {auc:.2f}. Check that the classes mean what they"
        " did in training, and that no --relabel swaps them.",
        ADVICE,
        option="relabel",
    ),
    "one-class": Wording(
        "Every scored sample is {name!r}, so there is no AUC, only the share that were called so. A model that gave"
        " everyone that call would do as well. Add samples of another class.",
        ADVICE,
    ),
    "one-class/number": Wording(
        "Every sample has the same {label!r}, so only the size of the errors can be measured.", ADVICE
    ),
    "flagged": Wording(
        "{flagged:,} of {scored:count scored sample} have a flag, and count in the scores.{rest}", ADVICE
    ),
    "without-flagged": Wording(" Without them, {score.title} is {score.value:.2f}."),
}
