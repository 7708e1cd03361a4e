"""Notices on a cohort's design: its subjects, its studies, its splits and what else predicts its label."""

from phenotax.notices.wording import Gravity, Wording

ADVICE, DOUBT = Gravity.ADVICE, Gravity.DOUBT
_OVERRULE = " To overrule that, pass --subject COLUMN, or --subject none."
_FALLS = "a quick model's {before.title} falls from {before.value:.2f} to {after.value:.2f} {how}"
_OVERALL = "The {source} scores {own:.2f} over all samples, but only {within:.2f} among those "
_RIVALS = " alone predicts {label!r} with {score.title} {score.value:.2f}. {reason} "


def _passed_over(reason: str) -> Wording:
    return Wording("Passed over {columns:some 8}: " + reason + ".", brief=reason)


WORDINGS = {
    "doubtful-feature": Wording(
        "A feature that is not a known taxon nearly gives the label away by itself: {features:some}. If it is no"
        " abundance, the score is not the microbiome's: add --set-aside NAME. If it is one, --keep-feature NAME"
        " says so.",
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
    "few-subjects": Wording(
        "Column {column!r} has {subjects:count subject}, which is too few to test each class on new ones. The score is"
        " for further samples of these same subjects, and says nothing of anyone else. Report it as that.",
        DOUBT,
        "that holds only for the few subjects in this cohort",
        "subject",
    ),
    "inseparable": Wording(
        "Samples that differ in {label!r} also differ in {columns:some 100}, so the score may come from how they were"
        " housed, collected or processed. This cohort can't tell the two apart, so say so when you report it. If a"
        " column only restates the label, --ignore it.",
        DOUBT,
        "a batch can't be told from the label",
        "ignore",
    ),
    "splits-mix-studies": Wording(
        "The given splits train and test on the same values of {column!r}, so the scores may not hold for a new study;"
        " leave out --splits to hold out each study in turn.",
        DOUBT,
        "the given splits mix studies",
        "splits",
    ),
    "studies-mixed": Wording(
        "Only one study in {column!r} has the class {classes:some}, so the studies could not be held out in turn, and"
        " a model may score by recognising them. Compare the --classes that they share.",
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
        "Samples that share a value of {column!r} were both trained and tested on, so a model can score by recognising"
        " them: " + _FALLS + ". For the score on new subjects, pass --subject {column:shell}.",
        DOUBT,
        "the score falls with another grouping of the samples",
        "subject",
    ),
    "other-grouping/batch": Wording(
        "The score may not hold for a new value of {column!r}: "
        + _FALLS
        + ". If those are studies or batches, pass"
        " --study {column:shell} to test on each in turn. If not, --ignore the column.",
        DOUBT,
        option="study",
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
        "Sequencing depth" + _RIVALS + "Check how the samples were sequenced, and rarefy them to one depth.",
        DOUBT,
        "sequencing depth may explain some or all of this",
    ),
    "confounder": Wording(
        "Column {column!r}"
        + _RIVALS
        + "Report this with the score. If the column is only a consequence of the label,"
        " pass --ignore {column:shell}.",
        DOUBT,
        "a confounder may explain some or all of this",
        "ignore",
    ),
    "confounder/gaps": Wording(
        "The share of missing cells" + _RIVALS + "Check why some samples have more of them.", DOUBT
    ),
    "confounder/blanks": Wording(
        "Whether the covariate {column!r} is blank goes with {label!r}, so the scores that use it are too good. Fill"
        " it in, or leave it out.",
        DOUBT,
        option="covariate",
    ),
    "within-levels": Wording(
        _OVERALL + "with {alike} value of it, so it may partly be measuring that column."
    ),
    "within-levels/one": Wording(
        _OVERALL + "with the value {level!r}, so it may partly be measuring that column."
    ),
    "within-levels/none": Wording(
        "That is too high for this cohort to show which of the two the {source} follows."
    ),
    "preselected": Wording(
        "Nearly all of the {features:,} features of {source:file} differ with {label!r}, and none is indifferent to it."
        " If they were chosen for that, the test samples helped to choose them and the score is far too good. Give the"
        " whole table: --panel chooses a few taxa inside each split.",
        DOUBT,
        "the features seem to have been chosen with the labels, which inflates the score",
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
    "grouped": Wording(
        "The {samples:,} samples are from {subjects:count subject}, by column {column!r}, and each subject's were kept"
        " together." + _OVERRULE,
        option="subject",
    ),
    "grouped/larger": Wording(
        "Samples that share a value of {columns:some} were kept together, in {groups:count group}."
        + _OVERRULE,
        option="subject",
    ),
    "grouped/stems": Wording(
        "Samples whose IDs share a stem have alike profiles, so they were kept together, in {groups:count group}."
        + _OVERRULE,
        option="subject",
    ),
    "grouped/profiles": Wording(
        "{samples:,} samples were kept with others because their profiles look alike." + _OVERRULE,
        option="subject",
    ),
    "ungrouped": Wording("No samples were grouped, as --subject none asks.", option="subject"),
    "ungrouped/label": Wording(
        "{column!r} is the label, so it groups no samples. The scores are for new samples of the same subjects.",
        option="subject",
    ),
    "studies-held-out": Wording(
        "The {studies:,} studies of column {column!r} were held out whole. --study none mixes them.",
        option="study",
    ),
    "restates-label": Wording(
        "{columns:some 8} would give {label!r} away. Such a column was taken to restate the label."
    ),
    "label-disagrees": Wording(
        "Nearly every subject has one label, but a label differs from its subject's others in {samples:count sample}"
        "{samples:ids}. The first is {own!r}, while other samples of {subject:id} are {others!r}. Check for a slip."
    ),
    "label-on-first-row": Wording(
        "{label!r} is written only on the first row of each {column!r}, as REDCap exports it. Copy it to each"
        " subject's other rows."
    ),
    "few-reads": Wording(
        "There are almost no reads in {samples:count sample}{samples:ids}. The most is {most:,.0f}, where the median"
        " sample has {median:,.0f}. They were kept; to leave them out, remove their rows from the sheet."
    ),
    "no-subject": Wording("{samples:count sample} with no {column!r} each stood alone.", option="subject"),
    "no-study": Wording(
        "The study {study!r} holds {samples:count sample} with no {column!r}.", option="study"
    ),
    "namesakes": Wording(
        "Several sheets use {count:count value} of {column!r}, such as {example:id}, for profiles that are not alike,"
        " so those were taken for different subjects. To keep them together, put them in one sheet."
    ),
    "sheet-copy": Wording(
        "The sheet {copy!r} lists the samples of {sheet!r} again, so the two are one study. Where they differ, the"
        " one given later is used."
    ),
    "studies-share": Wording(
        "The studies {studies:some 8} share {samples:count sample}{samples:ids}. Each counts once, and they were dealt"
        " to those studies in turn."
    ),
    "passed-over/design": _passed_over("the splits keep its values whole"),
    "passed-over/covariate": _passed_over("it is a covariate"),
    "passed-over/ignored": _passed_over("--ignore names it"),
    "passed-over/name": _passed_over("few samples or subjects share a value, as with names"),
    "passed-over/dates": _passed_over("it holds dates"),
    "passed-over/few": _passed_over("fewer than ten samples have a value"),
    "passed-over/constant": _passed_over("nearly every subject has the same value"),
    "passed-over/unclear": Wording(
        "Passed over {columns:some}{why:reason}", brief="it has stray text or a misspelt class"
    ),
    "rare-classes": Wording("Classes with fewer than three subjects were left out of {columns:some 8}."),
    "targets-logged": Wording(
        "Each label of {source:file} is the base-10 logarithm of a feature, with half its least value in place of zero."
        " --values targets=transformed takes them as they are.",
        option="values",
    ),
    "fewer-folds": Wording(
        "There are {used} folds instead of {wanted}, one for each {unit}.", option="folds"
    ),
    "subject-in-test-study": Wording(
        "Up to {samples:count sample} left a training set, as their subject was in the test study."
    ),
}
