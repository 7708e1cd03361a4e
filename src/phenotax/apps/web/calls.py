"""A run's table of calls, which is shown and downloaded in one order: the one that the address asks for."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from phenotax.apps.web.jobs import Said
from phenotax.io.write import write_frame
from phenotax.model.predictions import Predictions
from phenotax.report.samples import page_names
from phenotax.report.text.model import flag_meanings

ROWS_IN_A_PAGE = 200
DOWNLOADS = {
    "predictions.xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "predictions.csv": "text/csv",
}
Row = dict[str, Any]


def of_predictions(predicted: Predictions) -> Said:
    """What a worker says of its calls: the `rows` of the file, and the `calls` as the screen has them."""
    frame = predicted.to_frame()
    calls = frame.loc[:, :"flag"].assign(flag=flag_meanings(predicted), page=page_names(len(frame)))
    return {"rows": _rows(frame), "calls": _rows(calls)}


def on_screen(result: Said, query: Mapping[str, str]) -> dict[str, Any]:
    """One page of the calls."""
    calls = result["calls"]
    start = min(whole_number(query.get("from")) or 0, len(calls) - 1)
    return {
        "columns": _columns(calls),
        "has_upsets": any(map(_is_upset, calls)),
        "rows": [calls[row] for row in _order(calls, query)[start : start + ROWS_IN_A_PAGE]],
        "sort": _sorted_by(calls, query),
        "was_sorted": "sort" in query,
        "down": "down" in query,
        "start": start,
        "step": ROWS_IN_A_PAGE,
    }


def as_file(result: Said, query: Mapping[str, str], private: Path, name: str) -> bytes:
    """All the calls, as one of `DOWNLOADS`."""
    frame = pd.DataFrame([result["rows"][row] for row in _order(result["calls"], query)])
    with tempfile.TemporaryDirectory(dir=private) as folder:
        write_frame(frame, path := Path(folder, name))
        return path.read_bytes()


def whole_number(text: str | None) -> int | None:
    """A number from an address, if it is one."""
    return int(text) if text and text.isdecimal() and len(text) < 20 else None


def _rows(frame: pd.DataFrame) -> list[Row]:
    return frame.astype(object).where(pd.notna(frame), None).to_dict("records")


def _columns(calls: list[Row]) -> list[str]:
    unshown = ("page",) if any(row["flag"] for row in calls) else ("page", "flag")
    return [name for name in calls[0] if name not in unshown]


def _sorted_by(calls: list[Row], query: Mapping[str, str]) -> int:
    by = whole_number(query.get("sort")) or 0
    return by if by < len(_columns(calls)) else 0


def _order(calls: list[Row], query: Mapping[str, str]) -> list[int]:
    """The rows' positions. Samples with no value, or no flag, come last either way, and ties go by name."""
    name = _columns(calls)[_sorted_by(calls, query)]
    cells = [row[name] for row in calls]
    rows = sorted(range(len(calls)), key=lambda row: _naturally(calls[row]["sample_id"]))
    known = [row for row in rows if cells[row] not in (None, "")]
    known.sort(key=lambda row: _naturally(cells[row]), reverse="down" in query)
    return known + [row for row in rows if cells[row] in (None, "")]


def _naturally(cell: str | float) -> Any:
    """A key by which S2 comes before S10."""
    return (
        re.sub(r"\d+", lambda digits: digits[0].zfill(30), cell.casefold()) if isinstance(cell, str) else cell
    )


def _is_upset(row: Row) -> bool:
    """Whether a sample is called as a class that is not its likeliest, which looks like a mistake."""
    own = row.get(f"p_{row['predicted']}")
    return own is not None and any(chance > own for name, chance in row.items() if name.startswith("p_"))
