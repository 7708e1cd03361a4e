"""What a column's heading says that it holds."""

import re
from typing import Literal

Heading = Literal["measure", "individual", "group", "study", "batch", "place", "id", "code", "other"]

_ID = "id|identifier|no|nr|num|number|code|name|accession|tag"
_INDIVIDUAL = (
    "subject|subj|patient|pat|pt|participant|individual|indiv|ind|person|volunteer|proband"
    "|animal|mouse|mice|rat|pig|piglet|cow|calf|monkey"
)
# Alone, these may head a diet, a pet or a species, so they name an individual only beside a word such as 'ID'.
_CREATURE = "host|infant|baby|child|woman|dog|cat|horse|sheep|goat|bird|chicken|fish|bee|plant|tree|record"
# A word before these says what kind, as in 'net pen'. Before the others it may be a trait, as in 'smoking mother'.
_HOUSING = "cage|tank|pen|isolator|enclosure|pond|plot|vessel|reactor|bioreactor|fermenter|mesocosm|microcosm|aquarium"
_GROUP = (
    f"{_HOUSING}|litter|nest|hive|colony|herd|flock|farm|station"
    "|household|house|home|family|mother|dam|donor|pair|couple|dyad|twin"
)
_STUDY = "study|study site|project|bioproject|dataset|author|centre|center|hospital|clinic|institution|lab"
_BATCH = "batch|run|plate|lane|flow ?cell|kit|pool|extraction|sequencer|platform|instrument|source file"
_PLACE = "site|location|country|region|city|village|cohort"
_MEASURE = (
    "age|weight|height|bmi|ph|score|count|load|dose|size|length|depth|reads|percent|per|stage|grade"
    "|date|time|timepoint|visit|hour|day|week|month|year|season|well|barcode|primer|index"
)
# What a number or an ID may stand for that is no source of samples.
_CATEGORY = "sample|group|type|treatment|diet|diagnosis|disease|condition|status|tissue|experiment|tax|taxon"
# The first that fits the whole heading decides. A word after the noun changes it: 'patient group' is no patient.
_PATTERNS: dict[Heading, str] = {
    "measure": rf".*\b({_MEASURE})s?\b.*",
    "individual": rf"(({_ID}|host) ?)?({_INDIVIDUAL})|.*\b({_INDIVIDUAL}|{_CREATURE}) ?({_ID})\b.*",
    "group": rf"(({_ID}) ?)?({_GROUP})|.* ({_HOUSING})|.*\b({_GROUP}) ?({_ID})\b.*",
    "study": rf"(.* )?({_STUDY})( ?({_ID}))?",
    "batch": rf".*({_BATCH}) ?({_ID})?|.*\b({_BATCH})\b.*",
    "place": rf"(.* )?({_PLACE})( ?({_ID}))?",
    "id": rf"(?!.*\b({_CATEGORY}))(.*id\b.*|.*\b({_INDIVIDUAL}|{_CREATURE}|{_GROUP})\b.*|name)",
    "code": rf".*\b({_ID}|group)\b.*",
}


def kind_of(heading: str) -> Heading:
    """One answer for 'Patient ID', 'patient_id', 'PatientID' and 'patientid'."""
    phrase = " ".join(words_of(heading))
    return next((kind for kind, pattern in _PATTERNS.items() if re.fullmatch(pattern, phrase)), "other")


def words_of(heading: str) -> list[str]:
    return [word.lower() for word in re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", heading)]
