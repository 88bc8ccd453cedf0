"""Rendering tables as Markdown and as CSV. Users' text is escaped in both."""

import re
from collections.abc import Iterable

import pandas as pd

from graslab.report.printout import Printout
from graslab.report.table_text import row_name
from graslab.report.tables import RateTable
from graslab.results.csv_text import csv_text


def markdown(printout: Printout) -> str:
    def plain(text: str) -> str:
        text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return re.sub(r"[\\`*_|$~]|\](?=[(\[])", r"\\\g<0>", text).replace("\n", "<br>")

    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(map(plain, cells))} |"

    lines = [
        f"### {plain(printout.title)}",
        "",
        *(f"{plain(warning)}\n" for warning in printout.warnings),
        line(printout.header),
        line(["---"] * len(printout.header)),
    ]
    notes = [f"- {plain(note)}" for note in printout.notes + printout.advice]
    return "\n".join([*lines, *map(line, printout.texts), "", *notes, ""])


def csv(tables: list[RateTable]) -> str:
    """Write all the tables as one CSV text, which has a row for each of their cells."""
    rows = []
    for table in tables:
        notes = {
            (r.record.name, r.is_shipped): r.record.notes for r in table.results + table.rivals
        }
        by_class = table.by_class.cells if table.by_class else {}
        for (row, column), cell in (table.cells | by_class).items():
            line: dict[str, object] = {"table": table.name, "method": row_name(row)}
            line |= {"split": column, "published": cell.published, "source": cell.source}
            if rate := cell.rate:
                values = {"rank1": rate.value, "ci_low": rate.low, "ci_high": rate.high}
                if rate.deviation is not None:
                    values["deviation"] = rate.deviation
                line |= {"n": rate.n, "status": "measured", "marks": cell.marks}
                line |= {name: round(value, 2) for name, value in values.items()}
                line["whose"] = "graslab" if cell.is_shipped else "yours"
                line["note"] = notes.get((cell.config, cell.is_shipped), {}).get(row[0], "")
            elif cell.config:
                line |= {"status": "not run", "note": f"graslab run {cell.config}"}
            rows.append({"status": "published only"} | line)
        rows += _published_confusions(table)
    columns = ["table", "method", "split", "n", "rank1", "ci_low", "ci_high"]
    columns += ["published", "source", "status", "marks", "note", "deviation", "whose"]
    return csv_text(pd.DataFrame(rows, columns=columns).astype({"n": "Int64", "published": float}))


def _published_confusions(table: RateTable) -> list[dict[str, object]]:
    """Make CSV rows for the off-diagonal cells of the published confusion matrices."""
    return [
        {"table": table.name, "method": f"{method} (confusion)", "status": "published only"}
        | {"split": f"{true} as {predicted}", "published": share, "source": table.title}
        for method, matrix in table.spec.confusions.items()
        for true, row in matrix.items()
        for predicted, share in zip(matrix, row, strict=True)
        if share and predicted != true
    ]
