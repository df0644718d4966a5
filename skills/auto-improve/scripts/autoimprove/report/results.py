"""`results.tsv`: a row for each try."""

from typing import Any

from autoimprove.files import write_atomically
from autoimprove.report import figures, screens
from autoimprove.run.store import Store

COLUMNS = ("try", "verdict", "reason", "gain", "low", "high", "before", "after", "seconds", "usd", "note")


def write_results(store: Store) -> None:
    rows = ["\t".join(COLUMNS)]
    for made in store.tries():
        row: dict[str, Any] = screens.try_data(made) | {"note": screens.idea(made)}
        row["low"], row["high"] = row["interval"] or (None, None)
        rows.append("\t".join(_cell(row[column]) for column in COLUMNS))
    write_atomically(store.folder / "results.tsv", "\n".join([*rows, ""]).encode())


def _cell(value: str | float | None) -> str:
    if not isinstance(value, str):
        return "" if value is None else f"{value:.6g}"
    text = figures.one_line(value)
    # A spreadsheet would run the first four as a formula, and take a quote as the start of a longer cell.
    return f"'{text}" if text.startswith(("=", "+", "-", "@", '"')) else text
