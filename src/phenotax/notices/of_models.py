"""Notices from using a saved model: how a table matched it, and what adapting assumed."""

from phenotax.notices.wording import Gravity, Wording

ADVICE = Gravity.ADVICE
_ADAPT = (
    " Once you have ten or more samples from this laboratory, `phenotax adapt MODEL TABLE --out FILE` can make a model"
    " for it."
)
_REFUSED = "{source:file} matches the model too poorly to be scored: "
_SHOWS = (
    "it has {shown:,} of the model's {ours:count feature}, which make up {known:.0%} of its typical sample. "
)

WORDINGS = {
    "trained": Wording(
        "The model's training found that {doubt}. Read its report before relying on these calls.", ADVICE
    ),
    "not-specific": Wording(
        "The model also tells {names:some} from controls, so a positive call doesn't point to one disease.",
        ADVICE,
    ),
    "left-out/cross-check": Wording(
        "Kept {samples:count sample} of other classes apart, for --cross-check.",
        brief="kept for the cross-check",
    ),
    "model-as-covariate": Wording(
        "The covariate {name!r} is that model's score. It is too good for any sample that trained the model."
    ),
    "not-adapted": Wording(
        "Trust the order of these scores, but not the calls, until `phenotax adapt {name} TABLE --metadata SHEET"
        " --label COLUMN --out FILE` has set the model's level from ten or more of your laboratory's known controls."
        " It is for {population}, and is no diagnosis.",
        ADVICE,
    ),
    "shifted-table/community": Wording(
        "Every call is flagged, since most samples of {source:file} are unlike {population}, which the model is for."
        " Don't rely on even their order if they are children's, animals' or from another body site.",
        ADVICE,
    ),
    "shifted-table": Wording(
        "Every call is flagged, since {source:file} is unlike the training samples, so calls may lean to one side."
        " {sign}. The likely cause is {cause}. {remedy}." + _ADAPT,
        ADVICE,
    ),
    "shifted-table/renumbered": Wording(
        "Every call is flagged, since {source:file} is unlike the training samples, so calls may lean to one side."
        " {sign}. The likely cause is OTUs or ASVs that another run numbered, so that one name stands for different"
        " organisms. Give both tables their own --taxonomy and train at --rank genus. If the numbers do agree, the"
        " laboratory may be the cause." + _ADAPT,
        ADVICE,
        option="taxonomy",
    ),
    "shifted-table/values": Wording(
        "Every call is flagged, since the values of {source:file} are shifted from those in training, so calls may"
        " lean to one side. The likely cause is another instrument, batch, unit or transform. Ask whoever trained"
        " the model which it had." + _ADAPT,
        ADVICE,
    ),
    "level-unknown": Wording(
        "The model was adapted without knowing its table's mix of classes, so its probabilities may all be too high or"
        " too low, and every call is flagged. Their order is not affected. Adapt the first model again, with the labels"
        " of about ten samples or, for two classes, --prevalence.",
        ADVICE,
        option="prevalence",
    ),
    "level-unknown/number": Wording(
        "The model was adapted with no labels to a table unlike the training one, so its answers may all be too high or"
        " too low, although their order is not affected. Adapt the first model again, with the values of about ten"
        " samples.",
        ADVICE,
    ),
    "refused/names": Wording(
        _REFUSED
        + _SHOWS
        + "Its names, such as {theirs:some 2}, seem to come from another profiler, database or rank than"
        " the model's, such as {ours:some 2}. Ask whoever trained the model which profiler and database to use,"
        " or add lineages with --taxonomy.{adapt}",
        option="taxonomy",
    ),
    "refused/taxa": Wording(
        _REFUSED
        + _SHOWS
        + "It seems to have been filtered, sequenced too shallowly or taken from another body site. Give"
        " the whole, unfiltered table of samples from the body site that the model is for.{adapt}"
    ),
    "refused/features": Wording(
        _REFUSED
        + "it has {matched:,} of the model's {ours:count feature}. Its names are like {theirs:some 2}, and the"
        " model's like {ours:some 2}. Give them the model's names."
    ),
    "refused/values": Wording(
        _REFUSED
        + "it has values for {coverage:.0%} of the model's features, and those are too few or far outside the"
        " training range. Ask whoever trained the model which unit and transform they should have.{adapt}"
    ),
    "refused/community": Wording(
        "{source:file} is nothing like {population}, which the model is for, so it can't be scored. If it is that,"
        " its features, such as {theirs:some 2}, must name species or genera, or have lineages from --taxonomy.",
        option="taxonomy",
    ),
    "unusual-samples/community": Wording(
        "The taxa are unlike those of {population} in {samples:count sample}{samples:ids}."
    ),
    "may-adapt": Wording(_ADAPT),
    "unusual-samples": Wording("{sign}, in {samples:count sample}{samples:ids}."),
    "unusual-samples/values": Wording(
        "{sign} than in training, in {samples:count sample} of {source:file}{samples:ids}."
    ),
    "matched-by-number": Wording(
        "Features such as {features:some 1} were matched by number, which holds only if one run numbered these samples"
        " and the training samples.",
        option="taxonomy",
    ),
    "features-missing": Wording(
        "{source:file} has no value for {features:count feature}, with {weight:.0%} of the model's weight:"
        " {features:some}. If they were measured, give them these names."
    ),
    "pseudocount": Wording(
        "A pseudocount was subtracted from {samples:count sample}, since the training table had zeros."
    ),
    "detection-limit": Wording(
        "Shares below {limit:g} were taken as zero in {samples:count sample}, since the training table was filtered or"
        " rarefied to that limit."
    ),
    "by-genus": Wording(
        "The table has genera, as from 16S, where the model has {finer}. So the model's companion for genera scores"
        " it.{caveat}",
        option="rank",
    ),
    "by-genus/few-finer": Wording(
        "The table has the model's genera but few of its {finer}, as is usual with 16S. So the model's companion for"
        " genera scores it.{caveat}",
        option="rank",
    ),
    "by-genus/some": Wording(
        "The model's companion for genera scored {samples:count sample} with few of its {finer}{samples:ids}."
        "{caveat} To compare all the samples by one model, add --rank genus.",
        option="rank",
    ),
    "by-genus/unscored": Wording(" The model's own scores, such as its AUC, don't apply to the companion."),
    "table-not-given": Wording(
        "The model's table {table!r} was not given, so every sample is scored without it, and less well.",
        option="also",
    ),
    "not-adapted-to": Wording(
        "Left out {samples:count sample} with little that the model knows{samples:ids}."
    ),
    "adapted-without": Wording(
        "{source:file} has no value for {features:count feature}, which the new model does without: {features:some}."
        " Expect it to be less accurate."
    ),
    "never-reported": Wording(
        "The table never shows {features:count feature} that most training samples had, so their absence no longer"
        " counts as evidence: {features:some}."
    ),
    "joint-model-dropped": Wording(
        "The new model averages its models of each table, since one of them all can't be adapted."
    ),
}
