"""How one column behaves within each of many recordings, which lie end to end."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from graslab.arrays import Array

BACKWARD_SHARE = 0.1  # of its steps, in which a clock may stumble or wrap round
CLOCK_DRIFT = 0.01  # by which the paces of two exact clocks may differ
STANDARD_ERRORS = 6  # by which the paces of two jittery clocks may differ
FEW_CHANGES, ENOUGH_ROWS, ENOUGH_RECORDINGS = 2, 10, 4
FEW_RATES = 3


@dataclass(frozen=True)
class Behaviour:
    """Every property is of all the recordings that have values in the column.

    Attributes:
        starts: The row at which each recording begins.
    """

    values: Array
    starts: Array

    @property
    def empty_share(self) -> float:
        return float(1 - self._counts.sum() / len(self.values))

    @property
    def is_whole(self) -> bool:
        return not np.any(np.abs(self.values - np.rint(self.values)) > 0)

    @property
    def is_constant(self) -> bool:
        low, high = self._ranges
        return bool((low == high).all())

    @property
    def seldom_changes(self) -> bool:
        is_long_enough = np.median(self._counts) >= ENOUGH_ROWS
        return bool(is_long_enough and (self._rises + self._falls).max() <= FEW_CHANGES)

    @cached_property
    def direction(self) -> int:
        """1 if it rises throughout every recording, -1 if it falls, and otherwise 0."""
        for sign, along, against in [(1, self._rises, self._falls), (-1, self._falls, self._rises)]:
            if (along > 0).all() and (against <= BACKWARD_SHARE * along).all():
                return sign
        return 0

    @property
    def usual_step(self) -> float:
        return float(np.median(self._paces))

    @property
    def keeps_one_pace(self) -> bool:
        """Whether its steps are the same in every recording, but for a clock's jitter."""
        leeway = CLOCK_DRIFT * self.usual_step
        standard_errors = self._jitter / np.sqrt(self._rises + self._falls)
        differences = np.abs(self._paces - self.usual_step)
        return self.is_even and bool(
            (differences <= leeway + STANDARD_ERRORS * standard_errors).all()
        )

    @property
    def keeps_a_few_paces(self) -> bool:
        """Whether it steps exactly, at one of a few rates, as a clock of several devices would."""
        paces = np.sort(self._paces)
        rates = 1 + np.sum(np.diff(paces) > CLOCK_DRIFT / 10 * paces[1:])
        return self.is_even and bool(rates <= min(FEW_RATES, len(paces) // 2))

    @property
    def is_even(self) -> bool:
        """Whether its steps scatter about their pace, rather than drift along a curve."""
        pace_of_row = self._steps_by_recording.transform("median")
        scatter = (self._steps_by_recording.obj - pace_of_row).abs().median()
        return bool(scatter <= 2 * self._jitter + CLOCK_DRIFT * self.usual_step)

    @property
    def runs_on(self) -> bool:
        """Whether each recording takes up where another left off, or later."""
        low, high = self._ranges
        order = np.argsort(low)
        follows = low[order][1:] >= high[order][:-1]
        return len(low) >= ENOUGH_RECORDINGS and bool(follows.mean() > 1 - 2 * BACKWARD_SHARE)

    def in_order(self) -> "Behaviour":
        """With the rows of each recording sorted by this column."""
        return Behaviour(
            self.values[np.lexsort([self.values, self._recording_of_row])], self.starts
        )

    @property
    def is_exact(self) -> bool:
        """Whether its steps hardly jitter."""
        return self._jitter <= 10 * CLOCK_DRIFT * self.usual_step

    @cached_property
    def _steps(self) -> Array:
        """From each row to the next; NaN at the end of a recording."""
        steps = np.empty(len(self.values))
        with np.errstate(invalid="ignore"):
            np.subtract(self.values[1:], self.values[:-1], out=steps[:-1])
        steps[self.starts - 1] = np.nan  # the first start's neighbour is the very last row
        return steps

    def _count(self, is_true: Array) -> Array:
        return np.add.reduceat(is_true.view(np.uint8), self.starts, dtype=np.int32)

    @cached_property
    def _counts(self) -> Array:
        return self._count(~np.isnan(self.values))

    @cached_property
    def _rises(self) -> Array:
        return self._count(self._steps > 0)[self._counts > 1]

    @cached_property
    def _falls(self) -> Array:
        return self._count(self._steps < 0)[self._counts > 1]

    @cached_property
    def _ranges(self) -> tuple[Array, Array]:
        low, high = (extreme.reduceat(self.values, self.starts) for extreme in (np.fmin, np.fmax))
        return low[self._counts > 0], high[self._counts > 0]

    @cached_property
    def _recording_of_row(self) -> Array:
        return np.repeat(np.arange(len(self.starts)), np.diff(self.starts, append=len(self.values)))

    @cached_property
    def _steps_by_recording(self) -> "pd.api.typing.SeriesGroupBy":
        moves = np.abs(self._steps) > 0
        return pd.Series(np.abs(self._steps[moves])).groupby(self._recording_of_row[moves])

    @cached_property
    def _paces(self) -> Array:
        """The median step of each recording, which a pause does not disturb."""
        return self._steps_by_recording.median().to_numpy()

    @cached_property
    def _jitter(self) -> float:
        """By how much one step usually differs from the next. Pauses are cut to a usual step."""
        changes = np.abs(np.diff(self._steps_by_recording.obj))
        return float(np.minimum(changes, self.usual_step).mean()) if len(changes) else 0.0
