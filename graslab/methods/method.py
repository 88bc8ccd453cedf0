"""The short way to write a method: an embedding and a classifier as one class."""

from typing import ClassVar

from graslab.arrays import Array, Arrays
from graslab.methods.recipe import Recipe
from graslab.steps import Classifier, Embedding, Pixels
from graslab.steps.read.pixels import PixelParameters


class Method(PixelParameters, Embedding, Classifier):
    """A base class for writing a whole method, both embedding and classifier, as one class.

    Subclass it, and write `score`; if needed, `represent` and `fit` too. Annotated fields are its
    parameters, beside those of the `Pixels` reader. Set `takes` to the kinds of sample that it
    accepts, `pairwise` if a score depends on its two samples alone, and `comparable` to false if
    scores do not compare across probes.

    Examples:
        >>> class Brightness(Method):
        ...     pairwise = True
        ...     def represent(self, pixels, model):
        ...         return {"level": pixels.mean()}
        ...     def score(self, probes, gallery, fitted):
        ...         return abs(probes["level"][:, None] - gallery["level"])
        >>> from graslab.estimators import ImageClassifier
        >>> ImageClassifier(Brightness).fit([[[0]], [[9]]], ["dark", "light"]).predict([[[7]]])[0]
        np.str_('light')
    """

    geometries: ClassVar[tuple[str, ...]] = ("arrays of its own",)
    fits: ClassVar[tuple[str, ...]] = ("arrays of its own", "subspaces", "vectors")

    def represent(self, pixels: Array, model: Arrays) -> Arrays:
        """Turn one sample into the arrays that `fit` and `score` will see.

        Args:
            pixels: The sample, (height, width) or (count, height, width).
            model: An empty dict.

        Returns:
            Arrays by name.
        """
        return {"pixels": pixels}

    def embed(self, array: Array) -> Arrays:
        return self.represent(array, {})

    def is_trivial(self) -> bool:
        return type(self).represent is Method.represent


def recipe_of(method: Method) -> Recipe:
    """Build a recipe that reads pixels, and uses `method` as both embedding and classifier."""
    options = {
        key: getattr(method, key)
        for key, field in PixelParameters.model_fields.items()
        if key in method.model_fields_set or getattr(method, key) != field.default
    }
    return Recipe(read=Pixels(**options), embed=method, classify=method)
