from string import Formatter

import pytest

from phenotax.notices.notice import REGISTRY, Notice, doubts
from phenotax.options import AdaptOptions, TrainOptions, described


@pytest.mark.parametrize("key", REGISTRY)
def test_a_wording_is_a_template_and_names_a_real_option(key):
    wording = REGISTRY[key]
    assert list(Formatter().parse(wording.text))
    assert wording.option in ("", *described(TrainOptions), *described(AdaptOptions))


def test_a_shared_text_has_no_id_and_no_text_has_a_folder():
    notice = Notice("left-out/no-row", samples=["A1", "{x}"], source="/home/ann/sheet.tsv")
    assert notice.code == "left-out"
    assert str(notice) == "Left out 2 samples with no row in sheet.tsv: 'A1', '{x}'."
    assert notice.text(shared=True) == "Left out 2 samples with no row in sheet.tsv."


def test_doubts_come_gravest_first():
    assert list(doubts(["confounder", "study-column", "covariates-only", "chance"])) == [
        "chance",
        "covariates-only",
        "confounder",
    ]
