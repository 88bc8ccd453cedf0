"""The `Model` that users hold, which wraps a fitted method and tracks the files that hold it."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from graslab.arrays import Array
from graslab.core.open_set import accepted
from graslab.errors import UserError, error_context, listing, notice, some, suggest
from graslab.formats.text import is_a_whole_number
from graslab.inputs.input_schema import InputSchema
from graslab.inputs.reader_options import Columns
from graslab.inputs.samples import Sample, plural
from graslab.methods import explaining, growing, model_files, saving, timelines
from graslab.methods.encoded import Embed
from graslab.methods.encoder import Encoder
from graslab.methods.fitted import FittedMethod
from graslab.methods.recipe import Recipe

MIN_KNOWN_ACCEPTED = 50  # percent of known samples, which a threshold must accept
SUGGESTED_RATES = (1, 5, 10, 20, 30, 40, 50, 70, 90)  # of false accepts, in percent


class Model:
    """A method that is fitted to a gallery. `graslab.fit` and `graslab.load` return one.

    Adding or removing samples fits the method afresh. If that fails, the model is unchanged.
    """

    def __init__(
        self, fitted: FittedMethod, files: dict[Path, model_files.State] | None = None
    ) -> None:
        self.fitted = fitted
        # The files that the model was loaded from or saved to, each with its state at that time.
        self._files = files or {}

    def __repr__(self) -> str:
        return f"<Model: {self.contents}>"

    @property
    def method(self) -> str:
        """The name of the model's method."""
        return self.fitted.name

    @property
    def classes(self) -> list[str]:
        """The gallery's labels, sorted. Scores for classes come in this order."""
        return self.fitted.classes

    @property
    def names(self) -> list[str]:
        """The names of the gallery's samples."""
        return [sample.name for sample in self.samples]

    @property
    def samples(self) -> tuple[Sample, ...]:
        """The gallery's samples, as the model stores them."""
        return self.fitted.gallery.samples

    @property
    def seed(self) -> int:
        """The seed of the method's own random draws."""
        return self.fitted.seed

    @property
    def schema(self) -> InputSchema:
        """The input schema: the kind and shape of gallery samples, which queries must match."""
        return self.fitted.gallery.schema

    @property
    def recipe(self) -> Recipe:
        """The method's steps, with the parameters that they took from the gallery."""
        return self.fitted.encoder.recipe

    @property
    def contents(self) -> str:
        """A phrase that names the method and the size of the gallery."""
        gallery = f"{len(self.names)} {plural(self.schema.kind)} in {len(self.classes)} classes"
        return f"{self.method or 'a method'} on {gallery}"

    def predict(self, samples: Iterable[Any], false_accepts: float | None = None) -> list[Any]:
        """Name the nearest class of each sample.

        Args:
            samples: Paths, or arrays that are shaped like the gallery's. A folder or a manifest
                stands for all the samples in it.
            false_accepts: The percentage of impostors that may be accepted. If it is given, a
                sample that is taken for an impostor gets None.

        Returns:
            A label for each sample. It is text, or a whole number if `fit` was given those.

        Examples:
            >>> import graslab
            >>> sets = np.eye(3).reshape(3, 1, 3)  # three sets, each of one image of three pixels
            >>> model = graslab.fit(sets, ["x", "y", "z"], "chordal", kind="set", jobs=1)
            >>> model.predict([np.array([[0, 4, 3]])])
            ['y']
        """
        rows = self.distances(samples)
        limit = np.inf if false_accepts is None else self.threshold(false_accepts)
        labels = self._labels()
        return [labels[row.argmin()] if accepted(row.min(), limit) else None for row in rows]

    def predict_proba(self, samples: Iterable[Any]) -> Array:
        """Estimate each class's probability, by a softmax that is calibrated within the gallery.

        The estimates are only as confident as the gallery can justify. With one sample per class,
        all classes get about the same probability.

        Args:
            samples: As for `predict`.

        Returns:
            The probabilities, (samples, classes), with the columns in the order of `classes`.

        Examples:
            >>> import graslab
            >>> lines = np.array([[[9, 1]], [[9, 2]], [[1, 9]], [[2, 9]]])
            >>> model = graslab.fit(lines, ["x", "x", "y", "y"], "chordal", kind="set", jobs=1)
            >>> (model.predict_proba([np.array([[0, 1]])]) > 0.5).tolist()
            [[False, True]]
        """
        return self.fitted.calibration.probabilities(self.distances(samples))

    def distances(self, samples: Iterable[Any]) -> Array:
        """Measure the distance from each sample to each class.

        Args:
            samples: Paths, or arrays that are shaped like the gallery's. A folder or a manifest
                stands for all the samples in it.

        Returns:
            The distances, (samples, classes), with the columns in the order of `classes`.

        Examples:
            >>> import graslab
            >>> sets = np.eye(3).reshape(3, 1, 3)  # three sets, each of one image of three pixels
            >>> model = graslab.fit(sets, ["x", "y", "z"], "chordal", kind="set", jobs=1)
            >>> model.distances([np.array([[0, 4, 3]])]).round(3).tolist()
            [[1.0, 0.6, 0.8]]
        """
        return self.fitted.score(self.queries(samples)).by_class(self.fitted.labels)[0]

    def explain(self, sample: Any) -> explaining.Explanation:
        """Say why one sample gets its class.

        Args:
            sample: A path, or an array that is shaped like one of the gallery's.

        Returns:
            Its `label` and that class's `probability`; the `matches`, which are the nearest gallery
            samples of the first two classes; and the `relevance` of its parts, or None.

        Examples:
            >>> import graslab
            >>> lines = np.array([[[9, 1, 0]], [[9, 2, 0]], [[1, 9, 0]], [[2, 9, 0]]])
            >>> model = graslab.fit(lines, ["x", "x", "y", "y"], "chordal", kind="set", jobs=1)
            >>> found = model.explain(np.array([[0, 0, 1], [1, 8, 0]]))
            >>> found.label, found.matches[0].name, found.relevance.tolist()
            ('y', 'X:3', [0.0, 1.0])
        """
        found = explaining.explain(self.fitted, self.one_query(sample))
        labels = dict(zip(self.classes, self._labels(), strict=True))
        matches = [match._replace(label=labels[match.label]) for match in found.matches]
        return dataclasses.replace(found, label=labels[found.label], matches=matches)

    def timeline(self, recording: Any, window: int | None = None) -> list[timelines.Segment]:
        """Cut a long clip or series into segments, each with one label.

        Args:
            recording: A path, an array or a DataFrame.
            window: The number of frames that are classified at a time. By default, it is the
                length of a typical gallery sample.

        Returns:
            Named tuples in order of time, with `start`, `end`, `unit`, `label` and `distance`.
            If the model was fitted with a `background`, a label may be "no event".

        Examples:
            >>> import graslab
            >>> slow, quick = np.sin(np.outer([0.3, 1.5], np.arange(200)))
            >>> model = graslab.fit([slow[:40], quick[:40]], ["slow", "quick"], jobs=1)
            >>> [segment.label for segment in model.timeline(np.r_[slow, quick])]
            ['slow', 'quick']
        """
        labels = dict(zip(self.classes, self._labels(), strict=True))
        segments = []
        for sample in self.queries([recording]):
            for segment in timelines.segments(self.fitted, sample, window):
                segments.append(segment._replace(label=labels.get(segment.label, segment.label)))
        return segments

    def save(self, path: "str | PathLike[str]", replace: bool = False) -> None:
        """Write the model to one file, which holds the samples or data derived from them.

        Args:
            path: The file to write. `graslab.load` opens it.
            replace: Whether to overwrite a model even if something of it would be lost.

        Raises:
            graslab.errors.UserError: If the file holds classes or samples that this model lacks, or
                has changed since this model was loaded from it.

        Examples:
            >>> import graslab
            >>> sets = np.eye(3).reshape(3, 1, 3)  # three sets, each of one image of three pixels
            >>> model = graslab.fit(sets, ["x", "y", "z"], "chordal", kind="set", jobs=1)
            >>> model.save("axes.model")
        """
        sizes = Counter(sample.label for sample in self.samples)
        with model_files.writing(Path(path), sizes, self._files, replace) as file:
            saving.write(file, self.fitted)

    def threshold(self, false_accepts: float) -> float:
        """Return the distance below which a query is accepted, in open-set identification.

        Args:
            false_accepts: The percentage of impostors that may be accepted, on average.

        Returns:
            The threshold, which the gallery sets by treating each of its classes as an impostor.

        Raises:
            graslab.errors.UserError: If the gallery has too few classes to promise that rate,
                or if it would then refuse most known samples.

        Examples:
            >>> import graslab
            >>> sets = np.eye(3).reshape(3, 1, 3)  # three sets, each of one image of three pixels
            >>> model = graslab.fit(sets, ["x", "y", "z"], "chordal", kind="set", jobs=1)
            >>> round(model.threshold(50), 3)
            1.0
        """
        if not 0 < false_accepts < 100:
            raise UserError("false accepts are a percentage above 0 and below 100, such as 5.")
        impostors = self.fitted.open_set
        if impostors is None:
            raise UserError(
                f"{self.method or 'this method'} cannot reject impostors, either because its "
                "scores are not comparable across queries, or because the model has only one "
                "class. Choose another method."
            )
        threshold = impostors.threshold(false_accepts)
        if threshold is None:
            raise UserError(
                f"the gallery is too small to promise {false_accepts:g}% false accepts. Its "
                f"{impostors.classes} classes can promise {impostors.least_rate:g}% at best. Ask "
                "for that, or enrol more classes."
            )
        known = self.known_accepted(false_accepts)
        least = impostors.least_rate
        if known is not None and round(known) < MIN_KNOWN_ACCEPTED:
            rates = [least, *(rate for rate in SUGGESTED_RATES if rate > least)]
            offers = (f"{r:g}% of impostors, {self.known_accepted(r):.0f}% of known" for r in rates)
            raise listing(
                f"At {false_accepts:g}% false accepts, about {100 - known:.0f}% of known samples "
                "would be refused too. Allow more, or enrol more classes. These are the shares "
                "that this gallery's thresholds would accept:",
                offers,
            )
        return threshold

    def known_accepted(self, false_accepts: float) -> float | None:
        """Estimate the percentage of genuine queries that are accepted at a false-accept rate.

        Return None if there is no such threshold, or the gallery has too few samples to tell.
        """
        known = self.fitted.known_distances
        open_set = self.fitted.open_set
        threshold = open_set.threshold(false_accepts) if open_set else None
        if threshold is None or not len(known):
            return None
        return 100 * float(accepted(known, threshold).mean())

    def enrol(self, samples: Sequence[Sample], embed: Embed = Encoder.embed) -> None:
        """Add validated, labelled samples and refit. Samples that the model holds are skipped."""
        grown = growing.with_samples(self.fitted, samples, embed)
        skipped = len(self.names) + len(samples) - len(grown.gallery.samples)
        if skipped:
            notice(
                f"Skipped {skipped} of these {len(samples)} samples, as the model holds them "
                "already."
            )
        new_classes = sorted(set(grown.classes) - set(self.classes))
        notice(f"New classes: {some(new_classes)}." if new_classes else "No new class was added.")
        self.fitted = grown

    def remove(self, *classes: object) -> None:
        """Forget every sample of these classes, and fit again. `save` then stores the change.

        Args:
            *classes: The labels to forget. At least two classes must remain.

        Examples:
            >>> import graslab
            >>> sets = np.eye(3).reshape(3, 1, 3)  # three sets, each of one image of three pixels
            >>> model = graslab.fit(sets, ["x", "y", "z"], "chordal", kind="set", jobs=1)
            >>> model.remove("z")
            >>> model.classes
            ['x', 'y']
        """
        unwanted = set(map(str, classes))
        for label in unwanted - set(self.classes):
            raise UserError(
                f"the model has no class '{label}'. {suggest(label, self.classes[:200])}"
            )
        if len(self.classes) - len(unwanted) < 2:
            raise UserError(
                "a model needs two classes or more. To forget them all, delete its file."
            )
        self.fitted = growing.without_classes(self.fitted, unwanted)

    def queries(self, given: Any) -> tuple[Sample, ...]:
        """Turn paths, arrays or DataFrames into samples, validated against the input schema."""
        # This import loads pandas, which workers do not need.
        from graslab.inputs.queries import queries

        return queries(given, self.schema)

    def one_query(self, given: Any, columns: Columns | None = None) -> Sample:
        """Turn a path, an array or a DataFrame into one validated sample."""
        from graslab.inputs.queries import queries

        samples = queries([given], self.schema, columns)
        if len(samples) != 1:
            raise UserError(f"only one sample can be explained, but this holds {len(samples)}.")
        return samples[0]

    def _labels(self) -> list[Any]:
        """Return the class labels, as integers if `fit` was given integers, or else as text."""
        are_whole = self.schema.whole_labels and all(map(is_a_whole_number, self.classes))
        return list(map(int, self.classes)) if are_whole else self.classes


def load(path: "str | PathLike[str]") -> Model:
    """Open a model that `graslab fit` or `Model.save` wrote. It needs no gallery and no cache.

    Args:
        path: The model's file.

    Returns:
        The model, which gives the same answers as the one that was saved.

    Raises:
        graslab.errors.UserError: If the file is damaged, too large or from a later release.

    Examples:
        >>> import graslab
        >>> sets = np.eye(3).reshape(3, 1, 3)  # three sets, each of one image of three pixels
        >>> graslab.fit(sets, ["x", "y", "z"], "chordal", kind="set", jobs=1).save("axes.model")
        >>> graslab.load("axes.model").classes
        ['x', 'y', 'z']
    """
    file = Path(path)
    state = model_files.State.of(file)
    with error_context(file), file.open("rb") as stream:
        return Model(saving.read(stream), {file.resolve(): state})
