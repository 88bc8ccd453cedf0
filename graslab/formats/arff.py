"""Weka's ARFF format, split into cells of text.

SciPy's reader refuses accents, quoted commas and attributes of the type `string`, and liac-arff
refuses the relational attributes in which the UEA archive stores channels.
"""

import re
from typing import Any, NamedTuple

import numpy as np

from graslab.arrays import Array

QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
DECLARATION = re.compile(rf"(?im)^\s*@attribute\s+({QUOTED}|[^\s{{]+)\s*(\{{.*|\w+)")
NESTED_DECLARATIONS = re.compile(r"(?ims)(?<=\srelational)\s*$.*?^\s*@end\b[^\n]*")
TOKEN = re.compile(rf"{QUOTED}|[{{}}]|%.*|[^\s,{{}}%][^\t,{{}}%]*")
SPARSE_ENTRY = re.compile(rf"(\d+)\s+({QUOTED}|[^,}}]+)")
NEEDS_TOKENS = re.compile(r"""['"{%\t]""")
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
NUMERIC_TYPES = ("numeric", "real", "integer")


class Attribute(NamedTuple):
    """A column of an ARFF file. Its `kind` is numeric, nominal, string, date or relational."""

    name: str
    kind: str
    default: str  # the value where a sparse row gives none


def attributes_in(head: str) -> list[Attribute]:
    """List the attributes that a header declares, without those nested in a relational one."""
    attributes = []
    for name, declared in DECLARATION.findall(NESTED_DECLARATIONS.sub("", head)):
        if declared.startswith("{"):
            first_value = _unquoted(TOKEN.findall(declared)[1])
            attributes.append(Attribute(_unquoted(name), "nominal", first_value))
        else:
            kind = "numeric" if declared.lower() in NUMERIC_TYPES else declared.lower()
            attributes.append(Attribute(_unquoted(name), kind, "0"))
    return attributes


def label_position(attributes: list[Attribute]) -> int | None:
    """Find the column of labels: the last nominal attribute, or else a final string attribute."""
    nominal = [k for k, attribute in enumerate(attributes) if attribute.kind == "nominal"]
    if nominal:
        return nominal[-1]
    return len(attributes) - 1 if attributes[-1].kind == "string" else None


def cells_in(rows: list[str], attributes: list[Attribute]) -> Array:
    """Split dense or sparse rows into strings, (rows, attributes), without comments or weights."""
    cells = np.empty((len(rows), len(attributes)), object)
    for number, row in enumerate(rows):
        if row.startswith("{"):
            values = [attribute.default for attribute in attributes]
            for position, value in SPARSE_ENTRY.findall(row):
                values[int(position)] = _unquoted(value)
        elif NEEDS_TOKENS.search(row):
            tokens = [token for token in TOKEN.findall(row) if not token.startswith("%")]
            before_weight = tokens.index("{") if "{" in tokens else len(tokens)
            values = list(map(_unquoted, tokens[:before_weight]))
        else:
            values = list(map(str.strip, row.split(",")))
        if len(values) != len(attributes):
            raise ValueError(f"row {number + 1} has {len(values)} of {len(attributes)} values")
        cells[number] = values
    return cells


def numbers(cells: Any) -> Array:
    """Convert cells to floats, with NaN for a question mark."""
    texts = np.asarray(cells, object)
    return np.where(texts == "?", "nan", texts).astype(float)


def _unquoted(token: str) -> str:
    token = token.strip()
    if not token.startswith(("'", '"')):
        return token
    return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), token[1:-1])
