"""A recipe fitted to a gallery."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np

from graslab.arrays import Array, spread_over
from graslab.errors import UserError, blaming, listing, notice, some, suggest
from graslab.formats.text import is_a_whole_number
from graslab.geometry.tiling import slices
from graslab.inputs.form import Form
from graslab.inputs.gallery import Gallery
from graslab.inputs.samples import Sample, plural
from graslab.methods import keeping, landmarks, model_files, neighbours, saving, timelines
from graslab.methods.matching import Matcher
from graslab.methods.open_set import accepted
from graslab.methods.pipeline import Pipeline, Store
from graslab.methods.recipe import Recipe
from graslab.steps import Classifier, Points, Scores

LEAST_KNOWN = 50  # percent of known samples, which a threshold must accept
OFFERED = (1, 5, 10, 20, 30, 40, 50, 70, 90)  # rates of false accepts
Prepare = Callable[["Model"], None]  # may compute a model's points and kernel, for it to find


def _unprepared(model: "Model") -> None:
    pass


def fit(
    recipe: Recipe, gallery: Gallery, seed: int = 0, store: Store | None = None, name: str = ""
) -> "Model":
    """The one way to a model. Its steps adapt now, and the rest is computed when first needed."""
    recipe.check(gallery, name or "this method")
    surveyed: Sequence[Sample] = gallery.samples
    if landmarks.is_large(recipe, surveyed):
        surveyed = [surveyed[k] for k in spread_over(len(surveyed), landmarks.LARGE_GALLERY)]
    pipeline = Pipeline(recipe, gallery.training, store).adapted(surveyed)
    return Model(pipeline, gallery.samples, gallery.form, seed, name)


@dataclass(eq=False, repr=False)
class Model:
    """A method that is fitted to a gallery. `graslab.fit` and `graslab.load` return one.

    Attributes:
        pipeline: Turns samples into points.
        samples: The gallery's.
        form: The kind and the shape of the gallery's samples, which queries must fit.
        seed: For the method's own random draws.
        method: The name of the method.
        windows: If its samples are events in recordings, the model that its timelines use.
        files: Those that it was loaded from or saved to, as they were then.
    """

    pipeline: Pipeline
    samples: tuple[Sample, ...]
    form: Form
    seed: int = 0
    method: str = ""
    windows: "Model | None" = None
    files: dict[Path, model_files.State] = field(default_factory=dict)

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.recipe.classify, self.points())

    @cached_property
    def classes(self) -> list[str]:
        """The gallery's labels, sorted. Scores for classes come in this order."""
        return sorted({sample.label for sample in self.samples})

    @cached_property
    def names(self) -> list[str]:
        """The names of the gallery's samples."""
        return [sample.name for sample in self.samples]

    @cached_property
    def held(self) -> tuple[Sample, ...]:
        """Its samples as it saves them: each with its values in memory, or else with its point."""
        return keeping.held(self.recipe, self.samples, self.gallery)

    def points(self) -> Points:
        """The gallery's. Each call gives new ones, which keep what is computed for them."""
        return self.pipeline.gallery(self.samples, self.seed)

    def audited(
        self, samples: Sequence[Sample], prepare: Prepare = _unprepared
    ) -> tuple[tuple[Sample, ...], str]:
        """These labelled samples with any neighbours kept apart, and the evidence for those."""
        if not neighbours.are_unknown(samples):
            return tuple(samples), ""
        has_a_kernel = set(self.recipe.embed.geometries) <= set(Classifier.fits)
        points_of = partial(self._points_of, prepare) if has_a_kernel else None
        return neighbours.audited(samples, points_of)

    @property
    def is_large(self) -> bool:
        return landmarks.is_large(self.recipe, self.samples)

    @property
    def awaits_landmarks(self) -> bool:
        """Whether it will be `projected`, and so will never need its exact kernel."""
        is_exact = not self.pipeline.choice.landmarks
        return is_exact and landmarks.count_for(self.recipe, self.samples) > 0

    def narrowed(self, pilot: Sequence[Sample], prepare: Prepare = _unprepared) -> "Model":
        """A large one that computes only what this part of its gallery chooses."""
        prepare(part := replace(self, samples=tuple(pilot)))
        choice = part.matcher.cheapest_choice()
        pipeline = self.pipeline.narrowed(choice.descriptions)
        pipeline.choice = choice
        return replace(self, pipeline=pipeline)

    def projected(self) -> "Model":
        """A narrowed one, with its kernel approximated from landmarks."""
        return replace(self, pipeline=landmarks.projected(self.pipeline, self.samples, self.seed))

    def finished(self, prepare: Prepare = _unprepared) -> "Model":
        """With its classifier fitted, and with all that it must save taken from the files."""
        samples, evidence = self.audited(self.samples, prepare) if self.form.is_own else ((), "")
        if evidence:
            notice(f"The gallery's own choices keep neighbours apart, as {evidence}.")
        model = replace(self, samples=samples) if evidence else self
        if self.is_large:
            model = model.narrowed(landmarks.pilots(model.samples)[0], prepare)
            return model._finished_from_landmarks(self.samples, prepare)
        prepare(model)
        model.matcher.fitted = model.matcher.fit()
        model.held = keeping.held(self.recipe, self.samples, model.gallery)
        return model

    def _finished_from_landmarks(self, unmarked: Sequence[Sample], prepare: Prepare) -> "Model":
        """If it cannot keep its samples, it keeps their exact points, so that it can grow."""
        model = self
        if not (held := keeping.small_copies(self.recipe, unmarked, self.pipeline.points, True)):
            prepare(self)
            held = keeping.as_points(unmarked, self.gallery)
            model = replace(self, samples=keeping.as_points(self.samples, self.gallery))
            model.pipeline.store = None
        prepare(approximate := model.projected())
        if isinstance(pipeline := approximate.pipeline, landmarks.Projected):
            model.matcher = pipeline.in_exact_terms(approximate.matcher, model.samples)
            notice(f"This gallery is large, so it chose on a part of itself: {pipeline.choice}.")
        else:
            model.matcher.fitted = model.matcher.fit()
        model.held = held
        return model

    def _points_of(self, prepare: Prepare, samples: Sequence[Sample]) -> Points:
        """From the gallery's own, where that spares computing a kernel twice."""
        places = {id(sample): place for place, sample in enumerate(self.samples)}
        if not self.is_large and all(id(sample) in places for sample in samples):
            prepare(self)
            if not self.gallery.pool.has_features:
                return self.gallery.take([places[id(sample)] for sample in samples])
        prepare(part := replace(self, samples=tuple(samples)))
        return part.gallery

    def __repr__(self) -> str:
        return f"<Model: {self.contents}>"

    @property
    def contents(self) -> str:
        """Its method and the size of its gallery, in words."""
        gallery = f"{len(self.names)} {plural(self.form.kind)} in {len(self.classes)} classes"
        return f"{self.method or 'a method'} on {gallery}"

    @property
    def recipe(self) -> Recipe:
        """Its steps, with the parameters that they took from the gallery."""
        return self.pipeline.recipe

    @property
    def gallery(self) -> Points:
        return self.matcher.gallery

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

        It is no surer than the gallery can show. With one sample a class, all are about equal.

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
        return self.matcher.calibration.probabilities(self.distances(samples))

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
        return self.score(self.queries(samples)).by_class(self.gallery.labels)[0]

    def timeline(self, recording: Any, window: int | None = None) -> list[timelines.Segment]:
        """Cut a long clip or series into segments, each with one label.

        Args:
            recording: A path, an array or a DataFrame.
            window: The frames that are classified at a time. By default, those of a usual sample.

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
        return [
            segment._replace(label=labels.get(segment.label, segment.label))
            for sample in self.queries([recording])
            for segment in self.segments(sample, window)
        ]

    def save(self, path: "str | PathLike[str]", replace: bool = False) -> None:
        """Write the model to one file, which holds the samples or data derived from them.

        Args:
            path: The file to write. `graslab.load` opens it.
            replace: Whether to overwrite a model even if something of it would be lost.

        Raises:
            graslab.errors.UserError: If the file holds classes that this model lacks, or has
                changed since this model was loaded from it.

        Examples:
            >>> import graslab
            >>> sets = np.eye(3).reshape(3, 1, 3)  # three sets, each of one image of three pixels
            >>> model = graslab.fit(sets, ["x", "y", "z"], "chordal", kind="set", jobs=1)
            >>> model.save("axes.model")
        """
        with model_files.writing(Path(path), self.classes, self.files, replace) as file:
            self._write(file)

    def threshold(self, false_accepts: float) -> float:
        """The distance below which a query is accepted, in open-set identification.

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
        if not self.matcher.can_refuse:
            raise UserError(
                f"{self.method or 'this method'} cannot tell strangers, as its scores do not "
                "compare across queries, or it knows just one class. Choose another method."
            )
        impostors = self.matcher.impostors
        if (threshold := impostors.threshold(false_accepts)) is None:
            raise UserError(
                f"the gallery is too small to promise {false_accepts:g}% false accepts. Its "
                f"{impostors.classes} classes can promise {impostors.least_rate:g}% at best. Ask "
                "for that, or enrol more classes."
            )
        known, least = self.known_accepted(false_accepts), impostors.least_rate
        if known is not None and round(known) < LEAST_KNOWN:
            rates = [least, *(rate for rate in OFFERED if rate > least)]
            offers = (f"{r:g}% of impostors, {self.known_accepted(r):.0f}% of known" for r in rates)
            raise listing(
                f"At {false_accepts:g}% false accepts, about {100 - known:.0f}% of known samples "
                "would be refused too. Allow more, or enrol more classes. This gallery can accept:",
                offers,
            )
        return threshold

    def known_accepted(self, false_accepts: float) -> float | None:
        """The percentage of known samples that pass, if the gallery has enough to tell."""
        known = self.matcher.known_distances
        threshold = self.matcher.impostors.threshold(false_accepts)
        if threshold is None or not len(known):
            return None
        return 100 * float(accepted(known, threshold).mean())

    def enrol(
        self, samples: Sequence[Sample], aloud: bool = True, prepare: Prepare = _unprepared
    ) -> None:
        """Add labelled samples that conform, and fit again. Those that it holds are skipped."""
        held, offered = self.held, keeping.in_memory(self.recipe, samples)
        if held[0].point or not offered:  # points must then stand for all
            held = held if held[0].point else keeping.as_points(held, self.pipeline.points(held))
            offered = list(keeping.as_points(samples, self.pipeline.points(samples)))
        labels_of = defaultdict(set)
        for sample in held:
            labels_of[keeping.content_of(sample)].add(sample.label)
        new, clashes = [], []
        for sample in offered:
            if not (labels := labels_of[keeping.content_of(sample)]):
                new.append(sample)
            elif sample.label not in labels:
                clashes.append(f"{sample.name} as '{sample.label}', held as '{min(labels)}'")
        if clashes:
            raise listing("The model holds these under other labels. Remove one of each:", clashes)
        if (skipped := len(samples) - len(new)) and aloud:
            notice(f"Skipped {skipped} of these {len(samples)}, as the model holds them already.")
        new_classes = sorted({sample.label for sample in new} - set(self.classes))
        self._refit((*held, *new), prepare)
        if aloud:
            notice(
                f"New classes: {some(new_classes)}." if new_classes else "There is no new class."
            )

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
        if windows := copy(self.windows):  # as a failure below must leave the model whole
            windows._refit(tuple(s for s in windows.held if s.label not in unwanted))
        self._refit(tuple(sample for sample in self.held if sample.label not in unwanted))
        self.windows = windows

    def segments(
        self, sample: Sample, window: int | None = None, run: timelines.Run = timelines.in_turn
    ) -> list[timelines.Segment]:
        """The timeline of a sample that conforms."""
        model, is_of_windows = self.windows or self, self.windows is not None
        parts = model.pipeline, model.matcher, model.form
        return timelines.segments(sample, *parts, window, run, is_of_windows)

    def queries(self, given: Any) -> tuple[Sample, ...]:
        from graslab.inputs.queries import queries  # which loads pandas, as workers need not

        return queries(given, self.form)

    def score(self, samples: Sequence[Sample], allowed: Array | None = None) -> Scores:
        """Samples that conform, a block at a time. All that are unreadable are listed together.

        Args:
            allowed: (samples, gallery), the pairs that may meet. By default, all may.
        """
        matcher = self.matcher
        pipeline = self.pipeline_for_queries() if allowed is None else self.pipeline
        scores = Scores.blank(len(samples), self.gallery.labels, matcher.classifier.scores_classes)
        for block in slices(len(samples), matcher.cost(len(samples)).block):
            try:
                probes = pipeline.points(samples[block])
                probes.pool.hold()
            except UserError:
                if len(problems := list(pipeline.problems(samples))) > 1:
                    raise listing("These cannot be used:", problems) from None
                raise
            scores.put(block, matcher.score(probes, None if allowed is None else allowed[block]))
        return scores

    def pipeline_for_queries(self) -> Pipeline:
        """It computes only the descriptions that the gallery chose."""
        return self.pipeline.narrowed(self.matcher.choice.descriptions)

    def _write(self, file: IO[bytes]) -> None:
        windows = BytesIO()
        if self.windows:
            self.windows._write(windows)
        parts = self.pipeline, self.matcher, self.held, self.form
        saving.write(file, *parts, self.method, windows.getvalue())

    def _labels(self) -> list[Any]:
        """The classes, as whole numbers if they were all given so."""
        are_whole = self.form.whole_labels and all(map(is_a_whole_number, self.classes))
        return list(map(int, self.classes)) if are_whole else self.classes

    def _refit(self, held: tuple[Sample, ...], prepare: Prepare = _unprepared) -> None:
        """Become the model of these samples. Nothing changes unless that can be fitted."""
        if held[0].point:  # which only the same steps can be compared with
            pipeline = Pipeline(self.recipe)
            pipeline.learnt = self.pipeline.learnt
            model = Model(pipeline, held, self.form, self.seed, self.method)
        else:
            model = fit(self.pipeline.unadapted, Gallery(held, self.form), self.seed)
        self.__dict__ = vars(model.finished(prepare)) | {
            key: vars(self)[key] for key in ("method", "windows", "files")
        }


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
    with blaming(file), file.open("rb") as stream:
        return _read(stream, {file.resolve(): state})


def _read(stream: IO[bytes], files: dict[Path, model_files.State]) -> Model:
    pipeline, matcher, samples, header, windows = saving.read(stream)
    of_windows = _read(BytesIO(windows), {}) if windows else None
    model = Model(pipeline, samples, header.form, header.seed, header.method, of_windows, files)
    model.matcher, model.held = matcher, samples
    return model
