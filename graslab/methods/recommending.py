"""Recommending a method, and the parameters for it, from the kind of data."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from graslab.downloads import pretrained
from graslab.errors import UserError, notice
from graslab.inputs.index import Index
from graslab.methods.named import MethodLike, lookup
from graslab.methods.recipe import Recipe
from graslab.steps.read.faces import Face
from graslab.steps.read.picture import Picture

BY_KIND = {
    "image": "image-plus",
    "set": "set-plus",
    "clip": "gpm-plus",
    "series": "gpm-plus",
    "subspace": "projection-ridge",
}
FOR_FACES = "grm-plus"
WITH_A_NETWORK = "network-plus"


def recommended(index: Index) -> str:
    """Return the name of the method that is recommended for an indexed data set.

    The method for faces needs faces that predict the class and are registered: their eyes are
    given, or are found by the detector.
    """
    if index.kind == "image":
        with suppress(UserError):  # reading will report that file, with any others
            if index.faces.are_registered and index.faces.tell_the_class:
                return FOR_FACES
    has_a_network = pretrained.can_run_networks() and _suit_a_network(index)
    return WITH_A_NETWORK if has_a_network else BY_KIND[index.kind]


def announce(method: str, index: Index) -> None:
    """Tell the user what the recommended method will download, or what a network would add.

    Also say so if the photos show faces that are ignored, as they say little about the classes.
    """
    if not index.faces.tell_the_class:
        notice(
            "These photos show faces, but the faces say little about the classes, so whole "
            "pictures are used. If the classes are people, use the method grm-plus, with the "
            "parameter detect: yes."
        )
    if method == WITH_A_NETWORK and not pretrained.local_network(pretrained.USUAL_NETWORK):
        notice(
            f"{method} needs the network {pretrained.USUAL_NETWORK} "
            f"({pretrained.USUAL_NETWORK_MB} MB), which is downloaded from Hugging Face on first "
            f"use. {BY_KIND[index.kind]} needs none."
        )
    elif method in BY_KIND.values() and _suit_a_network(index):
        notice(
            f"With graslab[deep] installed, you could use the method {WITH_A_NETWORK}, which "
            "makes fewer errors on photos and videos of things."
        )


def parameters_for(index: Index, recipe: Recipe) -> dict[str, Any]:
    """Choose the reader settings that a data set calls for, among those that the method has.

    They are `align`, to crop clips by the data's boxes, and `detect`, to find faces in photos.
    """
    called_for: dict[str, Any] = {}
    if "boxes" in index.table:
        called_for["align"] = "boxes"
    elif index.faces.need_detecting:
        is_for_faces = isinstance(recipe.read, Face) and not isinstance(recipe.read, Picture)
        if index.faces.tell_the_class or is_for_faces:
            called_for["detect"] = True
    return {key: value for key, value in called_for.items() if key in recipe.parameters}


def recipe_for(
    index: Index, method: MethodLike, extra: Mapping[str, MethodLike] | None = None
) -> Recipe:
    """Look up a method, and give it the parameters that the data calls for."""
    recipe = lookup(method, extra)
    return recipe.with_parameters(**parameters_for(index, recipe))


def _suit_a_network(index: Index) -> bool:
    """Tell whether the samples are images, clips or sets of images, and not vectors or series."""
    if index.kind != "set":
        return index.kind in ("image", "clip")
    with suppress(UserError):
        (source,) = index.sources(index.table[:1])
        return source.kind == "image" or len(source.shape) > 2
    return False
