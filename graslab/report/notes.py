"""The warnings and footnotes of a table: its statistics, its sources and its caveats."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import pandas as pd

from graslab.evaluation.statistics import SIGNIFICANCE
from graslab.evaluation.trials import NEIGHBOURS_APART, WITH_NEIGHBOURS
from graslab.report.claims import catalogue
from graslab.report.tables import RateTable
from graslab.results.folders import Result
from graslab.results.record import GIVEN_SPLIT, changes_among
from graslab.results.store import whose


def notes_of(table: RateTable) -> list[str]:
    """List the footnotes that any reader of a table needs."""
    cells, notes = table.cells.values(), []
    if any(cell.rate for cell in cells):
        has_draws = any(cell.rate and cell.rate.deviation is not None for cell in cells)
        spread = " \u00b1 its standard deviation over random draws" if has_draws else ""
        notes.append(f"Accuracy (rank-one rate) in percent{spread}, with its 95% interval.")
        notes += dict.fromkeys(filter(None, map(_allowance, table.results)))
    if any(cell.beaten for cell in cells):
        notes.append(f"* Significantly below the best method of its run (p < {SIGNIFICANCE}).")
    if sizes := [cell.held_out.n for cell in cells if cell.held_out]:
        counts = "/".join(map(str, dict.fromkeys(map(int, sizes))))
        notes.append(
            f"Held out: the rate on the people who had no part in choosing the method's settings "
            f"(n={counts})."
        )
    if sources := dict.fromkeys(cell.source for cell in cells if cell.source):
        notes.append(f"Published rates are from: {'; '.join(sources)}.")
    notes += [note for rival in table.rivals for note in _on_methods(rival)]
    return [*notes, *_on_readings(table), *_of_each(table, remarks)]


def warnings_on(table: RateTable) -> list[str]:
    """List what changes the meaning of a table's rates, and so must be read before them."""
    return _of_each(table, _cautions)


def _ranges(result: Result) -> Iterator[str]:
    """Yield warnings that accuracy depends on whether consecutive samples were recorded together.

    They quote the first method's accuracy on a split that was scored both ways, if the two differ.
    """
    rates = result.summary.drop_duplicates("split").set_index("split")["rank1"]
    for apart in (split for split in rates.index if split.endswith(NEIGHBOURS_APART)):
        together = apart.removesuffix(NEIGHBOURS_APART) + WITH_NEIGHBOURS
        lower, upper = round(rates[apart]), round(rates[together])
        if lower == upper:
            continue
        yield (
            f"Accuracy is {upper}% if each sample is independent of those listed next to it, and "
            f"{lower}% if such neighbours were recorded together. Neighbours in this data are "
            "alike, as in a recording, but sorting would do that too, "
            "so only you can say which holds."
        )
        yield (
            "If they are independent, add 'neighbours: allowed' to the protocol. If not, name the "
            "recordings in the pattern or in a column, and add 'leave_out: recording'."
        )


def advice_on(table: RateTable) -> list[str]:
    """List the footnotes that only the user needs: how the results were run, and what to fix."""
    owner = [whose(table.results + table.rivals)] if table.results else []
    return _of_each(table, _advice) + owner


def _of_each(table: RateTable, lines: Callable[[Result], Iterator[str]]) -> list[str]:
    """Collect the footnotes that `lines` gives for each result in a table, without repeats.

    A footnote that applies to only some of the results is prefixed with their names.
    """
    givers = defaultdict(list)
    for result in table.results:
        for line in lines(result):
            givers[line].append(result.record.name)
    return [
        line if len(names) >= len(table.results) else f"{', '.join(names)}: {line}"
        for line, names in givers.items()
    ]


def _on_readings(table: RateTable) -> Iterator[str]:
    """Yield a footnote for each suffix of a table's method names, such as `-swapped`.

    A suffix marks another interpretation of the dissertation's method, which the footnote states.
    """
    methods = {row[0] for (row, _), cell in table.cells.items() if cell.rate}
    for readings in catalogue().readings.values():
        if any(map(readings.has_ending, methods)):
            rows = "without" if readings.ending_marks_printed else "with"
            yield (
                f"In the methods {rows} the ending -{readings.ending}, {readings.meaning}. The "
                "others follow the chapter as printed."
            )


def _allowance(result: Result) -> str:
    """Say which dependence among probes the intervals and tests of a result allow for."""
    if (attributes := result.record.clusters) is None:
        return f"The intervals and tests of {result.record.name} take probes to be independent."
    shared = " or ".join("class" if name == "label" else name for name in attributes)
    return f"Intervals and tests treat probes of the same {shared} as dependent." if shared else ""


def _advice(result: Result) -> Iterator[str]:
    record = result.record
    yield from record.remarks
    if record.clusters is None:
        yield "This result is from an earlier release. Run it again for more honest intervals."
    if record.shared_people:
        yield "To test only on people who are not in the gallery, use 'leave_out: person'."
    if changes := changes_among(record.overrides):
        yield f"This result was run with --set {' --set '.join(changes)}"
    if record.edited:
        yield "This result's settings differ from those of the shipped config of its name."


def remarks(result: Result) -> Iterator[str]:
    """Yield the caveats on a result, such as synthetic, partial or substitute data."""
    record = result.record
    if record.synthetic:
        yield "Synthetic data: these rates only show that the code runs."
    elif record.config.protocol.note:
        yield record.config.protocol.note
    if record.independent == GIVEN_SPLIT:
        yield "The data's own split is trusted to keep the probes independent of the gallery."
    elif record.independent:
        has_range = any(split.endswith(NEIGHBOURS_APART) for split in record.data.counts)
        unless = ", except where neighbours are kept apart" if has_range else ""
        yield f"Each {record.independent} is taken to be independent of the others{unless}."
    yield from (f"Partial data in {split}: {text}." for split, text in record.partial.items())
    for text in dict.fromkeys(text for texts in record.substitute.values() for text in texts):
        splits = [split for split, texts in record.substitute.items() if text in texts]
        where = "" if len(splits) == len(record.data.counts) else f" in {', '.join(splits)}"
        yield f"Substitute data{where}: {text}."
    yield from _on_methods(result)
    if result.summary.get("chosen", pd.Series(dtype=str)).str.contains("landmarks").any():
        yield "The gallery is large, so its kernel was approximated from a sample of landmarks."


def _cautions(result: Result) -> Iterator[str]:
    record = result.record
    yield from _ranges(result)
    yield from record.cautions
    if sharing := ", ".join(record.shared_people):
        yield (
            f"In {sharing}, the gallery and the probes share people, so new people may score lower."
        )
    for split, count in result.summary.groupby("split", sort=False)["absent"].max().items():
        if count:
            yield f"In {split}, {count} probes count as misses, as the gallery lacks their label."


def _on_methods(result: Result) -> list[str]:
    methods_with = defaultdict(list)
    for method, note in result.record.notes.items():
        methods_with[note].append(method)
    return [f"{', '.join(methods)}: {note}." for note, methods in methods_with.items()]
