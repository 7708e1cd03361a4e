"""Notices on a cohort's design: its subjects, its studies, its splits and what else predicts its label."""

from phenotax.notices.wording import Gravity, Wording

ADVICE, DOUBT = Gravity.ADVICE, Gravity.DOUBT
_OVERRULE = " Pass --subject COLUMN to group by a column of your choice, or --subject none to group nothing."
_TOGETHER = "{samples:,} samples were kept together in {groups:count group} of {size}"
_FALLS = "a quick model's {before.title} falls from {before.value:.2f} to {after.value:.2f} {how}"
_RIVALS = " alone predicts {label!r} with {score.title} {score.value:.2f}, against the {source}'s {own:.2f}, {within}"

WORDINGS = {
    "doubtful-feature": Wording(
        "{features:some} is not a known taxon, and alone nearly gives the label away. If it is no abundance, the score"
        " is not the microbiome's: add --set-aside NAME. If it is one, --keep-feature NAME says so.",
        DOUBT,
        "one feature alone gives the label away",
        "set_aside",
    ),
    "splits-leak": Wording(
        "In the given splits {share:.0%} of test samples have a training sample with {whose}, so the scores may not"
        " hold for new subjects; leave out --splits to keep subjects whole.",
        DOUBT,
        "the given splits may inflate the score",
        "splits",
    ),
    "inseparable": Wording(
        "{columns:some 100} alone would give {label!r} away, so nothing in this cohort can tell the two apart. That is"
        " harmless for a column that only restates the label. For a batch, a file or a treatment, the score may be its"
        " effect and not the phenotype's.",
        DOUBT,
        "a metadata column can't be told from the label",
    ),
    "splits-mix-studies": Wording(
        "The given splits train and test on the same values of {column!r}, so the scores may not hold for a new study;"
        " leave out --splits to hold out each study in turn.",
        DOUBT,
        "the given splits mix studies",
        "splits",
    ),
    "studies-mixed": Wording(
        "Only one study has the class {classes:some}, so the studies could not be held out in turn, and a model may"
        " score by recognising them. If the sheets are separate studies, compare the --classes that they share.",
        DOUBT,
        "the studies could not be held out",
        "classes",
    ),
    "near-neighbours": Wording(
        "The score depends on samples that are very like a training sample: "
        + _FALLS
        + ". Cage mates, relatives or"
        " repeats would do this, so if there are any, add a column that says which belong together.",
        DOUBT,
        "the score depends on samples that are very alike",
        "subject",
    ),
    "other-grouping": Wording(
        "The score depends on the grouping: " + _FALLS + ". Pass that column as --subject to do so.",
        DOUBT,
        "the score falls with another grouping of the samples",
        "subject",
    ),
    "subject-missing": Wording(
        "{samples:count sample} with no {column!r} each stood alone. Any repeats among them inflate the scores, so fill"
        " in the column for every sample.",
        DOUBT,
        "many samples had no subject, which may inflate the score",
        "subject",
    ),
    "repeated-samples": Wording(
        "{share:.0%} of samples look like repeats, and no column was found that can keep their subjects apart; they"
        " were kept together, but any that were missed inflate the scores, so if you know whose each sample is, pass"
        " that column as --subject.",
        DOUBT,
        "repeated samples may inflate the score",
        "subject",
    ),
    "depth-confounder": Wording(
        "Sequencing depth" + _RIVALS + "check how the classes were sequenced.",
        DOUBT,
        "sequencing depth may explain some or all of this",
    ),
    "confounder": Wording(
        "Column {column!r}" + _RIVALS + "pass --covariate {column:shell} to see what the {source} adds.",
        DOUBT,
        "a confounder may explain some or all of this",
        "covariate",
    ),
    "confounder/covariate": Wording(
        "Column {column!r}" + _RIVALS + "judge the {source} by what it adds to the covariates.", DOUBT
    ),
    "confounder/gaps": Wording(
        "The share of missing cells" + _RIVALS + "check why some samples have more of them.", DOUBT
    ),
    "within-levels": Wording("which is {value:.2f} among samples that are alike in it; report both, and "),
    "within-levels/none": Wording(
        "and samples that are alike in it share a label, so this cohort can't tell the two apart; "
    ),
    "study-confounded": Wording(
        "{label!r} differs between the {levels} levels of column {column!r}, and so do the profiles, so a model could"
        " score by recognising them. Each was held out in turn, and --study none undoes that.",
        ADVICE,
        option="study",
    ),
    "study-column": Wording(
        "Profiles differ between the {levels} levels of column {column!r}. If those are studies or batches, a model"
        " trained on all of them may do worse on a new one: pass --study {column:shell} to test on each in turn.",
        ADVICE,
        option="study",
    ),
    "class-not-trained": Wording(
        "Class {classes:some} is tested but never trained on in split {splits:some}, where it can't be called, which"
        " lowers the scores; add samples of it, or name the classes to keep with --classes.",
        ADVICE,
        option="classes",
    ),
    "study-unused": Wording(
        "No sample of {study!r} is left, so it plays no part. Check --where against its sheet.",
        ADVICE,
        option="where",
    ),
    "study-one-class": Wording(
        "Only {name!r} is left of {study!r}, whose {others:some} is not among --classes. If that is one of them by"
        " another name, say so with --relabel OLD=NEW.",
        ADVICE,
        option="relabel",
    ),
    "grouped/option": Wording(_TOGETHER + " by {column!r}.", option="subject"),
    "grouped/column": Wording(_TOGETHER + " by column {column!r}." + _OVERRULE, option="subject"),
    "grouped/column-and-profiles": Wording(
        _TOGETHER + " by column {column!r}, and by look-alike profiles." + _OVERRULE, option="subject"
    ),
    "grouped/profiles": Wording(
        _TOGETHER + " because their profiles look alike." + _OVERRULE, option="subject"
    ),
    "grouped/stems": Wording(
        _TOGETHER + " because their IDs share a stem or their profiles look alike." + _OVERRULE,
        option="subject",
    ),
    "ungrouped": Wording("No samples were grouped, as --subject none asks.", option="subject"),
    "ungrouped/label": Wording(
        "No samples were grouped by {column!r}, since {label!r} itself tells its values apart. The scores are for new"
        " samples of the same subjects.",
        option="subject",
    ),
    "no-subject": Wording("{samples:count sample} with no {column!r} each stood alone.", option="subject"),
    "no-study": Wording(
        "The study {study!r} holds {samples:count sample} with no {column!r}.", option="study"
    ),
    "namesakes": Wording(
        "Several sheets use {count:count value} of {column!r}, such as {example:id}, for profiles that are not alike,"
        " so those were taken for different subjects. To keep them together, put them in one sheet."
    ),
    "fewer-folds": Wording(
        "There are {used} folds instead of {wanted}, one for each {unit}.", option="folds"
    ),
    "subject-in-test-study": Wording(
        "Up to {samples:count sample} left a training set, as their subject was in the test study."
    ),
}
