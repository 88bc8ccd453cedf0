"""A recipe fitted to a gallery."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from graslab import digests
from graslab.arrays import Array
from graslab.datasets.groups import independent_groups
from graslab.datasets.queries import Form, queries
from graslab.datasets.samples import Sample
from graslab.errors import UserError, listing, notice, suggest
from graslab.geometry.tiling import slices
from graslab.methods import cropping, keeping, saving
from graslab.methods.matching import Matcher
from graslab.methods.open_set import accepted
from graslab.methods.pipeline import Pipeline
from graslab.methods.recipe import Recipe
from graslab.steps import Points, Scores
from graslab.steps.abilities import Narrows
from graslab.steps.factors import Point
from graslab.steps.points import Pool

DESCRIBED_BY = ("form", "classes", "names", "method", "people")  # in its file's header


@dataclass(eq=False)
class Model:
    """A method that is fitted to a gallery. `graslab.fit` and `graslab.load` return one.

    Attributes:
        pipeline: Turns samples into points.
        matcher: Scores points against the gallery.
        form: The kind and the shape of the gallery's samples, which queries must fit.
        classes: The gallery's labels, sorted. Scores for classes come in this order.
        names: The names of the gallery's samples.
        method: The name of the method.
        people: Who is in each of the gallery's samples, where the data says.
        samples: The gallery's own, where they are smaller than their points and so are saved.
    """

    pipeline: Pipeline
    matcher: Matcher
    form: Form
    classes: list[str]
    names: list[str]
    method: str = ""
    people: list[list[str]] = field(default_factory=list)
    samples: Sequence[Sample] = field(default=(), repr=False)

    @classmethod
    def of(cls, pipeline: Pipeline, gallery: Sequence[Sample], seed: int = 0) -> "Model":
        """From a pipeline that is adapted to the gallery. It is fitted when first needed."""
        classes = sorted({sample.label for sample in gallery})
        names = [sample.name for sample in gallery]
        matcher = Matcher(pipeline.recipe.classify, pipeline.gallery(gallery, seed))
        people = [sorted(sample.people) for sample in gallery]
        kept = keeping.samples_to_keep(pipeline.recipe, gallery, matcher.gallery)
        return cls(pipeline, matcher, Form.of(gallery), classes, names, "", people, kept)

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
        classes: list[Any] = (
            list(map(int, self.classes)) if self.form.whole_labels else self.classes
        )
        return [classes[row.argmin()] if accepted(row.min(), limit) else None for row in rows]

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
        if isinstance(samples, str | PathLike):
            samples = [samples]
        found = queries(samples, self.form, self.recipe.read.colour)
        return self.score_samples(self.cropped(found)).by_class(self.gallery.labels)[0]

    def cropped(self, samples: Sequence[Sample], problems: list[str] | None = None) -> list[Sample]:
        """With their pictures cut to what the gallery's show, if those are cropped faces.

        Given `problems`, a sample that cannot be cropped joins them, and is left out.
        """
        done = {}
        for sample in samples:
            try:
                done[sample] = cropping.cropped_alike(sample, self.form, self.recipe.read.colour)
            except UserError as error:
                if problems is None:
                    raise
                problems.append(str(error))
        cropping.announce(list(done), list(done.values()), self.form)
        return list(done.values())

    def save(self, path: "str | PathLike[str]", option: str = "the path") -> None:
        """Write the model to one file, which holds the samples or data derived from them.

        Args:
            path: The file to write. `graslab.load` opens it.
            option: What an error message calls the path.

        Examples:
            >>> import graslab
            >>> sets = np.eye(3).reshape(3, 1, 3)  # three sets, each of one image of three pixels
            >>> model = graslab.fit(sets, ["x", "y", "z"], "chordal", kind="set", jobs=1)
            >>> model.save("axes.model")
        """
        about = {key: getattr(self, key) for key in DESCRIBED_BY}
        saving.write(Path(path), option, self.pipeline, self.matcher, self.samples, about)

    def threshold(self, false_accepts: float) -> float:
        """The distance below which a query is accepted, in open-set identification.

        Args:
            false_accepts: The percentage of impostors that may be accepted, on average.

        Returns:
            The threshold, which the gallery sets by treating each of its classes as an impostor.

        Raises:
            graslab.errors.UserError: If the gallery has too few classes to promise that rate.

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
        return threshold

    def enrol(self, samples: Sequence[Sample]) -> None:
        """Add labelled samples, and fit again. Those that it holds already are skipped."""
        pool = self.pipeline.points(samples).pool
        kept = keeping.in_memory(self.recipe, samples) if self.samples else []
        if kept:
            held, offered = ([s.key for s in side] for side in (self.samples, kept))
        else:
            held = list(map(_content, self._points))
            offered = [_content(pool.load(k)) for k in range(len(samples))]
        known = set(zip(self._labels, held, strict=True))
        new = [k for k, sample in enumerate(samples) if (sample.label, offered[k]) not in known]
        if skipped := len(samples) - len(new):
            notice(f"Skipped {skipped} of these {len(samples)}, as the model holds them already.")
        members = [*self._members, *((kept or samples)[k] for k in new)]
        self._fit_to(members, [*self._points, *map(pool.load, new)], keeps=bool(kept))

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
        is_kept = [label not in unwanted for label in self._labels]
        self._fit_to(list(compress(self._members, is_kept)), list(compress(self._points, is_kept)))

    @property
    def _labels(self) -> list[str]:
        return [self.classes[number] for number in self.gallery.labels]

    @property
    def _points(self) -> list[Point]:
        return list(map(self.gallery.pool.load, self.gallery.indices))

    @property
    def _members(self) -> list[Sample]:
        """The gallery's samples: who they are, which belong together, and any values kept."""
        kept = [sample.sources for sample in self.samples] or [()] * len(self.names)
        people = self.people or [[]] * len(self.names)
        # Groups that people made are made again, as new samples may change who joins whom.
        groups = [
            frozenset() if who else frozenset({f"#{g}"})
            for who, g in zip(people, self.gallery.groups, strict=True)
        ]
        return [
            Sample(name, label, self.form.kind, sources, own_groups, frozenset(who))
            for name, label, sources, own_groups, who in zip(
                self.names, self._labels, kept, groups, people, strict=True
            )
        ]

    def _fit_to(self, members: Sequence[Sample], points: list[Point], keeps: bool = True) -> None:
        """Nothing changes unless the classifier can be fitted to this gallery.

        With the samples themselves at hand, the other steps adapt to the new gallery too.
        """
        classes, labels = np.unique([sample.label for sample in members], return_inverse=True)
        pipeline, pool = self.pipeline, Pool(self.recipe.embed, len(points), points.__getitem__)
        if keeps := keeps and bool(self.samples):
            pipeline = Pipeline(self.pipeline.unadapted).adapted(members)
            pool = pipeline.points(members).pool
        groups = independent_groups(members)
        gallery = Points(pool, np.arange(len(points)), labels, groups, self.gallery.seed)
        matcher = Matcher(self.recipe.classify, gallery)
        _ = matcher.fitted
        self.pipeline, self.samples = pipeline, members if keeps else ()
        self.matcher, self.classes = matcher, classes.tolist()
        are_whole = all(label.lstrip("-").isdecimal() for label in self.classes)
        self.form = replace(self.form, whole_labels=self.form.whole_labels and are_whole)
        self.names = [sample.name for sample in members]
        self.people = [sorted(sample.people) for sample in members]

    def score_samples(self, samples: Sequence[Sample]) -> Scores:
        """Any number of samples, a block at a time. All that are unreadable are listed together."""
        pipeline, matcher = self._for_probes(), self.matcher
        scores = Scores.blank(len(samples), self.gallery.labels, matcher.classifier.scores_classes)
        for block in slices(len(samples), matcher.cost(len(samples)).block):
            try:
                probes = pipeline.points(samples[block])
                probes.pool.hold()
            except UserError:
                if len(problems := list(pipeline.problems(samples))) > 1:
                    raise listing("These cannot be used:", problems) from None
                raise
            scores.put(block, matcher.score(probes))
        return scores

    def _for_probes(self) -> Pipeline:
        """Points that no cache keeps need only the descriptions that the gallery chose."""
        if self.pipeline.store:
            return self.pipeline
        chosen = self.matcher.choice.descriptions
        steps = [s.narrowed(chosen) if isinstance(s, Narrows) else s for s in self.recipe.steps]
        pipeline = Pipeline(self.recipe.with_steps(steps))
        pipeline.learnt = self.pipeline.learnt
        return pipeline


def _content(point: Point) -> str:
    return digests.of_bytes(b"".join(array.tobytes() for array in point.values()))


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
    pipeline, matcher, samples, header = saving.read(Path(path))
    about = {key: getattr(header, key) for key in DESCRIBED_BY}
    return Model(pipeline, matcher, samples=samples, **about)
