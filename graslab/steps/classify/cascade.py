"""The many-to-few search and the votes of Grassmann registration manifolds (algorithms 2 and 3).

Bases are rebuilt from each face's list of nearest perturbations when needed. A block of probes is
kept in float32 while the gallery streams past it; near ties are then resolved in float64.
"""

from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry.bases import ranks
from graslab.geometry.kernels import overlaps_by_stacking
from graslab.geometry.pairwise import chordal_squared, float32_error, near_ties
from graslab.geometry.tiling import slices
from graslab.steps.classifier import Classifier, Cost
from graslab.steps.embed.tangents import tangents_of
from graslab.steps.point_store import TILE_BYTES
from graslab.steps.points import Points
from graslab.steps.scores import Scores

EXACT_FINALISTS = 100  # how many finalists are ordered in float64; each near tie rebuilds a basis
BLOCK = 320  # the probes whose bases are in memory at once; each block rebuilds the gallery's bases
PAIR_BYTES = 48  # the bytes for one pair in the six (probes, gallery) matrices of a search


class Cascade(Classifier):
    """A nearest-neighbour classifier of faces, which narrows the gallery down in stages.

    A face is represented by its tangent space, the subspace of changes that small affine warps make
    to it. Each coarse stage compares small tangent spaces by their chordal distance, and keeps only
    the nearest gallery faces. The last stage compares the full tangent spaces of the survivors,
    which are called the finalists. This is GRM-Holistic (section 5.5 of Lui's dissertation).

    Attributes:
        coarse: The dimension k of the tangent spaces at each stage before the last.
        keep: The share of the gallery that survives each coarse stage.
        keep_at_least: The fewest faces that survive each coarse stage, so that a small gallery
            still has several finalists to vote on.
    """

    fits = ("tangents",)
    comparable = False
    coarse: tuple[PositiveInt, ...] = (16, 32)
    keep: tuple[Annotated[float, Field(gt=0, le=1)], ...] = (0.10, 0.05)
    keep_at_least: tuple[PositiveInt, ...] = (20, 10)

    @model_validator(mode="after")
    def _stages_agree(self) -> Self:
        if min(len(self.keep), len(self.keep_at_least)) < len(self.coarse):
            raise ValueError("'keep' and 'keep_at_least' need a value for each 'coarse' stage")
        return self

    def shortlists(self, gallery: int) -> list[int]:
        stages = zip(self.coarse, self.keep, self.keep_at_least, strict=False)
        counts = [max(least, round(share * gallery)) for _, share, least in stages]
        return np.minimum.accumulate([gallery, *counts])[1:].tolist()

    def score(self, probes: Points, gallery: Points, fitted: Arrays) -> Array:
        everyone = np.ones((len(probes), len(gallery)), bool)
        return self.leave_out(probes, gallery, everyone).distances

    def leave_out(self, probes: Points, gallery: Points, allowed: Array) -> Scores:
        """Score each probe against only its `allowed` gallery samples.

        Nothing is learnt from the gallery, so each probe merely starts with fewer candidates.
        """
        stages = self.coarse, self.keep, self.keep_at_least
        search = probes.once((stages, gallery), lambda: Search(self, probes, gallery, allowed))
        return Scores(np.where(allowed, self.decide(search), np.inf))

    def decide(self, search: "Search") -> Array:
        """Turn a finished search into scores, (probes, gallery)."""
        return search.holistic

    def cost(self, probes: int, gallery: Points, leaves_out: bool) -> Cost:
        tangents = tangents_of(gallery)
        pixels = np.prod(tangents.size)
        regions = np.prod(tangents.grid)
        basis_bytes = 4 * pixels * tangents.k
        projector_bytes = 2 * pixels**2 // regions
        probe_bytes = max(basis_bytes, projector_bytes) + PAIR_BYTES * len(gallery)
        memory = float(min(BLOCK, probes) * probe_bytes + 6 * TILE_BYTES)
        return Cost(BLOCK, memory, worthwhile_block=BLOCK)


class Vote(Cascade):
    """A classifier in which the regions of a face vote among a shortlist of gallery faces.

    The shortlisted faces, or finalists, are those that survive the search of `Cascade`. Each voter
    picks the class of the finalist whose tangent space is nearest, and abstains if two classes tie.
    A finalist's score is the number of votes that its class did not get, plus a fraction that
    breaks ties by the whole face's distance. Lui's dissertation calls this GRM-Local, or
    GRM-Combined if the whole face votes too.

    Attributes:
        face_votes: Whether the whole face votes beside the regions.
    """

    face_votes: bool = True

    def decide(self, search: "Search") -> Array:
        features = search.features if self.face_votes else search.features[:, 1:]
        scores = features.shape[1] + search.holistic / search.beyond
        for row, finalists, voters in zip(scores, search.finalists, features, strict=True):
            classes = search.labels[finalists]
            survived = np.isfinite(voters[-1])
            for distances in voters:
                favourite, *tied = set(classes[distances == distances.min()])
                if not tied:
                    row[finalists[survived & (classes == favourite)]] -= 1
        return scores


class OneFeature(Cascade):
    """A classifier that ranks a shortlist of gallery faces by one region, or by the whole face.

    The shortlist is what survives the search of `Cascade`. This shows how well each voter of `Vote`
    does alone (figure 5.8 of Lui's dissertation).

    Attributes:
        feature: The tangent space to use. 0 is the whole face, and the regions follow in reading
            order.
    """

    feature: NonNegativeInt = 0

    def decide(self, search: "Search") -> Array:
        count = search.features.shape[1]
        if self.feature >= count:
            raise UserError(f"'feature' goes from 0 to {count - 1} with this grid.")
        scores = search.holistic.copy()
        np.put_along_axis(scores, search.finalists, search.features[:, self.feature], axis=1)
        return np.where(search.holistic < search.beyond, scores, search.holistic)


class Search:
    """The staged search of a gallery for one block of probes.

    All classifiers with the same stages share one search.
    """

    def __init__(self, cascade: Cascade, probes: Points, gallery: Points, allowed: Array) -> None:
        self.tangents = tangents_of(gallery)
        self.probes = probes.unlabelled()
        self.gallery = gallery
        self.labels = gallery.labels
        self.beyond = self.tangents.k**0.5 + 1  # more than any chordal distance
        self.holistic = self._holistic(cascade, allowed)

    def _holistic(self, cascade: Cascade, allowed: Array) -> Array:
        """Run the stages, and return the whole faces' chordal distances, (probes, gallery).

        A face that a stage drops has `beyond` added for each stage that it misses, which ranks it
        behind the survivors.
        """
        full = self.tangents.k
        # The basis of a smaller k is the first columns of the full one.
        full_bases = [self.tangents.basis(face, full, np.float32) for face in self.probes]
        alive = allowed
        scores = np.full(allowed.shape, np.inf)
        dimensions = [*(min(k, full) for k in cascade.coarse), full]
        survivors = np.array([cascade.shortlists(max(1, n)) for n in allowed.sum(axis=1)], int)
        for stage, k in enumerate(dimensions):
            stages_left = len(dimensions) - 1 - stage
            counts = survivors[:, stage] if stages_left else None
            compare = self._every_pair if stage == 0 else self._surviving_pairs
            probe_bases = [basis[:, :k] for basis in full_bases]
            squared = np.where(alive, compare(probe_bases, alive), np.inf)
            self._refine(squared, _uncertain(squared, k, counts), k)
            scores[alive] = stages_left * self.beyond + np.sqrt(squared[alive])
            if counts is not None:  # whatever ties with the last one kept is kept too
                alive = alive & (squared <= _nth_least(squared, counts))
        return scores

    def _every_pair(self, probe_bases: list[Array], alive: Array) -> Array:
        """Compute the squared chordal distances of all pairs, by a few large matrix products.

        Each probe's basis is (n, k), and the result is (probes, gallery).
        """
        rows = np.stack([basis.T for basis in probe_bases])
        squared = np.empty(alive.shape)
        k = rows.shape[1]
        for tile in slices(len(self.gallery), TILE_BYTES // rows[0].nbytes):
            faces = self.gallery.take(tile)
            bases = np.stack([self.tangents.basis(face, k, np.float32).T for face in faces])
            widest = np.maximum.outer(ranks(rows), ranks(bases))
            squared[:, tile] = widest - overlaps_by_stacking(rows.mT, bases.mT)
        return squared

    def _surviving_pairs(self, probe_bases: list[Array], alive: Array) -> Array:
        """Compute the squared chordal distances of the `alive` pairs, a gallery face at a time."""
        k = probe_bases[0].shape[1]
        squared = np.full(alive.shape, np.inf)
        probe_ranks = [ranks(basis) for basis in probe_bases]
        for j in np.flatnonzero(alive.any(axis=0)):
            basis = self.tangents.basis(self.gallery.at(j), k, np.float32)
            widest = np.maximum(probe_ranks, ranks(basis))
            for i in np.flatnonzero(alive[:, j]):
                squared[i, j] = widest[i] - np.square(basis.T @ probe_bases[i]).sum(dtype=float)
        return squared

    def _refine(self, squared: Array, uncertain: Array, k: int) -> None:
        """Recompute the uncertain squared distances in float64, in place."""
        for i in np.flatnonzero(uncertain.any(axis=1)):
            basis = self.tangents.basis(self.probes.at(i), k)
            for j in np.flatnonzero(uncertain[i]):
                squared[i, j] = chordal_squared(basis, self.tangents.basis(self.gallery.at(j), k))

    @cached_property
    def finalists(self) -> Array:
        """The positions of each probe's m nearest gallery faces, (probes, m).

        Here m is the most faces that any probe has left at the last stage.
        """
        most = (self.holistic < self.beyond).sum(axis=1).max()
        return np.argsort(self.holistic, axis=1, kind="stable")[:, :most]

    @cached_property
    def features(self) -> Array:
        """The chordal distances from each probe to its m shortlisted faces, (probes, features, m).

        Feature 0 is the whole face, and the others are its regions. A probe with a shorter list has
        infinite regional distances for the rest.
        """
        whole = np.take_along_axis(self.holistic, self.finalists, axis=1)[:, None]
        squared = self._regions()
        for i, table in enumerate(squared):
            self._refine_regions(table, i)
        return np.concatenate([whole, np.sqrt(squared)], axis=1)

    def _regions(self) -> Array:
        """Compute, for each region of a probe's face, the squared distances to the finalists.

        The finalists are the m gallery faces that the cascade's earlier stages kept, and the result
        is (probes, regions, m). The distances come from the inner products of the regions'
        projectors.
        """
        alive = self.holistic < self.beyond
        projectors_of_probes = [self._projectors(face) for face in self.probes]
        region_count = len(projectors_of_probes[0][0])
        squared = np.full((len(self.probes), region_count, self.finalists.shape[1]), np.inf)
        for j in np.flatnonzero(alive.any(axis=0)):
            rank, diagonal, upper = self._projectors(self.gallery.at(j))
            for i, place in np.argwhere((self.finalists == j) & alive[:, j, None]):
                probe_rank, probe_diagonal, probe_upper = projectors_of_probes[i]
                overlap = np.vecdot(diagonal, probe_diagonal) + 2 * np.vecdot(upper, probe_upper)
                squared[i, :, place] = np.maximum(rank, probe_rank) - overlap
        return squared

    def _refine_regions(self, table: Array, probe: int) -> None:
        """Recompute in float64, in place, a probe's uncertain regional distances, (regions, m)."""
        uncertain = _uncertain(table, self.tangents.k, np.ones(len(table), int))
        if uncertain.any():
            own = self.tangents.region_bases(self.probes.at(probe))
            for place in np.flatnonzero(uncertain.any(axis=0)):
                other = self.tangents.region_bases(self.gallery.at(self.finalists[probe, place]))
                for region in np.flatnonzero(uncertain[:, place]):
                    table[region, place] = chordal_squared(own[region], other[region])

    def _projectors(self, face: Arrays) -> tuple[Array, Array, Array]:
        """Compute each region's rank, and the diagonal and upper triangle of its projector BB'."""
        from scipy.linalg import blas, lapack

        diagonals, uppers = [], []
        for basis in self.tangents.region_bases(face, np.float32):
            projector = blas.ssyrk(1.0, basis)
            diagonals.append(projector.diagonal().astype(float))
            np.fill_diagonal(projector, 0)  # its large entries are summed apart, in float64
            uppers.append(lapack.strttp(projector)[0])
        return np.rint(np.sum(diagonals, axis=1)), np.stack(diagonals), np.stack(uppers)


def _nth_least(values: Array, counts: Array) -> Array:
    """Return the count-th least value of each row, as a column."""
    return np.take_along_axis(np.sort(values, axis=1), counts[:, None] - 1, axis=1)


def _uncertain(squared: Array, k: int, counts: Array | None) -> Array:
    """Mark the distances that float32 cannot decide: those near zero, and near ties that matter.

    A tie matters at the cut after a row's `count` nearest. If there are no counts, it matters among
    the row's finalists.
    """
    error = float32_error(k)
    if counts is None:
        uncertain = near_ties(squared, error, EXACT_FINALISTS)
    else:
        at_the_cut = squared >= _nth_least(squared, counts) - 2 * error
        uncertain = near_ties(squared, error, counts.max()) & at_the_cut
    return uncertain | (squared < 100 * error)
