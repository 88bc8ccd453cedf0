"""A recipe fitted to a gallery."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from graslab.arrays import Array
from graslab.errors import UserError, listing, suggest
from graslab.geometry.tiling import slices
from graslab.inputs import cropping
from graslab.inputs.queries import Form, queries
from graslab.inputs.samples import Sample, plural
from graslab.methods import keeping, saving
from graslab.methods.growing import Enrolled
from graslab.methods.matching import Matcher
from graslab.methods.open_set import accepted
from graslab.methods.pipeline import Pipeline
from graslab.methods.recipe import Recipe
from graslab.steps import Points, Scores
from graslab.steps.abilities import Narrows

DESCRIBED_BY = ("form", "classes", "names", "method", "people")  # in its file's header


@dataclass(eq=False, repr=False)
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
    samples: Sequence[Sample] = ()

    @classmethod
    def of(cls, pipeline: Pipeline, gallery: Sequence[Sample], seed: int = 0) -> "Model":
        """From a pipeline that is adapted to the gallery. It is fitted when first needed."""
        classes = sorted({sample.label for sample in gallery})
        names = [sample.name for sample in gallery]
        matcher = Matcher(pipeline.recipe.classify, pipeline.gallery(gallery, seed))
        people = [sorted(sample.people) for sample in gallery]
        kept = keeping.samples_to_keep(pipeline.recipe, gallery, matcher.gallery)
        return cls(pipeline, matcher, Form.of(gallery), classes, names, "", people, kept)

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
        self._become(self._enrolled().plus(samples, self.pipeline))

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
        self._become(self._enrolled().without(unwanted))

    def _enrolled(self) -> Enrolled:
        gallery, members = self.gallery, []
        for k, name in enumerate(self.names):
            people = frozenset(self.people[k] if self.people else ())
            # Groups that people made are made again, as new samples may change who joins whom.
            groups = frozenset(() if people else [f"#{gallery.groups[k]}"])
            sources = self.samples[k].sources if self.samples else ()
            label = self.classes[gallery.labels[k]]
            members.append(Sample(name, label, self.form.kind, sources, groups, people))
        return Enrolled(members, list(map(gallery.pool.load, gallery.indices)), bool(self.samples))

    def _become(self, enrolled: Enrolled) -> None:
        """Nothing changes unless the classifier can be fitted to this gallery."""
        self.pipeline, self.matcher = enrolled.fitted(self.pipeline, self.gallery.seed)
        self.samples = enrolled.members if enrolled.has_values else ()
        self.classes = sorted({member.label for member in enrolled.members})
        self.names = [member.name for member in enrolled.members]
        self.people = [sorted(member.people) for member in enrolled.members]
        are_whole = all(label.lstrip("-").isdecimal() for label in self.classes)
        self.form = replace(self.form, whole_labels=self.form.whole_labels and are_whole)

    def score_samples(self, samples: Sequence[Sample]) -> Scores:
        """Any number of samples, a block at a time. All that are unreadable are listed together."""
        pipeline, matcher = self.pipeline_for_queries(), self.matcher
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

    def pipeline_for_queries(self) -> Pipeline:
        """It computes only the descriptions that the gallery chose."""
        chosen = self.matcher.choice.descriptions
        steps = [s.narrowed(chosen) if isinstance(s, Narrows) else s for s in self.recipe.steps]
        pipeline = Pipeline(self.recipe.with_steps(steps), store=self.pipeline.store)
        pipeline.learnt = self.pipeline.learnt
        return pipeline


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
