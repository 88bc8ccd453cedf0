"""Keeping a small file's table, which several checks and then the reader all need."""

from collections.abc import Callable, Hashable

from graslab.formats.tables import Table

MOST_VALUES = 10_000  # a larger table costs more to hold, and less to parse for each of its values


class Parsed:
    """The last table that was read from one file. It is never sent to a worker."""

    def __init__(self) -> None:
        self._held: dict[Hashable, Table] = {}

    def __reduce__(self) -> tuple[type, tuple]:
        return Parsed, ()

    def table(self, key: Hashable, read: Callable[[], Table]) -> Table:
        """`key` stands for the file's content, and for which part of it is read."""
        if key in self._held:
            return self._held[key]
        table = read()
        self._held = {key: table} if len(table) * len(table.names) <= MOST_VALUES else {}
        return table
