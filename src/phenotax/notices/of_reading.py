"""Notices from reading tables and metadata, and from joining them."""

from phenotax.notices.wording import Wording

_ASIDE = "Set aside as metadata, not abundances: {names:some 8}."


def _left_out(reason: str, more: str = "") -> Wording:
    """One step of those by which a cohort lost samples. Its brief reads on from '12 samples'."""
    return Wording("Left out {samples:count sample} " + reason + "{samples:ids}." + more, brief=reason)


def _set_aside(reason: str) -> Wording:
    return Wording(_ASIDE + f" {reason}; --keep-feature NAME overrules that.", option="keep_feature")


def _evidence(reason: str) -> Wording:
    return Wording(f", since {reason}; --values overrules that")


def _values(kind: str, treatment: str) -> Wording:
    return Wording(f"The values of {{source:file}} were taken as {kind}{{why}}. {treatment}", option="values")


def _assay(how: str) -> Wording:
    return Wording(
        f"The table was taken for an assay of the panel's taxa, {how}. So few taxa can't show whether a sample is"
        " unusual, or was among those that the model was trained on."
    )


WORDINGS = {
    "files-skipped": Wording("Passed over {files:count file} with no profile{files:ids}."),
    "part-chosen": Wording("The abundances are those of {name!r}, and not of {others:some}."),
    "taxonomy-chosen": Wording("The taxonomy is that of {name!r}.", option="taxonomy"),
    "taxonomy-lacks": Wording(
        "The taxonomy lacks {features:count feature}: {features:some}.", option="taxonomy"
    ),
    "samples-in": Wording(
        "The {way} were taken as the samples, such as {sample:id}. --samples-in overrules that.",
        option="samples_in",
    ),
    "samples-numbered": Wording("The samples have no IDs, so they are numbered from {first!r}."),
    "names-are-numbers": Wording("The numbers under {column!r} were taken as the rows' names."),
    "not-samples": Wording(
        "Set aside {names:count description} of the features, as being no samples{names:ids}."
    ),
    "set-aside/asked": Wording(_ASIDE),
    "set-aside/estimator": Wording(
        _ASIDE + " To keep one, fit on the table from phenotax.read_table(frame, keep_feature=[NAME])."
    ),
    "set-aside/no-taxon": _set_aside("No known microbe has such a name"),
    "set-aside/listed": _set_aside("The metadata has the same column"),
    "set-aside/label": _set_aside("The values are the label in code"),
    "set-aside/total": _set_aside("The values are the total of the rest"),
    "set-aside/other": _set_aside("The name or the values are unlike the features'"),
    "peaks-named": Wording(
        "Features with no name of their own go by {places}, as {example!r} does. A table to predict must give them"
        " the same, so export it from the same alignment."
    ),
    "repeats-summed": Wording("Features of one name were summed: {features:some}."),
    "repeats-left-out": Wording(
        "Left out {count:count feature} that nothing tells apart: {features:some}. To use them, give each a name or"
        " an ID of its own."
    ),
    "strata": Wording("Rows of unmapped reads, and any that split a function by species, were set aside."),
    "copies": Wording("Set aside as repeating the reads of rows below: {features:some}."),
    "remainders": Wording(
        "{features:count row} of higher taxa, such as {features:some 1}, were read as the reads left over from the"
        " taxa below them. If they are totals, remove them."
    ),
    "unclassified": Wording("Unclassified reads were set aside: {features:some}."),
    "host": Wording("Host reads were set aside ({name!r}); --keep-host keeps them.", option="keep_host"),
    "values/shares": _values("shares", "Each sample is scaled to sum to one."),
    "values/intensities": _values(
        "intensities", "They are not scaled to a total. Each feature's logarithm is standardised."
    ),
    "values/transformed": _values(
        "transformed",
        "Each feature is standardised. If the transform was fitted to all the samples, as z-scores and batch"
        " corrections are, then test samples shaped it, which is outside phenotax's control.",
    ),
    "evidence/negative": _evidence("many are negative"),
    "evidence/logarithms": _evidence("they have the narrow range of logarithms"),
    "evidence/absolute": _evidence("they are too large for reads, as absolute abundances are"),
    "evidence/peaks": _evidence("the features are a mass spectrometer's peaks"),
    "evidence/measured": _evidence("they are not of taxa, nor counts, and make no whole"),
    "evidence/taxa": _evidence("they are of taxa, though they may be absolute abundances"),
    "evidence/reads": _evidence("they look like read counts"),
    "evidence/fractions": _evidence("no sample sums to over 1"),
    "evidence/zeros": _evidence("most are zero"),
    "missing-cells": Wording(
        "{source:file} has {cells:count missing cell}. Each counts as its feature's mean, so write 0 for what was"
        " measured and not found."
    ),
    "formats-differ": Wording(
        "The files differ in format or database ({formats:some}), which a model can mistake for biology."
    ),
    "merged-at-rank": Wording(
        "The files were merged at the rank of {rank}, the finest at which they can be compared."
    ),
    "ids-on-trust": Wording(
        "An ID such as {example!r} was taken to mean one organism in every file. With no taxonomy that can't be"
        " confirmed, and it is wrong if the files were made separately.",
        option="same_ids",
    ),
    "in-study": Wording("{study}: {note}"),
    "ids-reused": Wording(
        "Several tables use the same {count:count sample ID}, so each was joined to one sheet ({pairs}), and its IDs"
        " now start with the study's name, as {example:id} does."
    ),
    "words-borrowed": Wording("In {column!r} of {study}, another sheet's words were used: {pairs}."),
    "covariate-missing": Wording(
        "The covariate {column!r} is missing from {studies:some}. If it has another heading there, rename it."
    ),
    "lacks-rank": Wording("There are no taxa at the model's rank in {samples:count sample}{samples:ids}."),
    "other-genus": Wording("Species were counted in the model's genus for them: {species:some 5}."),
    "assay/total": _assay("and {name!r} was taken as each sample's total"),
    "assay/rest": _assay("and {name!r} was taken as the rest of each sample"),
    "assay/unit": _assay("read as shares of {whole} for each sample"),
    "left-out/no-row": Wording(
        "Left out {samples:count sample} with no row in {source:file}{samples:ids}.",
        brief="with no row in the metadata",
    ),
    "left-out/no-reads": _left_out("with no reads"),
    "left-out/no-label": _left_out("with no label", "{missing}"),
    "left-out/other-classes": Wording(
        "Left out {samples:count sample} of other classes: {classes:some}.",
        brief="of other classes",
        option="classes",
    ),
    "left-out/where": Wording(
        "Left out {samples:count sample} outside --where {condition}.", brief="outside --where {condition}"
    ),
    "left-out/where-blank": _left_out("with no {column!r} for --where {condition}"),
    "left-out/no-later": Wording(
        "Left out {samples:count sample} with no later sample to predict.",
        brief="with no later sample to predict",
    ),
    "left-out/no-call": _left_out("with {flag}"),
    "left-out/repeats": _left_out("that another study has too"),
    "left-out/synthetic": Wording(
        "Left out {samples:count synthetic sample}, which would leak test samples into training. --augment draws them"
        " inside each fold.",
        brief="that are synthetic",
        option="augment",
    ),
    "no-profile": Wording("Left out {samples:count sample} with no profile{samples:ids}."),
    "only-in-other-table": Wording(
        "Left out {samples:count sample} that only {source:file} has{samples:ids}."
    ),
    "table-lacks-samples": Wording(
        "The table {table!r} lacks {samples:count sample}{by_class}, which the other tables score{samples:ids}."
    ),
    "ids-repaired": Wording(
        "{count:,} of the IDs matched only by ignoring {cause}, as {sample:id} and {other:id}."
    ),
    "ids-ambiguous": Wording(
        "{sample:id} is {other:id} but for {cause}, and so is another ID, so they were not matched."
    ),
    "id-column": Wording(
        "The samples were matched on column {column!r}, though {others:some} also holds their IDs."
    ),
    "missing-words": Wording(" The column's {words:some 8} counted as missing."),
    "missing-codes": Wording(
        "Numbers far from all the others were taken as codes for a missing value: {codes}. A #q2:missing row overrules"
        " that."
    ),
    "label-numbers/codes": Wording(
        "The label's numbers were taken as class codes; --task regression overrules that.", option="task"
    ),
    "label-numbers/amounts": Wording(
        "The label's numbers were taken as amounts; --task classification overrules that.", option="task"
    ),
    "positive-class": Wording(
        "{name!r} is the positive class; --positive chooses the other.", option="positive"
    ),
    "class-respelled": Wording(
        "Column {label!r} of {source:file} has {usual!r} for {usual_count:count sample}, and {name!r} for"
        " {samples:count sample}{samples:ids}. If they are one class, correct the sheet or add --relabel {rule:shell}.",
        option="relabel",
    ),
    "relabelled": Wording("Relabelled {changes}.", option="relabel"),
    "rank-chosen": Wording(
        "The table lists every rank; its {rank} rows are used, so that no read counts twice.", option="rank"
    ),
    "rank-chosen/summed": Wording(
        "Taxa with no row at that rank are summed from the {rows:count row} below them."
    ),
    "rank-chosen/few-reads": Wording(
        "The {rank} rows hold {percent:.2g}% of the table's reads; a higher --rank would use more.",
        option="rank",
    ),
    "summed": Wording("{before:count feature} became {after:,} at the rank of {rank}.", option="rank"),
    "summed/all": Wording("{before:count feature} became {after:,} at every rank.", option="rank"),
    "mostly-unranked": Wording(
        "Most features name no {rank} ({lost:,} of {total:,}), such as {features:some 1}, so they count only towards a"
        " higher taxon, if any. If their names do go that far, give their lineages with --taxonomy, with prefixes such"
        " as g__.",
        option="taxonomy",
    ),
    "no-taxon": Wording("Set aside as having no taxon at this rank: {features:some}.", option="rank"),
    "other-names": Wording("Matched {names:count name} to another name of the same taxon: {names:some 5}."),
}
