"""Pairing sample IDs that a spreadsheet, R or a profiler has changed."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from phenotax.notices.notice import Notice

ID_HEADER = re.compile(
    r"#?\s*(?:|id|index|run|(?:sample|specimen|library|run)s?[ _.-]?(?:ids?|names?|accession)?)",
    re.IGNORECASE,
)
SAMPLE_HEADER = re.compile(r"#?\s*(?:sample|specimen)s?[ _.-]?(?:ids?|names?)?", re.IGNORECASE)
PEOPLE = re.compile(r"subject|patient|participant|donor|individual|(?:\b|_)id\b", re.IGNORECASE)
_SUFFIXES = re.compile(
    r"(?<=.)(?:[._-](?:gz|bz2|xz|zst|txt|tsv|csv|tab|out|biom|xlsx?|ods|parquet|rds|fastq|fq"
    r"|(?:taxonomic_)?profiled?|bugs_list|mpa\d?"
    r"|[1-4]_(?:metaphlan_profile|genefamilies|reactions|pathabundance)"
    r"|metaphlan\d?|kraken2?|k2?report2?|report|bracken(?:_species|_genuses)?|motus|sylphmpa"
    r"|kaiju(?:_summary)?|krakenuniq|cami|relab|rel-abundance|gather|with-lineages|summarized|krona|singlem"
    r"|abundance(?:-rpks|-cpm|-relab)?|pathabundance|genefamilies))+$",
    re.IGNORECASE,
)
_ADDED_BY_ILLUMINA = re.compile(r"(?<=.)_S\d+(?:_L00\d(?:_R[12](?:_001)?)?|_R[12]_001)$")
_WORD = re.compile(r"[^\W_]+")
MAX_WORDS = 16
_NOT_IN_R = re.compile(r"\W")
# JH-12 is JH12, but 1-12 is not 11-2.
_BEFORE_NUMBER = re.compile(r"(?<=[a-z])\.(?=\d)")
_ADDED_BY_R = re.compile(r"^X(?=[\d._])")


def without_suffixes(name: str) -> str:
    """A file or column name without the endings that profilers add."""
    return _SUFFIXES.sub("", name)


def _as_sample(name: str) -> str:
    """The sample behind a file of reads or results, such as reads/A1_S7_L001_R1_001.fastq.gz."""
    stem = without_suffixes(name)
    return _as_r_name(_ADDED_BY_ILLUMINA.sub("", stem if stem == name else stem.rpartition("/")[2]))


def _as_number(name: str) -> str:
    digits = name.removesuffix(".0")
    return (digits.lstrip("0") or "0") if digits.isdigit() else name


def _as_r_name(name: str) -> str:
    return _as_number(_NOT_IN_R.sub(".", _ADDED_BY_R.sub("", name)))


def loosely(name: str) -> str:
    """An ID with every repair applied."""
    return _BEFORE_NUMBER.sub("", _as_sample(name).replace("_", ".").casefold())


# Mildest first, so that each pair is explained by the least change.
_REPAIRS: dict[str, Callable[[str], str]] = {
    "leading zeros": _as_number,
    "R's changes to names": _as_r_name,
    "file endings": _as_sample,
    "case and punctuation": loosely,
}


@dataclass
class Pairing:
    """Each paired sample's ID on the other side, with notes on repairs made and refused."""

    pairs: dict[str, str]
    notes: list[Notice]


def pair(samples: Sequence[str], ids: Sequence[str], within: bool = False) -> Pairing:
    """Pair samples with IDs: exactly where possible, and by a repair only where it is one-to-one.

    With `within`, an ID may be only part of a sample's name. That would be wrong for the names of compounds.
    """
    distinct = set(ids) - {""}
    pairing = Pairing({sample: sample for sample in samples if sample in distinct}, [])
    clash = None
    for cause, repair in _REPAIRS.items():
        if len(pairing.pairs) < min(len(samples), len(distinct)):
            found = _repair(pairing, samples, distinct, cause, repair)
            clash = clash or found
    if (within or not pairing.pairs) and (ending := _added_ending(pairing, samples, distinct)):
        _repair(pairing, samples, distinct, f"the ending {ending!r}", lambda name: name.removesuffix(ending))
    if within and not pairing.pairs and (inner := _framed(samples, distinct)):
        _repair(pairing, samples, distinct, "the text around them", lambda name: inner.get(name, name))
    if clash and clash["sample"] not in pairing.pairs:
        pairing.notes.append(clash)
    return pairing


def _added_ending(pairing: Pairing, samples: Sequence[str], ids: set[str]) -> str:
    """What a pipeline added to the samples that are left, such as a database's name, if that is the same in all."""
    free = ids.difference(pairing.pairs.values())
    left = [name for name in samples if name not in pairing.pairs] if free else []
    stems = ((name, name[: mark.start()]) for name in left for mark in re.finditer(r"[._-]", name))
    endings = Counter({name: name[len(stem) :] for name, stem in stems if stem in free}.values())
    return next(iter(endings)) if len(endings) == 1 and endings.total() > 1 else ""


def _framed(samples: Sequence[str], ids: set[str]) -> dict[str, str]:
    """The ID within each sample's name, where most have the same text around it, as in 'Area: A1.raw (F7)'."""
    frames: dict[tuple[str, str], dict[str, str]] = {}
    for sample in samples:
        words = list(_WORD.finditer(sample))[:MAX_WORDS]
        spans = [(first.start(), last.end()) for k, first in enumerate(words) for last in words[k:]]
        for start, end in spans:
            # A bare number could be any age or dose.
            if (name := sample[start:end]) in ids and not name.isdigit():
                frame = sample[:start], re.sub(r"\d+", "0", sample[end:])
                frames.setdefault(frame, {})[sample] = name
    best = max(frames.values(), key=lambda inner: len(set(inner.values())), default={})
    return best if len(set(best.values())) > max(2, min(len(samples), len(ids)) / 2) else {}


def _repair(
    pairing: Pairing, samples: Sequence[str], ids: set[str], cause: str, repair: Callable[[str], str]
) -> Notice | None:
    """Add the pairs that one repair makes. Returns a note on a sample that it would pair in two ways."""
    taken = set(pairing.pairs.values())
    if set(map(repair, ids - taken)).isdisjoint(
        repair(name) for name in samples if name not in pairing.pairs
    ):
        return None
    keys = {sample: repair(sample) for sample in sorted(samples)}
    uses = Counter(keys.values())
    owners: dict[str, list[str]] = {}
    for name in ids:
        owners.setdefault(repair(name), []).append(name)
    made, clash = {}, None
    for sample, key in keys.items():
        free = sorted(name for name in owners.get(key, ()) if name not in taken)
        if sample in pairing.pairs or not free:
            continue
        if uses[key] == len(owners[key]) == 1:
            made[sample] = free[0]
        elif not clash:
            clash = Notice("ids-ambiguous", sample=sample, other=free[0], cause=cause)
    if made:
        sample, name = next(iter(made.items()))
        pairing.pairs |= made
        pairing.notes.append(Notice("ids-repaired", count=len(made), cause=cause, sample=sample, other=name))
    return clash
