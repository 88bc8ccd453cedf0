"""Filling a matrix tile by tile, on the threads that BLAS would have used."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import combinations_with_replacement, product
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from graslab.arrays import Array

T = TypeVar("T")
R = TypeVar("R")
Tile = Callable[[slice, slice], Array]


@cache
def blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def slices(length: int, most: int) -> list[slice]:
    """Cut range(length) into equal slices of at most `most`."""
    count = -(-length // max(1, most))
    return [slice(length * k // count, length * (k + 1) // count) for k in range(count)]


def pairs(rows: list[slice], columns: list[slice], symmetric: bool) -> list[tuple[slice, slice]]:
    return list(combinations_with_replacement(rows, 2) if symmetric else product(rows, columns))


def in_parallel(work: Callable[[T], R], items: list[T]) -> Iterator[R]:
    """`map`, with one BLAS thread an item, so that what follows a product is parallel too."""
    libraries = blas().info() if len(items) > 1 else []
    if (threads := min((library["num_threads"] for library in libraries), default=1)) == 1:
        yield from map(work, items)
        return
    with blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, items)


def tiled(
    tile: Tile,
    shape: tuple[int, int],
    most: tuple[int, int],
    symmetric: bool,
    parallel: bool = False,
    dtype: type = float,
) -> Array:
    """A matrix from tiles of at most these sides. Of a symmetric one, only half are computed."""
    out: Array = np.empty(shape, dtype)
    rows, columns = map(slices, shape, most)
    places = pairs(rows, columns, symmetric)
    each: Callable[..., Iterator[Array]] = in_parallel if parallel else map
    for values, (i, j) in zip(each(lambda place: tile(*place), places), places, strict=True):
        out[i, j] = values
        if symmetric:
            out[j, i] = (values + values.T) / 2 if i == j else values.T
    return out
