"""The method to start with."""

from collections.abc import Sequence

from graslab.datasets.samples import Sample

BY_KIND = {"image": "grm-plus", "set": "set-plus", "clip": "gpm-plus", "series": "gpm-plus"}


def recommended(gallery: Sequence[Sample]) -> str:
    return BY_KIND[gallery[0].kind]
