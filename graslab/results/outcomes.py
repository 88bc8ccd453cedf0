"""From scores to the rows and curves of the result files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from graslab.arrays import Array
from graslab.compute.study import Study
from graslab.config.methods import Variant
from graslab.core.open_set import accepted
from graslab.evaluation import ranks
from graslab.evaluation.dependence import Probes, describe, shared_attributes
from graslab.evaluation.open_set import open_set_curve
from graslab.evaluation.trials import Trial
from graslab.methods.outside import Predictions
from graslab.results.record import HIT, SURVIVES, variant_name
from graslab.steps import Scores
from graslab.steps.classifier import Shortlists

CURVE_POINTS, HISTOGRAM_BINS = 24, 40
LEAST_FALSE_ACCEPTS = 1e-4  # where a stored ROC curve starts
LONGEST_WORD = 40  # in a file's name
LISTED_CHOICES = 3
EVERY_ROW = slice(None)


@dataclass(eq=False)
class Outcome:
    """One method on one split, over all its repeats: a row of summary.csv."""

    study: Study
    variant: Variant
    split: str
    file: str  # the stem of its files
    described: pd.DataFrame  # a row for each prediction: its probe, and what that shares
    representations: set[str] = field(default_factory=set)  # that any of its galleries selected
    _predictions: list[pd.DataFrame] = field(default_factory=list)
    _strangers: list[pd.DataFrame] = field(default_factory=list)
    _survivors: list[pd.DataFrame] = field(default_factory=list)
    _pairs: list[tuple[Array, Array]] = field(default_factory=list)  # match and non-match scores
    _verification: dict[str, float] = field(default_factory=dict)
    _curves: dict[str, Any] = field(default_factory=dict)

    @property
    def keys(self) -> dict[str, str]:
        return {"method": self.variant.name, "split": self.split}

    @property
    def swept(self) -> dict[str, str]:
        return {key: self.variant.swept.get(key, "") for key in self.study.config.sweep}

    def add(
        self,
        trial: Trial,
        scores: Scores,
        thresholds: Array | None = None,
        descriptions: Array | None = None,
    ) -> None:
        """Take in one trial.

        Args:
            thresholds: One for each probe, where there are strangers and a way to tell them.
            descriptions: For each probe, the selected hyperparameters in words.
        """
        classifier, labels = self.variant.recipe.classify, trial.class_numbers()
        ranking = ranks.rank(scores, *labels)
        columns = {
            "repeat": trial.repeat,
            "probe": [sample.name for sample in trial.probes],
            "label": [sample.label for sample in trial.probes],
            "predicted": [trial.gallery[k].label for k in ranking.match],
            "correct": (ranking.rank == 1).astype(int),
            "rank": ranking.rank,
            "match": [trial.gallery[k].name for k in ranking.match],
            "distance": ranking.distance.round(6),
        }
        if isinstance(classifier, Predictions):  # which say nothing beyond the first class
            columns |= {"match": "", "distance": np.nan}
        if descriptions is not None and any(descriptions):
            columns["chosen"] = descriptions.tolist()
        if thresholds is not None:
            columns["known"] = np.where(accepted(ranking.distance, thresholds), "yes", "no")
        table = pd.DataFrame(self.keys | self.swept | columns)
        is_stranger = table["label"].isin(trial.strangers).to_numpy()
        self._predictions.append(table[~is_stranger])
        self._strangers.append(table[is_stranger].drop(columns=["correct", "rank"]))
        kept = (
            classifier.shortlists(len(trial.gallery)) if isinstance(classifier, Shortlists) else []
        )
        stages = enumerate(kept, 1)
        self._survivors.append(
            pd.DataFrame({f"survives{k}": ranking.place[~is_stranger] <= n for k, n in stages})
        )
        if classifier.comparable:
            # The ROC counts comparisons of enrolled people. Strangers count in searches alone.
            enrolled = np.flatnonzero(~is_stranger) if is_stranger.any() else slice(None)
            known = scores.take(enrolled)
            # If one method scores whole classes, all must be counted so, or none could be compared.
            classifiers = (variant.recipe.classify for variant in self.study.config.variants)
            if any(other.scores_classes and other.comparable for other in classifiers):
                known = Scores(*known.by_class(labels[1]))
            match, non_match = ranks.match_and_non_match(known, labels[0][enrolled], labels[1])
            if len(match) and len(non_match):
                self._pairs.append((match, non_match))

    def close(self) -> None:
        """After the last trial: compare scores across probes, and let go of them."""
        draws, self._pairs = self._pairs, []
        if not draws:
            return
        gaps, false_accepts = np.array([ranks.separation(*pair) for pair in draws]).T
        sides = draws[0] if len(draws) == 1 else map(np.concatenate, zip(*draws, strict=True))
        match, non_match = sides
        non_match.sort()
        far, tar = ranks.roc(match, non_match)
        self._verification = {
            "eer": 100 * ranks.equal_error_rate(far, tar),
            "separation_gap": gaps.mean(),
            "far_at_zero_frr": 100 * false_accepts.mean(),
            "separable": 100 * np.mean(gaps > 0),
        }
        at = np.geomspace(max(1 / len(non_match), LEAST_FALSE_ACCEPTS), 1, CURVE_POINTS)
        true_accepts = tar[far.searchsorted(at, "right") - 1]
        ends = [match.min(), match.max(), non_match[0], non_match[-1]]
        edges = np.histogram_bin_edges(ends, HISTOGRAM_BINS)
        below = np.r_[non_match.searchsorted(edges[:-1]), len(non_match)]
        self._curves = {
            "roc": [(100 * at).round(3).tolist(), (100 * true_accepts).round(2).tolist()],
            "range": edges[[0, -1]].round(6).tolist(),
            "histograms": [np.histogram(match, edges)[0].tolist(), np.diff(below).tolist()],
        }

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return pd.concat(self._predictions, ignore_index=True)

    @cached_property
    def probes(self) -> Probes:
        return Probes.of(self.described)

    @cached_property
    def correct(self) -> Array:
        return self.predictions["correct"].to_numpy()

    def hits(self) -> dict[str, Array]:
        """Its columns of hits.csv."""
        name = variant_name(self.variant.name, self.variant.swept)
        columns, survivors = {HIT + name: self.correct}, pd.concat(self._survivors)
        if "survives1" in survivors and not self.variant.swept:
            columns[SURVIVES + name] = survivors["survives1"].to_numpy(int)
        return columns

    @cached_property
    def strangers(self) -> pd.DataFrame:
        """What each stranger was taken for."""
        return pd.concat(self._strangers, ignore_index=True)

    @cached_property
    def held_out(self) -> Array | None:
        """Which probes lie outside the part that settings may be chosen on."""
        if not (step := self.study.config.protocol.development):
            return None
        return ~self.predictions["label"].isin(self.study.classes[::step]).to_numpy()

    def summary(self) -> dict[str, Any]:
        table = self.predictions
        row: dict[str, Any] = self.keys | self._rate() | self.swept
        if len(by_draw := table.groupby("repeat")["correct"].mean()) > 1:
            row |= {"draws": len(by_draw), "deviation": 100 * by_draw.std()}
        row |= _by_class(table["label"], table["predicted"], table["correct"])
        row["absent"] = int(np.isinf(table["rank"]).sum())
        row |= (100 * pd.concat(self._survivors).mean()).to_dict()
        if self.held_out is not None and self.held_out.any():
            rate = self._rate(self.held_out)
            row |= {f"held_out_{name}": value for name, value in rate.items()}
        if "known" in table:
            row["strangers"] = len(self.strangers)
            row["known_named"] = 100 * np.mean((table["known"] == "yes") & (table["correct"] == 1))
            row["strangers_accepted"] = 100 * np.mean(self.strangers["known"] == "yes")
        if "chosen" in table:
            row["chosen"] = _tally(table["chosen"].fillna(""))
        return row | self._verification

    def curves(self) -> dict[str, Any]:
        at = np.unique(np.geomspace(1, len(self.study.classes), CURVE_POINTS).round()).astype(int)
        at = at[:1] if isinstance(self.variant.recipe.classify, Predictions) else at
        rates = (100 * ranks.cmc(self.predictions["rank"].to_numpy(), at)).round(2)
        curves = {"cmc": [at.tolist(), rates.tolist()]} | self._curves
        if len(self.strangers) and self.variant.recipe.classify.comparable:
            table = self.predictions
            at = np.geomspace(1 / len(self.strangers), 1, CURVE_POINTS)
            distances, is_right = table["distance"].to_numpy(), table["correct"].to_numpy() == 1
            named = open_set_curve(distances, is_right, self.strangers["distance"].to_numpy(), at)
            curves["open_set"] = [(100 * at).round(3).tolist(), (100 * named).round(2).tolist()]
        return curves

    def per_class(self) -> Iterator[dict[str, Any]]:
        rows_of = self.predictions.groupby("label").indices
        for label in self.study.classes:
            if (rows := rows_of.get(label)) is not None:
                yield self.keys | self.swept | {"label": label} | self._rate(rows)

    def _rate(self, rows: Array | slice = EVERY_ROW) -> dict[str, Any]:
        correct = self.correct[rows]
        n, hits = len(correct), int(correct.sum())
        low, high = self.probes.take(rows).rate(correct).interval()
        interval = {"ci_low": 100 * low, "ci_high": 100 * high}
        return {"n": n, "correct": hits, "rank1": 100 * hits / n} | interval

    def confusion(self) -> Array:
        """Three rows: true classes, predicted classes, and how often each pair occurs."""
        classes = pd.Index(self.study.classes)
        at = [classes.get_indexer(self.predictions[side]) for side in ("label", "predicted")]
        return np.vstack(np.unique(at, axis=1, return_counts=True))


def outcomes(study: Study) -> list[Outcome]:
    """One for each method and split, with no trial added yet."""
    found: list[Outcome] = []
    taken = set()
    described = {split: _described(study, split) for split in study.design.counts}
    for variant in study.config.variants:
        for split in study.design.counts:
            words = [variant.name, split, *(f"{k}-{v}" for k, v in variant.swept.items())]
            plain = (re.sub(r"[^A-Za-z0-9]+", "-", word).strip("-") for word in words)
            file = "_".join(word[:LONGEST_WORD] for word in plain)
            while file.lower() in taken:  # users' text never reaches a path, so names can collide
                file += f"_{len(found)}"
            taken.add(file.lower())
            found.append(Outcome(study, variant, split, file, described[split]))
    return found


def _described(study: Study, split: str) -> pd.DataFrame:
    """The probes of every draw of a split, but for the impostors."""
    attributes, parts = shared_attributes(study.config.protocol, study.design), []
    for trial in study.trials:
        if trial.split == split:
            probes = describe(trial, study.design.table, attributes)
            parts.append(probes[~probes["label"].isin(trial.strangers)])
    return pd.concat(parts, ignore_index=True)


def hits(every: Sequence[Outcome]) -> pd.DataFrame:
    """A row for each probe of each draw, and a column for each method. Probes go by number."""
    splits = []
    for split in dict.fromkeys(outcome.split for outcome in every):
        own = [outcome for outcome in every if outcome.split == split]
        columns = {name: values for outcome in own for name, values in outcome.hits().items()}
        splits.append(pd.concat([own[0].described, pd.DataFrame(columns)], axis=1))
    table = pd.concat(splits, ignore_index=True)
    return table.assign(probe=pd.factorize(table["probe"])[0])


def paired(every: Sequence[Outcome]) -> Iterator[dict[str, Any]]:
    """The paired test between methods on the same split, at the same swept values."""
    for a, b in combinations(every, 2):
        common = a.variant.swept.keys() & b.variant.swept.keys()
        alike = all(a.swept[key] == b.swept[key] for key in common)
        if a.split != b.split or a.variant.name == b.variant.name or not alike:
            continue
        names = {"split": a.split, "method_a": a.variant.name, "method_b": b.variant.name}
        for part, rows in (("all", EVERY_ROW), ("held out", a.held_out)):
            if rows is not None and len(a.correct[rows]):
                test = _test(a.probes.take(rows), a.correct[rows], b.correct[rows])
                yield names | a.swept | b.variant.swept | {"probes": part} | test


def _test(probes: Probes, a: Array, b: Array) -> dict[str, Any]:
    lead, by_probe = probes.lead(a, b), np.bincount(probes.probe, a - b)
    low, high = lead.interval()
    points = {"difference": lead.value, "ci_low": low, "ci_high": high}
    counts = {"a_better": int((by_probe > 0).sum()), "b_better": int((by_probe < 0).sum())}
    return counts | {"p": f"{lead.p:.3g}"} | {k: round(100 * v, 2) for k, v in points.items()}


def _by_class(labels: pd.Series, predicted: pd.Series, correct: pd.Series) -> dict[str, float]:
    """The means over the probes' classes of recall and of F1, and how uneven those classes are."""
    sizes, hits = labels.value_counts(), correct.groupby(labels).sum()
    named = predicted.value_counts().reindex(sizes.index, fill_value=0)
    return {
        "balanced": 100 * (hits / sizes).mean(),
        "macro_f1": 100 * (2 * hits / (sizes + named)).mean(),
        "imbalance": sizes.max() / sizes.min(),
    }


def _tally(choices: pd.Series) -> str:
    """The choice; or the commonest ones, each with its share of the probes."""
    counts = Counter(choices).most_common()
    if len(counts) == 1:
        return counts[0][0]
    shares = [f"{choice or 'the default'} ({n / len(choices):.0%})" for choice, n in counts]
    return "; ".join(shares[:LISTED_CHOICES] + ["others"] * (len(shares) > LISTED_CHOICES))
