"""The warnings and footnotes of a table: its statistics, its sources and its caveats."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain

from graslab.evaluation.statistics import SIGNIFICANCE
from graslab.evaluation.trials import NEIGHBOURS_APART, WITH_NEIGHBOURS
from graslab.report.tables import RateTable
from graslab.results.folders import Result
from graslab.results.record import GIVEN_SPLIT, changes_among
from graslab.results.store import whose


def notes_of(table: RateTable) -> list[str]:
    """List the footnotes that any reader of a table needs."""
    cells, notes = table.cells.values(), []
    if any(cell.rate for cell in cells):
        has_draws = any(cell.rate and cell.rate.deviation is not None for cell in cells)
        spread = " \u00b1 its deviation over draws" if has_draws else ""
        notes.append(f"Rank one in percent{spread}, with its 95% interval.")
        notes += dict.fromkeys(filter(None, map(_allowance, table.results)))
    if any(cell.beaten for cell in cells):
        notes.append(f"* Below the best method of its run (paired test, p < {SIGNIFICANCE}).")
    if sizes := [cell.held_out.n for cell in cells if cell.held_out]:
        counts = "/".join(map(str, dict.fromkeys(map(int, sizes))))
        notes.append(f"Held out: without the people that settings were chosen on (n={counts}).")
    if sources := dict.fromkeys(cell.source for cell in cells if cell.source):
        notes.append(f"Published: {'; '.join(sources)}.")
    notes += [note for rival in table.rivals for note in _on_methods(rival)]
    return notes + _of_each(table, remarks)


def warnings_on(table: RateTable) -> list[str]:
    """List what changes the meaning of a table's rates, and so must be read before them."""
    return _of_each(table, lambda result: chain(_ranges(result), result.record.cautions))


def _ranges(result: Result) -> Iterator[str]:
    """Explain each pair of splits that gives the two ends of a range, by its first method."""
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
    """Gather some lines from each of a table's results, naming the result if there are several."""
    form = "{name}: {line}" if len(table.results) > 1 else "{line}"
    return [form.format(name=r.record.name, line=line) for r in table.results for line in lines(r)]


def _allowance(result: Result) -> str:
    """Say which dependence among probes the intervals and tests of a result allow for."""
    if (attributes := result.record.clusters) is None:
        return f"The intervals and tests of {result.record.name} take probes to be independent."
    shared = " or ".join("class" if name == "label" else name for name in attributes)
    return f"Intervals and tests allow for probes of the same {shared}." if shared else ""


def _advice(result: Result) -> Iterator[str]:
    record = result.record
    yield from record.remarks
    if record.clusters is None:
        yield "It is from an earlier release. Run it again to allow for what its probes share."
    if record.shared_people:
        yield "'leave_out: person' keeps the people of gallery and probes apart."
    if changes := changes_among(record.overrides):
        yield f"Run with --set {' --set '.join(changes)}"
    if record.edited:
        yield "Its settings differ from the shipped config of that name."


def remarks(result: Result) -> Iterator[str]:
    """Yield the caveats on a result, such as synthetic, partial or substitute data."""
    record = result.record
    if record.synthetic:
        yield "Synthetic data: these figures only show that the code runs."
    elif record.config.protocol.note:
        yield record.config.protocol.note
    if record.independent == GIVEN_SPLIT:
        yield "The data's own split is trusted to keep the probes independent of the gallery."
    elif record.independent:
        yield f"Each {record.independent} is taken to be independent of the others."
    yield from (f"Partial data in {split}: {text}." for split, text in record.partial.items())
    for text in dict.fromkeys(text for texts in record.substitute.values() for text in texts):
        splits = [split for split, texts in record.substitute.items() if text in texts]
        where = "" if len(splits) == len(record.data.counts) else f" in {', '.join(splits)}"
        yield f"Substitute data{where}: {text}."
    if sharing := ", ".join(record.shared_people):
        yield f"{sharing}: gallery and probes share people, which flatters any method."
    yield from _on_methods(result)
    yield from _choices(result)
    for split, count in result.summary.groupby("split", sort=False)["absent"].max().items():
        if count:
            yield f"{split}: {count} probes count as misses, as their label is not in the gallery."


def _on_methods(result: Result) -> list[str]:
    methods_with = defaultdict(list)
    for method, note in result.record.notes.items():
        methods_with[note].append(method)
    return [f"{', '.join(methods)}: {note}." for note, methods in methods_with.items()]


def _choices(result: Result) -> Iterator[str]:
    summary, rows_with = result.summary, defaultdict(list)
    keys = ["method", *result.record.config.sweep]
    keys += ["split"] if summary["split"].nunique() > 1 else []
    for line in summary.to_dict("records"):
        if line.get("chosen"):
            rows_with[line["chosen"]].append(" ".join(filter(None, (line[key] for key in keys))))
    for choice, rows in rows_with.items():
        yield f"{', '.join(rows)}: the gallery chose {choice}."
