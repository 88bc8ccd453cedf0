"""A clip or a series as a linear dynamical system (section 2.6.2)."""

from math import ceil
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.geometry import padded_basis
from graslab.steps import Embedding, Survey
from graslab.steps.parameters import Side


def fitted_system(outputs: Array, order: int) -> tuple[Array, Array]:
    """Fit a linear dynamical system to outputs of shape (time steps, n), and return A and C.

    The model is x(t + 1) = A x(t), y(t) = C x(t) + the mean (Doretto et al. 2003). C holds the
    leading principal directions of the outputs, and A is fitted by least squares.
    """
    centred = (outputs - outputs.mean(axis=0, dtype=float)).astype(np.float32)
    observation = padded_basis(centred.T, order)
    states = observation.T @ centred.T
    return states[:, 1:] @ np.linalg.pinv(states[:, :-1]), observation


class Dynamics(Embedding):
    """The span of an ARMA model's observability matrix, [C; CA; CA^2; ...] (Turaga et al. 2008).

    Attributes:
        order: The dimension of the state, and so of the span.
        horizon: How many blocks the matrix has.
        delays: How many successive time steps form one output. By default it is one, or for a
            series of few channels, enough to make an output twice as long as the state.
    """

    takes = ("clip", "series")
    geometries = ("subspaces", "systems")
    order: Side = 10
    horizon: int = Field(5, ge=2, le=100)
    delays: Side | None = None

    def adapted(self, gallery: Survey) -> Self:
        """Set `delays` and limit `order` to suit the shape of the gallery's first sample."""
        first = next(iter(gallery.arrays))
        steps, channels = len(first), first[0].size
        delays = self.delays or max(1, min(ceil(2 * self.order / channels), steps // 2))
        order = max(1, min(self.order, channels * delays, steps - delays))
        return self.with_parameters(delays=delays, order=order)

    def embed(self, array: Array) -> Arrays:
        delays = self.delays or 1
        if len(array) < delays:
            raise UserError(f"{len(array)} time steps are too few for {delays} 'delays'")
        windows = sliding_window_view(array.reshape(len(array), -1), delays, axis=0)
        transition, observation = fitted_system(windows.reshape(len(windows), -1), self.order)
        powers = (np.linalg.matrix_power(transition, k) for k in range(self.horizon))
        observability = np.vstack([observation @ power for power in powers])
        return {"basis": padded_basis(observability, self.order).astype(np.float32)}
