"""Notices from reading tables and metadata, and from joining them."""

from phenotax.notices.wording import Wording


def _left_out(reason: str, more: str = "") -> Wording:
    """One step of those by which a cohort lost samples. Its brief reads on from '12 samples'."""
    return Wording("Left out {samples:count sample} " + reason + "{samples:ids}." + more, brief=reason)


WORDINGS = {
    "reading": Wording("{text}"),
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
    "left-out/where": _left_out("outside --where {condition}"),
    "left-out/where-blank": _left_out("with no {column!r} for --where {condition}"),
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
