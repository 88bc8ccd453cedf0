"""Indexing a whole data set in one table: finding its labels, and whether it is long or wide.

A long table has a row for each time step, and a wide one has a row for each sample.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from graslab.errors import UserError, some
from graslab.formats import column_names as named
from graslab.formats.tables import UNNAMED, Table
from graslab.inputs.indexers import long_tables, roles, wide_tables
from graslab.inputs.indexers.inference import Inference
from graslab.inputs.reader_options import Columns, find_column

MANY_STEPS = 16  # this many numbered columns are unlikely to be a sensor's channels
Read = Callable[[Callable[[str], bool]], Table]


def is_text(columns: Columns, name: str) -> bool:
    """Tell whether a column is to be read as text, as labels, identifiers and splits are."""
    is_given = name in (columns.label, columns.person, columns.stacked, *columns.sample)
    return (
        is_given
        or named.is_identifier(name)
        or named.is_one_of(name, f"{named.SPLIT_WORDS} group groups")
    )


def index(table: Table, inference: Inference, read_again: Read | None = None) -> pd.DataFrame:
    """List the samples of a table.

    Args:
        read_again: Reads the table with the given columns as text. It is called if the labels
            turn out to lie in a column that was parsed as numbers, in which 007 would be 7.
    """
    inference.leave_out(
        "these lines, which hold no data", [f"'{line[:60]}'" for line in table.unused]
    )
    table = wide_tables.with_lists_spread(table)
    given = inference.options.columns
    label = _label_column(table, inference)
    if label and label not in table.words and read_again:
        table = read_again(partial(is_text, given.with_roles(label=label)))
        table = wide_tables.with_lists_spread(table)
    people = [name for name in table.names if named.is_one_of(name, named.GROUP_WORDS)]
    person = next((name for name in people if name != label), None)
    if "person" in given.model_fields_set:
        person = given.person and find_column(given.person, table.names)
    attributes = {role: name for role, name in {"label": label, "person": person}.items() if name}
    inference.assign(**attributes)
    for name in table.names:
        if named.is_one_of(name, named.SPLIT_WORDS):
            attributes["split"] = name
    sample = long_tables.sample_columns(table, inference, attributes)
    if _is_long(table, inference, sample, label):
        return long_tables.index(table, inference, attributes, sample)
    return wide_tables.index(table, inference, attributes)


def _is_long(table: Table, inference: Inference, sample: list[str], label: str | None) -> bool:
    """Tell whether a table has a row for each time step, and not for each sample.

    If only its values suggest the answer, the user is asked. `sample` lists the columns that name
    recordings.
    """
    options = inference.options
    if options.axes or options.shape or options.kind == "image":
        return "sample" not in (options.axes or ["sample"])
    if options.columns.sample or options.columns.clock:
        return True
    clock = long_tables.clock_of(table, inference)
    families = wide_tables.families(list(table.numbers))
    steps = max(map(len, families), default=0)
    numbered = sum(map(len, families))
    names_have_letters = any(map(str.isalpha, "".join(table.numbers)))
    is_mostly_dates = len(table.names) >= MANY_STEPS and not names_have_letters
    if steps >= MANY_STEPS or is_mostly_dates:
        return bool(sample and clock) or (clock is not None and named.is_counter(clock))
    if sample or clock:
        return True
    if (
        label is None
        or not long_tables.comes_in_runs(table.codes(label))
        or (2 * numbered > len(table.numbers) and table.has_header)
    ):
        return False
    values = pd.DataFrame({n: table.numbers[n] for n in table.numbers if n not in (label, UNNAMED)})
    residuals = values - values.groupby(table.codes(label)).transform("mean")
    rows_follow = residuals.rank().apply(pd.Series.autocorr).mean() > 0.5
    inference.ask(
        "No column names the recordings or the time. If each row is a sample, add --set "
        "axes=sample,time. If rows are time steps, add --set axes=time,channel; and name any "
        "column of recordings with --set columns.sample=NAME.",
        "axes",
        "time,channel" if rows_follow else "sample,time",
    )
    return bool(rows_follow)


def _label_column(table: Table, inference: Inference) -> str | None:
    """Find the column of labels, asking the user if several could be it.

    It is the stated column, or else one with a usual name. Failing that, it is a column of text, or
    one of repeated whole numbers that lies at either end or is called `y`.
    """
    given = inference.options.columns
    if given.label:
        if inference.labelled:
            return roles.column_in(table, given.label)
        return find_column(given.label, table.names)
    free = [
        name for name in table.names if name not in (*given.ignore, *given.sample, given.person)
    ]
    candidates = [name for name in free if named.is_one_of(name, named.LABEL_WORDS)]
    groupings = {pd.factorize(table.codes(name))[0].tobytes() for name in candidates}
    if "label" in candidates:
        return "label"
    if len(groupings) == 1 or not inference.labelled:
        return next(iter(candidates), None)
    if not candidates:
        tags = f"{named.RECORDING_WORDS} {named.SPLIT_WORDS}"
        plain = [name for name in free if not named.is_one_of(name, tags)]
        texts = [name for name in plain if name in table.words and name not in table.dates]
        ends = [name for name in plain if name in (table.names[0], table.names[-1], "y")]
        candidates = [name for name in texts or ends if _could_be_classes(table, name)]
    if not candidates:
        raise UserError(
            f"cannot tell which column holds the labels, of {some(table.names)}. Name it with "
            f"--set columns.label=NAME. If they are its header, save it with a row for each "
            f"sample. {wide_tables.IF_A_MANIFEST}"
        )
    likelier = min(candidates, key=lambda name: named.is_one_of(name, named.PERSON_WORDS))
    if len(candidates) > 1:
        question = f"The labels may be in any of the columns {some(candidates)}"
        inference.ask(
            f"{question}. Name one with --set columns.label=NAME.", "columns.label", likelier
        )
    return likelier


def _could_be_classes(table: Table, name: str) -> bool:
    values = table.numbers.get(name, np.zeros(1))
    classes = table.codes(name).max() + 1
    return 2 <= classes <= len(table) / 2 and np.array_equal(values, np.rint(values))
