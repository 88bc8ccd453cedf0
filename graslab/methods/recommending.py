"""The method to start with."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from graslab.downloads import pretrained
from graslab.errors import UserError, notice
from graslab.inputs.index import Index
from graslab.methods.named import MethodLike, lookup
from graslab.methods.recipe import Recipe

BY_KIND = {"image": "image-plus", "set": "set-plus", "clip": "gpm-plus", "series": "gpm-plus"}
FOR_FACES, WITH_A_NETWORK = "grm-plus", "network-plus"


def recommended(index: Index) -> str:
    """Faces count as registered only if their eyes are given, or are found by the detector."""
    if index.kind == "image":
        with suppress(UserError):  # reading will report that file, with any others
            if index.faces.are_registered:
                return FOR_FACES
    has_a_network = pretrained.can_run_networks() and _are_pictures(index)
    return WITH_A_NETWORK if has_a_network else BY_KIND[index.kind]


def announce(method: str, index: Index) -> None:
    """Say what the recommended method will download, or else what a network would bring."""
    if method == WITH_A_NETWORK and not pretrained.local_network(pretrained.USUAL_NETWORK):
        notice(
            f"{method} needs the network {pretrained.USUAL_NETWORK} "
            f"({pretrained.USUAL_NETWORK_MB} MB), which is downloaded from Hugging Face on first "
            f"use. {BY_KIND[index.kind]} needs none."
        )
    elif method in BY_KIND.values() and _are_pictures(index):
        notice(
            f"Installing graslab[deep] would bring {WITH_A_NETWORK}, which makes far fewer errors "
            "on photos of things."
        )


def parameters_for(index: Index) -> dict[str, Any]:
    """What the data calls for, in any method that has these parameters."""
    if "boxes" in index.table:
        return {"align": "boxes"}
    return {"detect": True} if index.faces.need_detecting else {}


def recipe_for(
    index: Index, method: MethodLike, extra: Mapping[str, MethodLike] | None = None
) -> Recipe:
    """Look up a method, and give it those of the data's parameters that it has."""
    recipe = lookup(method, extra)
    called_for = parameters_for(index)
    return recipe.with_parameters(**{k: v for k, v in called_for.items() if k in recipe.parameters})


def _are_pictures(index: Index) -> bool:
    if index.kind != "set":
        return index.kind == "image"
    with suppress(UserError):
        (source,) = index.sources(index.table[:1])
        return source.kind == "image" or len(source.shape) > 2
    return False
