"""The keys of a config file. docs/configs.md describes them."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, NonNegativeInt

from graslab.evaluation.protocol import Values
from graslab.inputs.reader_options import StrictModel

Axes = dict[str, Annotated[list[Any], Field(min_length=1)]]


def as_list(value: Any) -> Any:
    """Turn a mapping into a list of one-item mappings, or text into a list of its names.

    Names are separated by commas or spaces. Any other value is returned unchanged.
    """
    if isinstance(value, dict):
        return [{name: parameters} for name, parameters in value.items()]
    return value.replace(",", " ").split() if isinstance(value, str) else value


class ConfigFile(StrictModel):
    """The top-level keys of a config file."""

    title: str = ""
    protocol: Any
    splits: Values = []  # the protocol's splits to run; by default, all
    methods: Annotated[list[Any], BeforeValidator(as_list), Field(min_length=1)]
    parameters: dict[str, Any] = {}  # for every method that has them
    sweep: Axes = {}  # every value is reported
    tune: Axes = {}  # cross-validation within each gallery selects a value
    leaderboard: bool = True  # whether its methods are listed on the leaderboard
    seed: NonNegativeInt = 0
