"""The sentences that open a result's page: the data, its split, the accuracy and what to beat."""

from typing import Any

from graslab.evaluation.statistics import SIGNIFICANCE
from graslab.evaluation.trials import NEIGHBOURS_APART
from graslab.inputs.samples import plural
from graslab.results.folders import Result
from graslab.results.record import variant_name

Line = dict[str, Any]  # of summary.csv


def sentences(result: Result) -> list[str]:
    """Describe how the first method did on the first split, for someone who has read nothing."""
    first, *others = result.summary.to_dict("records")
    same_split = [line for line in others if line["split"] == first["split"]]
    text = [_data(result, first), _accuracy(result, first)]
    if "chance" in first:
        text.append(f"Chance, by always naming the commonest class, is {first['chance']:.1f}%.")
    return [*text, *_comparison(result, first, same_split)]


def _data(result: Result, line: Line) -> str:
    record = result.record
    split = line["split"]
    protocol = record.config.protocol.model_dump()
    settings = protocol | (protocol["splits"].get(split.removesuffix(NEIGHBOURS_APART)) or {})
    draws = int(line["draws"]) if line.get("draws", 1) > 1 else 1
    probes = f"{round(line['n'] / draws):,} {plural(record.kind)}"
    if unit := settings.get("leave_out"):
        neighbours = " and its neighbours" if split.endswith(NEIGHBOURS_APART) else ""
        how = f"leaving out one {unit}{neighbours} at a time"
    elif settings.get("draw"):
        how = f"against a random gallery, which was drawn {draws} time{'s' if draws > 1 else ''}"
    else:
        how = "against a separate gallery"
    where = f"In the split '{split}', " if len(record.data.counts) > 1 else ""
    return f"{where}{probes} were sorted into {len(record.classes):,} classes, {how}."


def _accuracy(result: Result, line: Line) -> str:
    marks = f" ({line['marks']})" if line["marks"] else ""
    return (
        f"The accuracy of {_name(result, line)} is {line['rank1']:.1f}%, with a 95% interval of "
        f"{line['ci_low']:.1f} to {line['ci_high']:.1f}{marks}."
    )


def _comparison(result: Result, first: Line, others: list[Line]) -> list[str]:
    """Compare the first method with the best control, or else with the best other method."""
    controls = {method.name for method in result.record.config.methods if method.control}
    others = [line for line in others if line["method"] != first["method"]]
    if not others:
        return []
    best = max(others, key=lambda line: (line["method"] in controls, line["rank1"]))
    role = "The control" if best["method"] in controls else "The best other method"
    text = f"{role}, {_name(result, best)}, scores {best['rank1']:.1f}%"
    tests = result.table("paired.csv")
    if tests is None or result.record.config.sweep:
        return [f"{text}."]
    of_pair = (tests["method_a"] == first["method"]) & (tests["method_b"] == best["method"])
    p = tests["p"][of_pair & (tests["split"] == first["split"]) & (tests["probes"] == "all")].min()
    if p < SIGNIFICANCE:
        side = "lower" if best["rank1"] < first["rank1"] else "higher"
        return [f"{text}, which is significantly {side} (p = {p:.2g})."]
    return [f"{text}, and these data do not show that the two differ (p = {p:.2g})."]


def _name(result: Result, line: Line) -> str:
    swept = {key: line[key] for key in result.record.config.sweep if line[key]}
    return variant_name(line["method"], swept)
