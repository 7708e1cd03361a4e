"""The methods paragraph and its references, written from what ran."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from phenotax.errors import counted, some
from phenotax.report.focus import Focus
from phenotax.report.text import ensemble, kinds
from phenotax.report.text.references import cited
from phenotax.report.wording import listed, number
from phenotax.version import __version__

DIFFERENCES = {
    "splits": "Paired differences were tested on their values in each split, corrected for the overlap between splits"
    " (Nadeau and Bengio 2003).",
    "subjects": "Paired differences were tested by resampling subjects, as the splits were too few or too small.",
}
TRANSFORMS = {
    "css": "cumulative sum scaling (Paulson et al. 2013) and a logarithm",
    "log2": "a base-2 logarithm",
    "clr": "the centred log-ratio",
    "log": "a logarithm",
    "sqrt": "the square root",
    "root4": "the fourth root",
    "unit-log": "a logarithm, scaled to unit length",
    "unit-root4": "the fourth root, scaled to unit length",
    "presence": "presence or absence",
}
RESCALES = {"standard": "features were standardised", "minmax": "features were rescaled to about [0, 1]"}
DROPPED = {"input": "on the inputs", "first": "after the first", "all": "after each"}
MAX_CLASSES = 8


def methods(focus: Focus, figures: set[str]) -> tuple[list[str], list[str]]:
    """The paragraphs, and the works that they cite."""
    paragraphs = [
        " ".join(part)
        for part in (
            _data(focus) + _models(focus) + kinds.combining(focus),
            ensemble.recipe(focus),
            _validation(focus) + of_checks(focus),
            _taxa(focus, figures),
        )
    ]
    paragraphs = list(filter(None, paragraphs))
    return paragraphs, cited(paragraphs)


def _data(focus: Focus) -> list[str]:
    table = focus.cohort.table
    sizes = np.bincount(focus.cohort.y) if focus.classes else ()
    if len(sizes) > MAX_CLASSES:
        kind = f"{len(sizes)} classes of {min(sizes):,} to {max(sizes):,} samples"
    else:
        kind = (
            listed([f"{size:,} “{name}”" for name, size in zip(focus.classes, sizes, strict=True)])
            or "a number"
        )
    rank = (
        f" at {table.rank} rank"
        if table.rank and table.rank != "all" and len(focus.cohort.tables) == 1
        else ""
    )
    return [
        f"We used phenotax {__version__} to predict “{focus.cohort.target.label}” ({kind}) from "
        f"{counted(focus.features, 'feature')}{rank} in {focus.size}.",
        *choices(focus),
        *kinds.scaling(focus),
    ]


def choices(focus: Focus) -> list[str]:
    """What was done to the files before any model saw them."""
    options, tables = focus.evaluation.options, focus.cohort.tables.values()
    hosts = {"kept": "Host reads were kept as a feature.", "set aside": "Host reads were removed."}
    sentences = [hosts[host] for host in sorted({table.host for table in tables}) if host in hosts]
    if aside := [name for table in tables for name in table.aside if name != focus.cohort.target.label]:
        sentences += [f"We set aside {some(aside, 10)} as no abundances."]
    if kept := options.get("keep_feature"):
        sentences += [f"We kept {some(kept, 10)} among the features."]
    if options.get("taxonomy") is not None:
        sentences += ["Lineages came from a separate taxonomy."]
    if options.get("same_ids"):
        sentences += ["Features with one ID were taken to be the same in every file."]
    if any(note.code == "targets-logged" for table in tables for note in table.notes):
        sentences += [
            "The label was taken as its base-10 logarithm, with half its least value in place of zero."
        ]
    if rules := options.get("relabel"):
        sentences += [f"Labels were renamed by the rules {some(rules, 20)}."]
    steps = map(focus.evaluation.anonymous, focus.evaluation.left_out)
    return sentences + [
        f"We left out {counted(len(step['samples']), 'sample')} {step.brief}." for step in steps
    ]


def _models(focus: Focus) -> list[str]:
    sentences = []
    for outcome in focus.outcomes:
        subject = f"Model “{outcome.name}”" if focus.compares else "The model"
        details = _network(outcome.settings, focus) or _trees(outcome.settings, focus)
        sentences += [f"{subject} was {outcome.method.learner.summary}{details}."]
        if steps := "; ".join(_steps(focus.settings(outcome), focus)):
            sentences += [f"{steps[0].upper()}{steps[1:]}."]
    if wanted := focus.evaluation.options["specificity"]:
        sentences += [
            f"A sample was called “{focus.classes[1]}” when its probability passed a threshold that each split set for"
            f" {100 * wanted:g}% specificity, by inner validation"
            f" ({number(focus.evaluation.threshold)} over all samples)."
        ]
    elif len(focus.classes) == 2:
        sentences += [
            f"A sample was called “{focus.classes[1]}” when its probability passed a threshold that allows for the"
            f" classes' sizes ({number(focus.evaluation.threshold)} over all samples)."
        ]
    elif focus.classes:
        sentences += [
            "A sample was given the class with the largest probability over its prior to the power 2/3."
        ]
    return sentences


def _network(settings: Mapping[str, Any], focus: Focus) -> str:
    if not settings.get("epochs"):
        return ""
    units = settings.get("units") or []
    widths = listed([str(width) for width in (units if len(set(units)) > 1 else units[:1])])
    rate = settings["dropout"]
    dropout = f"dropout {rate:g} {DROPPED[settings['dropout_at']]}" if rate else "no dropout"
    return (
        f"{_with('network', settings, focus)} {counted(len(units), 'hidden layer')} of width {widths} and {dropout},"
        f" trained by Adam for {counted(settings['epochs'], 'epoch')} (learning rate {settings['learning_rate']:g},"
        f" weight decay {settings['weight_decay']:g}, batches of {settings['batch_size']})"
    )


def _trees(settings: Mapping[str, Any], focus: Focus) -> str:
    if not (share := settings.get("max_features")):
        return ""
    tried = "the square root of the number" if share == "sqrt" else f"{100 * share:.3g}%"
    trees = counted(settings["n_estimators"], "round" if "subsample" in settings else "tree")
    return f"{_with('model', settings, focus)} {trees}, and {tried} of features tried at each split"


def _with(noun: str, settings: Mapping[str, Any], focus: Focus) -> str:
    """What leads to the settings. After a search they are one fit's only."""
    which = "first split's" if focus.compares else "final"
    return f". The {which} {noun} had" if settings.get("search") else ", with"


def _steps(settings: Mapping[str, Any], focus: Focus) -> list[str]:
    """A clause for each step that was switched on."""
    steps = []
    if minimum := settings.get("min_abundance"):
        steps.append(f"abundances under {100 * minimum:g}% were set to zero")
    if minimum := settings.get("min_prevalence"):
        steps.append(f"features in under {100 * minimum:g}% of training samples were dropped")
    if transform := TRANSFORMS.get(settings.get("normalise", "")):
        steps.append(f"abundances were transformed by {transform}")
    if rescale := RESCALES.get(settings.get("rescale", "")):
        steps.append(rescale)
    if amount := settings.get("augment"):
        families = sorted({"negative binomial" if kind == "shares" else "normal" for kind in focus.kinds})
        steps.append(
            f"training samples were augmented 1:{amount:g} with draws from {listed(families)} distributions fitted"
            " to them (Lo and Marculescu 2019)"
        )
    if trials := settings.get("search"):
        steps.append(
            f"settings were chosen by a random search of up to {counted(trials, 'trial')} (Mreyoud et al. 2022),"
            f" nested within each split and ended after {settings['patience']} without a gain"
        )
    if settings.get("calibrate"):
        steps.append("probabilities were calibrated by inner validation")
    return steps


def _validation(focus: Focus) -> list[str]:
    run = focus.evaluation
    sentences = [f"Performance was estimated by {run.validation}, with seed {run.seed}.", *units(focus)]
    sentences += [
        "Nothing was learned from a split's test samples. Each fit left out the features that fewer than three of its"
        " subjects had, and used only the presence of those that fewer than five had."
    ]
    if focus.evaluation.basis:
        sentences += [focus.evaluation.basis]
    elif focus.metric == "auc":
        within = "averaged over splits" if not focus.lead.performance.pooled else "taken over all predictions"
        classes = ", for each class against the rest" if len(focus.classes) > 2 else ""
        sentences += [
            f"The area under the ROC curve (AUC) was {within}{classes}; other scores pool all predictions."
        ]
    sentences += [intervals(focus)]
    if focus.lead.performance.operating_points:
        sentences += ["Sensitivity at a fixed specificity was taken over all held-out predictions."]
    if values := focus.lead.performance.predictive_values:
        sentences += [
            f"Predictive values are those of the calls at a prevalence of {100 * values.prevalence:g}%, with intervals"
            " on the logit scale."
        ]
    if focus.compares:
        sentences += ["All models shared the same splits. We did not correct for the number of comparisons."]
    gaps = [gap for check in focus.lead.checks for gap in check.differences()]
    gaps += [gap for outcome in focus.outcomes for gap in outcome.differences]
    bases = {gap.basis for gap in gaps if gap and gap.metric == focus.metric}
    return sentences + [sentence for basis, sentence in DIFFERENCES.items() if basis in bases]


def units(focus: Focus) -> list[str]:
    """Where the subjects, the larger groups and the studies came from."""
    design, sentences = focus.evaluation.design, []
    groups = counted(int(design.groups.max()) + 1, "group")
    if design.individuals is not None:
        sentences += [f"The column “{design.subject_column}” named {counted(design.subjects, 'subject')}."]
    if design.group_columns and design.repeated:
        columns = listed([f"“{name}”" for name in design.group_columns])
        sentences += [f"Samples that shared a value of {columns} were kept together, in {groups}."]
    if design.source == "stems":
        sentences += [f"Samples whose IDs shared a stem were kept together, in {groups}."]
    if design.lookalikes:
        alike = counted(len(design.lookalikes), "sample")
        sentences += [f"We kept {alike} with others whose profiles were very alike."]
    if design.study_column:
        sentences += [f"The column “{design.study_column}” named {len(design.study_names):,} studies."]
    if ignored := [f"“{role.column.name}”" for role in design.roles if role.name == "ignored"]:
        sentences += [f"No check used {listed(ignored)}."]
    return sentences


def intervals(focus: Focus) -> str:
    """How the intervals of scores were made."""
    widened = (
        ", and widened by √2 for overlapping training sets" if len(focus.evaluation.split_names) > 1 else ""
    )
    scores = (
        "rates and areas are Wilson's (Wilson 1927), at the number of trials that gives that error or their number"
        " allows. Those of losses"
        if focus.classes
        else "correlations are on Fisher's scale. Those of errors and 1 − R²"
    )
    drawn = "groups" if focus.evaluation.design.unit == "group" else "subjects"
    return (
        f"Standard errors were taken from a Bayesian bootstrap of {drawn} (Rubin 1981){widened}. The 95% intervals of"
        f" {scores} are t intervals on the log scale."
    )


def of_checks(focus: Focus) -> list[str]:
    return [sentence for check in focus.lead.checks for sentence in check.methods(focus)]


def _taxa(focus: Focus, figures: set[str]) -> list[str]:
    sentences = []
    if "associations" in figures:
        tests = focus.evaluation.associations
        adjusted = f", adjusted for {listed(tests.adjusted_for)}" if tests.adjusted_for else ""
        sentences += [
            f"Each {focus.words.taxon} in at least 5% of samples and five subjects was tested against the"
            f" label{adjusted}, with the linear model of MaAsLin 2 (Mallick et al. 2021)."
            f" The response was {kinds.tested_values(focus)}. We used the larger of"
            " the usual standard error and one that is robust to unequal variances and repeated subjects."
        ]
        if len(focus.cohort.tables) > 1:
            sentences += ["Each table was tested, and its q-values worked out, by itself."]
        if (unit := focus.evaluation.design.unit) != "sample":
            sentences += [f"A {unit}'s samples with one label were averaged."]
        if tests.is_paired:
            sentences += [f"Samples were compared within {unit}s, by a fixed effect for each {unit}."]
        if tests.pooled_over:
            sentences += [
                "Each study was fitted alone, and effects were pooled by a random-effects model"
                " (DerSimonian and Laird 1986)."
            ]
        sentences += ["The q-values control the false discovery rate (Benjamini and Hochberg 1995)."]
    if "pcoa" in figures:
        sentences += [f"Profiles were drawn by principal coordinates of {kinds.distance(focus)}."]
    if "importance" in figures:
        sentences += [
            f"To find a {focus.words.taxon}'s importance, its input was set to its typical training value in each"
            " held-out sample,"
            f" and we measured how far the change in {'log-odds' if focus.classes else 'the predicted value'} that it"
            " accounts for moved samples toward their true label."
        ]
    if "tsne" in figures:
        sentences += ["The last hidden layer was projected by t-SNE (van der Maaten and Hinton 2008)."]
    return sentences
