"""Turning the scores of trials into the rows and curves of the result files."""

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
from graslab.evaluation import confidence, ranks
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
    """The results of one method on one split, over all its repeats: a row of summary.csv."""

    study: Study
    variant: Variant
    split: str
    file: str  # the stem of its files
    described: pd.DataFrame  # a row for each prediction: its probe and that probe's attributes
    representations: set[str] = field(default_factory=set)  # those selected in any trial
    _predictions: list[pd.DataFrame] = field(default_factory=list)
    _strangers: list[pd.DataFrame] = field(default_factory=list)
    _survivors: list[pd.DataFrame] = field(default_factory=list)
    _pairs: list[tuple[Array, Array]] = field(default_factory=list)  # match and non-match scores
    _margins: list[Array] = field(default_factory=list)  # of the nearest class over the second
    _verification: dict[str, float] = field(default_factory=dict)
    _curves: dict[str, Any] = field(default_factory=dict)

    @property
    def keys(self) -> dict[str, str]:
        """The method and split columns, which identify this outcome's rows in a table."""
        return {"method": self.variant.name, "split": self.split}

    @property
    def swept(self) -> dict[str, str]:
        """The value of each parameter of the sweep, or empty text if the method has none."""
        return {key: self.variant.swept.get(key, "") for key in self.study.config.sweep}

    def add(
        self,
        trial: Trial,
        scores: Scores,
        thresholds: Array | None = None,
        descriptions: Array | None = None,
    ) -> None:
        """Record the predictions and the match and non-match scores of one trial.

        Args:
            thresholds: The rejection threshold of each probe, where there are impostors and the
                method can reject them.
            descriptions: For each probe, the selected hyperparameters in words.
        """
        classifier = self.variant.recipe.classify
        probe_labels, gallery_labels = trial.class_numbers()
        ranking = ranks.rank(scores, probe_labels, gallery_labels)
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
        if isinstance(classifier, Predictions):  # a file of predictions gives only the class
            columns |= {"match": "", "distance": np.nan}
        if descriptions is not None and any(descriptions):
            columns["chosen"] = descriptions.tolist()
        if thresholds is not None:
            columns["known"] = np.where(accepted(ranking.distance, thresholds), "yes", "no")
        table = pd.DataFrame(self.keys | self.swept | columns)
        is_stranger = table["label"].isin(trial.strangers).to_numpy()
        self._predictions.append(table[~is_stranger])
        self._strangers.append(table[is_stranger].drop(columns=["correct", "rank"]))
        survivors = {}
        if isinstance(classifier, Shortlists):
            for stage, size in enumerate(classifier.shortlists(len(trial.gallery)), 1):
                survivors[f"survives{stage}"] = ranking.place[~is_stranger] <= size
        self._survivors.append(pd.DataFrame(survivors))
        if classifier.comparable and gallery_labels.any():
            by_class, _ = scores.by_class(gallery_labels)
            self._margins.append(confidence.margins(by_class[~is_stranger]))
        if classifier.comparable:
            # The ROC counts comparisons of enrolled people. Impostors count in open-set rates.
            enrolled = np.flatnonzero(~is_stranger) if is_stranger.any() else slice(None)
            known = scores.take(enrolled)
            # If one method scores whole classes, all must be counted so, or none could be compared.
            classifiers = (variant.recipe.classify for variant in self.study.config.variants)
            if any(other.scores_classes and other.comparable for other in classifiers):
                known = Scores(*known.by_class(gallery_labels))
            match, non_match = ranks.match_and_non_match(
                known, probe_labels[enrolled], gallery_labels
            )
            if len(match) and len(non_match):
                self._pairs.append((match, non_match))

    def close(self) -> None:
        """Compute the verification rates and curves after the last trial, and free the scores."""
        draws = self._pairs
        self._pairs = []
        if not draws:
            return
        gaps, false_accepts = np.array([ranks.separation(*pair) for pair in draws]).T
        if len(draws) == 1:
            match, non_match = draws[0]
        else:
            match, non_match = map(np.concatenate, zip(*draws, strict=True))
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
        """Return this outcome's columns of hits.csv, which mark the probes that it got right.

        A classifier that shortlists in stages, and has no swept values, gets a second column. That
        marks the probes whose true match made the first shortlist.
        """
        name = variant_name(self.variant.name, self.variant.swept)
        columns = {HIT + name: self.correct}
        survivors = pd.concat(self._survivors)
        if "survives1" in survivors and not self.variant.swept:
            columns[SURVIVES + name] = survivors["survives1"].to_numpy(int)
        return columns

    @cached_property
    def strangers(self) -> pd.DataFrame:
        """The table of predictions for the impostor probes."""
        return pd.concat(self._strangers, ignore_index=True)

    @cached_property
    def held_out(self) -> Array | None:
        """A mask of the probes outside the development classes, or None without such classes.

        The development classes are those that may be used to choose settings.
        """
        step = self.study.config.protocol.development
        if not step:
            return None
        return ~self.predictions["label"].isin(self.study.classes[::step]).to_numpy()

    def summary(self) -> dict[str, Any]:
        """Build this outcome's row of summary.csv. Rates are percentages."""
        table = self.predictions
        row: dict[str, Any] = self.keys | self._rate() | self.swept
        by_draw = table.groupby("repeat")["correct"].mean()
        if len(by_draw) > 1:
            row |= {"draws": len(by_draw), "deviation": 100 * by_draw.std()}
        row |= _macro_averages(table["label"], table["predicted"], table["correct"])
        row["chance"] = 100 * table["label"].value_counts(normalize=True).max()
        row |= self._detection_rates()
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
            row["chosen"] = _summarise_choices(table["chosen"].fillna(""))
        return row | self._verification

    def curves(self) -> dict[str, Any]:
        """Build this outcome's entry in curves.json: its CMC and any other curves that it has."""
        at = np.unique(np.geomspace(1, len(self.study.classes), CURVE_POINTS).round()).astype(int)
        if isinstance(self.variant.recipe.classify, Predictions):
            at = at[:1]
        rates = (100 * ranks.cmc(self.predictions["rank"].to_numpy(), at)).round(2)
        curves = {"cmc": [at.tolist(), rates.tolist()]} | self._curves
        if len(self.strangers) and self.variant.recipe.classify.comparable:
            table = self.predictions
            at = np.geomspace(1 / len(self.strangers), 1, CURVE_POINTS)
            distances = table["distance"].to_numpy()
            is_right = table["correct"].to_numpy() == 1
            named = open_set_curve(distances, is_right, self.strangers["distance"].to_numpy(), at)
            curves["open_set"] = [(100 * at).round(3).tolist(), (100 * named).round(2).tolist()]
        if self.margins is not None:
            curves["coverage"] = _in_percent(confidence.coverage(self.margins, self.correct))
        if self.two_classes:
            curves["detection"] = _in_percent(self.two_classes.roc)
            curves["precision_recall"] = _in_percent(self.two_classes.precision_recall)
        return curves

    @cached_property
    def margins(self) -> Array | None:
        """How much nearer each probe is to its nearest class than to the second, as a confidence.

        It is None unless every prediction has such a margin that is comparable across probes.
        """
        margins = np.concatenate([np.empty(0), *self._margins])
        return margins if len(margins) == len(self.correct) else None

    @cached_property
    def is_positive(self) -> Array | None:
        """A mask of the positive probes, or None unless there are two classes, each with probes."""
        mask = (self.predictions["label"] == self.study.positive).to_numpy()
        return mask if self.study.positive and 0 < mask.sum() < len(mask) else None

    @cached_property
    def two_classes(self) -> confidence.TwoClasses | None:
        if self.margins is None or self.is_positive is None:
            return None
        says_positive = self.predictions["predicted"] == self.study.positive
        scores = np.where(says_positive, self.margins, -self.margins)
        return confidence.two_classes(scores, self.is_positive)

    def _detection_rates(self) -> dict[str, float]:
        """Compute the sensitivity, the specificity and the AUC, if there are two classes."""
        if self.is_positive is None:
            return {}
        rates = {
            "sensitivity": 100 * self.correct[self.is_positive].mean(),
            "specificity": 100 * self.correct[~self.is_positive].mean(),
        }
        return rates | ({"auc": 100 * self.two_classes.auc} if self.two_classes else {})

    def per_class(self) -> Iterator[dict[str, Any]]:
        """Yield a row of classes.csv for each class that has probes."""
        rows_of = self.predictions.groupby("label").indices
        named = self.predictions["predicted"].value_counts()
        for label in self.study.classes:
            rows = rows_of.get(label)
            if rows is not None:
                rate = self._rate(rows)
                precision = 100 * rate["correct"] / named[label] if label in named else np.nan
                shares = {"precision": precision, "recall": rate["rank1"]}
                yield self.keys | self.swept | {"label": label} | rate | shares

    def _rate(self, rows: Array | slice = EVERY_ROW) -> dict[str, Any]:
        """Compute the counts, the rank-one rate and its interval for some of the predictions."""
        correct = self.correct[rows]
        n = len(correct)
        hits = int(correct.sum())
        low, high = self.probes.take(rows).rate(correct).interval()
        interval = {"ci_low": 100 * low, "ci_high": 100 * high}
        return {"n": n, "correct": hits, "rank1": 100 * hits / n} | interval

    def confusion(self) -> Array:
        """Count the confusion matrix in sparse form.

        The three rows are true classes, predicted classes, and how often each pair occurs.
        """
        classes = pd.Index(self.study.classes)
        at = [classes.get_indexer(self.predictions[side]) for side in ("label", "predicted")]
        return np.vstack(np.unique(at, axis=1, return_counts=True))


def outcomes(study: Study) -> list[Outcome]:
    """Create an empty Outcome for each method and split, each with a distinct file stem."""
    found: list[Outcome] = []
    taken = set()
    described = {split: _describe_probes(study, split) for split in study.design.counts}
    for variant in study.config.variants:
        for split in study.design.counts:
            words = [variant.name, split, *(f"{k}-{v}" for k, v in variant.swept.items())]
            plain = (re.sub(r"[^A-Za-z0-9]+", "-", word).strip("-") for word in words)
            file = "_".join(word[:LONGEST_WORD] for word in plain)
            while file.lower() in taken:  # names can collide once they are made safe for a path
                file += f"_{len(found)}"
            taken.add(file.lower())
            found.append(Outcome(study, variant, split, file, described[split]))
    return found


def _describe_probes(study: Study, split: str) -> pd.DataFrame:
    """Tabulate the probes of every draw of a split, other than impostors, with their attributes."""
    attributes = shared_attributes(study.config.protocol, study.design)
    parts = []
    for trial in study.trials:
        if trial.split == split:
            probes = describe(trial, study.design.table, attributes)
            parts.append(probes[~probes["label"].isin(trial.strangers)])
    return pd.concat(parts, ignore_index=True)


def hits(every: Sequence[Outcome]) -> pd.DataFrame:
    """Build hits.csv, which marks the probes that each method got right.

    It has a row for each probe of each draw, and a column for each method. Numbers replace the
    probes' names.
    """
    splits = []
    for split in dict.fromkeys(outcome.split for outcome in every):
        own = [outcome for outcome in every if outcome.split == split]
        columns: dict[str, Array] = {}
        for outcome in own:
            columns.update(outcome.hits())
        splits.append(pd.concat([own[0].described, pd.DataFrame(columns)], axis=1))
    table = pd.concat(splits, ignore_index=True)
    return table.assign(probe=pd.factorize(table["probe"])[0])


def paired(every: Sequence[Outcome]) -> Iterator[dict[str, Any]]:
    """Yield the rows of paired.csv: a paired test of each two methods on the same split.

    Methods are compared only at the same values of the swept parameters that they share.
    """
    for a, b in combinations(every, 2):
        common = a.variant.swept.keys() & b.variant.swept.keys()
        alike = all(a.swept[key] == b.swept[key] for key in common)
        if a.split != b.split or a.variant.name == b.variant.name or not alike:
            continue
        names = {"split": a.split, "method_a": a.variant.name, "method_b": b.variant.name}
        for part, rows in (("all", EVERY_ROW), ("held out", a.held_out)):
            if rows is not None and len(a.correct[rows]):
                test = _paired_test(a.probes.take(rows), a.correct[rows], b.correct[rows])
                yield names | a.swept | b.variant.swept | {"probes": part} | test


def _paired_test(probes: Probes, a: Array, b: Array) -> dict[str, Any]:
    """Compare two methods' correct predictions, and return the counts, p-value and difference."""
    lead = probes.lead(a, b)
    by_probe = np.bincount(probes.probe, a - b)
    low, high = lead.interval()
    points = {"difference": lead.value, "ci_low": low, "ci_high": high}
    counts = {"a_better": int((by_probe > 0).sum()), "b_better": int((by_probe < 0).sum())}
    return counts | {"p": f"{lead.p:.3g}"} | {k: round(100 * v, 2) for k, v in points.items()}


def _in_percent(curve: Sequence[Array]) -> list[list[float]]:
    return [(100 * values).round(2).tolist() for values in curve]


def _macro_averages(
    labels: pd.Series, predicted: pd.Series, correct: pd.Series
) -> dict[str, float]:
    """Compute balanced accuracy, macro F1, and the ratio of the largest class to the smallest.

    Only classes that have probes count.
    """
    sizes = labels.value_counts()
    hits = correct.groupby(labels).sum()
    named = predicted.value_counts().reindex(sizes.index, fill_value=0)
    return {
        "balanced": 100 * (hits / sizes).mean(),
        "macro_f1": 100 * (2 * hits / (sizes + named)).mean(),
        "imbalance": sizes.max() / sizes.min(),
    }


def _summarise_choices(choices: pd.Series) -> str:
    """Describe the selected hyperparameters, given those that were used for each probe.

    If they differ between probes, the commonest are listed with their shares of the probes.
    """
    counts = Counter(choices).most_common()
    if len(counts) == 1:
        return counts[0][0]
    shares = [f"{choice or 'the default'} ({n / len(choices):.0%})" for choice, n in counts]
    listed = shares[:LISTED_CHOICES]
    if len(shares) > LISTED_CHOICES:
        listed.append("others")
    return "; ".join(listed)
