"""A cache for a small file's parsed table, which several checks and then the reader all need."""

from collections.abc import Callable, Hashable

from graslab.formats.tables import Table

MOST_CACHED_VALUES = 10_000  # a larger table takes more memory, and parses faster per value


class Parsed:
    """A cache of the last table that was read from one file. Pickling it gives an empty cache."""

    def __init__(self) -> None:
        self._cache: dict[Hashable, Table] = {}

    def __reduce__(self) -> tuple[type, tuple]:
        return Parsed, ()

    def table(self, key: Hashable, read: Callable[[], Table]) -> Table:
        """Return the cached table for `key`, or else call `read` and cache a small result.

        `key` stands for the file's content, and for which part of it is read.
        """
        if key in self._cache:
            return self._cache[key]
        table = read()
        self._cache = {key: table} if len(table) * len(table.names) <= MOST_CACHED_VALUES else {}
        return table
