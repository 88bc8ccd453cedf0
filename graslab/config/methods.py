"""The `methods` of a config: from names, steps and flat keys to recipes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from graslab import limits
from graslab.config import documents
from graslab.config.documents import Document, Location
from graslab.config.schema import ConfigFile
from graslab.errors import UserError, error_context, suggest
from graslab.methods.named import MethodLike, is_predictions, lookup, steps_for
from graslab.methods.recipe import ROLES, Recipe, expected_reader
from graslab.steps import Step

Setting = tuple[Any, str]  # a value, and the place that gave it
Settings = dict[str, Setting]


@dataclass(frozen=True, eq=False)
class Variant:
    """A method at one point of the sweep: a row of the tables.

    Attributes:
        candidates: The recipes that cross-validation selects among, by their tuned values.
            Without `tune` there is one.
        tuned: The values on offer, by parameter.
    """

    name: str
    swept: dict[str, str]
    candidates: dict[str, Recipe]
    tuned: dict[str, list[str]]

    @property
    def recipe(self) -> Recipe:
        """The first candidate, which has the same kinds of step as all."""
        return next(iter(self.candidates.values()))


@dataclass(frozen=True)
class ListedMethod:
    """One item of `methods`."""

    name: str
    recipe: Recipe
    settings: Settings

    def parameter(self, key: str) -> str | None:
        """Its parameter that a key means: the key is one, or is `method.parameter`."""
        parameter = key.removeprefix(f"{self.name}.")
        return parameter if parameter in self.recipe.parameters else None

    def own(self, settings: Settings) -> Settings:
        return {p: setting for key, setting in settings.items() if (p := self.parameter(key))}


def variants(
    document: Document, file: ConfigFile, forced: Settings, extra: Mapping[str, MethodLike]
) -> Iterator[Variant]:
    """From weakest to strongest: `parameters`, the method's own, `sweep` or `tune`, and `--set`."""
    common, sweep, tune = (
        _settings(document, getattr(file, key), (key,)) for key in ("parameters", "sweep", "tune")
    )
    entries = list(_entries(document, file, forced, extra))
    common, forced = (_without_steps(settings, entries) for settings in (common, forced))
    optional = common | tune
    if _is_override(document.place(("methods",))):  # the file's keys may be for its own methods
        optional = {key: given for key, given in optional.items() if _is_override(given[1])}
    _check_keys(optional | sweep | forced, entries)
    if prod(map(len, [*file.sweep.values(), *file.tune.values()])) > limits.SWEEP_POINTS:
        at = ("tune" if tune else "sweep",)
        raise document.error(at, f"past the limit of {limits.SWEEP_POINTS} combinations.")
    for entry in entries:
        fixed = entry.own(forced)
        if in_both := sorted(entry.own(sweep).keys() & entry.own(tune)):
            raise document.error(("tune",), f"'{in_both[0]}' is in 'sweep' too. Keep it in one.")
        free = {key: axis for key, axis in entry.own(tune).items() if key not in fixed}
        for point in _combinations(entry, sweep, fixed):
            settings = entry.own(common) | entry.settings | entry.own(point) | fixed
            candidates = {
                _in_words(values): _configured(entry, settings | values, document.origin)
                for values in _combinations(entry, free, {})
            }
            swept = {key: shown(value) for key, (value, _) in point.items()}
            tuned = {key: list(map(shown, values)) for key, (values, _) in free.items()}
            yield Variant(entry.name, swept, candidates, tuned)


def _is_override(place: str) -> bool:
    return place.startswith("--set ")


def _in_words(settings: Settings) -> str:
    return ", ".join(f"{key}={shown(value)}" for key, (value, _) in settings.items())


def shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(shown, value))}]"
    return "null" if value is None else str(value)


def _settings(document: Document, values: Mapping[str, Any], at: Location) -> Settings:
    return {key: (value, document.place((*at, key))) for key, value in values.items()}


def _combinations(entry: ListedMethod, axes: Settings, fixed: Settings) -> Iterator[Settings]:
    """Of the axes that are this method's parameters. One that is fixed keeps just that value."""
    choices = {
        key: [fixed[parameter]] if parameter in fixed else [(value, place) for value in values]
        for key, (values, place) in axes.items()
        if (parameter := entry.parameter(key))
    }
    return (dict(zip(choices, point, strict=True)) for point in product(*choices.values()))


def _check_keys(settings: Settings, entries: list[ListedMethod]) -> None:
    for key, (_, place) in settings.items():
        if not any(entry.parameter(key) for entry in entries):
            known = {
                f"{entry.name}.{parameter}" if "." in key else parameter
                for entry in entries
                for parameter in entry.recipe.parameters
            }
            hint = suggest(key, known | {"seed", "methods"})
            raise UserError(f"{place}: no method here has the key '{key}'. {hint}")


def _configured(entry: ListedMethod, settings: Settings, origin: str) -> Recipe:
    for key, (_, place) in settings.items():
        if key not in (known := entry.recipe.parameters):
            raise UserError(f"{place}: {entry.name}: unknown key '{key}'. {suggest(key, known)}")
    steps = [_checked(step, entry.name, settings, origin) for step in entry.recipe.steps]
    return entry.recipe.with_steps(steps)


def _checked(step: Step, name: str, settings: Settings, origin: str) -> Step:
    own = {key: value for key, (value, _) in settings.items() if key in type(step).model_fields}
    try:
        return step.with_parameters(**own)
    except ValidationError as error:
        at, message = documents.explain(type(step), error)
        place = settings[str(at[0])][1] if at and at[0] in settings else origin
        raise UserError(f"{place}: {name}: {message}") from None


def _entries(
    document: Document, file: ConfigFile, forced: Settings, extra: Mapping[str, MethodLike]
) -> Iterator[ListedMethod]:
    is_list, names = isinstance(document.content["methods"], list), set()
    for position, item in enumerate(file.methods):
        at: Location = ("methods", position) if is_list else ("methods",)
        item = {item: None} if isinstance(item, str) else item
        if not isinstance(item, dict) or len(item) != 1:
            raise document.error(at, "write a method as 'name', or 'name: {parameter: value}'.")
        ((name, given),) = item.items()
        if not isinstance(given := given or {}, dict):
            raise document.error(at, f"write the parameters as '{name}: {{parameter: value}}'.")
        if is_predictions(name):
            name, given = Path(name).stem, {"method": name} | given
        if name in names:
            raise document.error(at, f"'{name}' is listed twice. Use 'other: {{method: {name}}}'.")
        names.add(name)
        settings = _settings(document, given, (*at, name))
        based_on, _ = settings.pop("method", (None, ""))
        if is_predictions(based_on) and not _is_override(document.place(("methods",))):
            based_on = Path(document.origin).parent / based_on
        steps = _settings(document, file.parameters, ("parameters",)) | settings
        steps |= {key.removeprefix(f"{name}."): setting for key, setting in forced.items()}
        steps = {role: steps[role] for role in ROLES if role in steps}
        with error_context(document.place((*at, name))):
            is_new = based_on is None and {"embed", "classify"} <= set(given)
            base = None if is_new else lookup(str(based_on or name), extra)
        recipe = _composed(base, steps, name)
        yield ListedMethod(
            name, recipe, {key: s for key, s in settings.items() if key not in ROLES}
        )


def _without_steps(settings: Settings, entries: list[ListedMethod]) -> Settings:
    roles = {key for entry in entries for role in ROLES for key in (role, f"{entry.name}.{role}")}
    return {key: setting for key, setting in settings.items() if key not in roles}


def _composed(base: Recipe | None, given: Settings, name: str) -> Recipe:
    """A recipe of named steps, or a known one with some of its steps replaced."""
    if base and not given:
        return base
    steps: dict[str, Any] = {role: getattr(base, role) for role in ROLES} if base else {}
    new: list[Step] = []
    for role, (value, place) in given.items():
        items = value if role == "features" and isinstance(value, list) else [value]
        own = [_step(role, item, name, place) for item in items if item or role != "features"]
        steps[role] = own if role == "features" else own[0]
        new += own
    expected = expected_reader(new)
    if "read" not in given and expected and type(expected) is not type(steps.get("read")):
        steps["read"] = expected
    with error_context(f"{place}: {name}"):
        return Recipe(**steps)


def _step(role: str, item: Any, name: str, place: str) -> Step:
    """From `span`, or from `span: {dimension: 5}`."""
    item = {item: {}} if isinstance(item, str) else item
    if not isinstance(item, dict) or len(item) != 1:
        raise UserError(f"{place}: write '{role}' as 'step', or 'step: {{parameter: value}}'.")
    ((step, parameters),) = item.items()
    if step not in (known := steps_for(role)):
        raise UserError(f"{place}: unknown step '{step}' for '{role}'. {suggest(step, known)}")
    try:
        return known[step].model_validate(parameters or {})
    except ValidationError as error:
        raise UserError(f"{place}: {name}: {documents.explain(known[step], error)[1]}") from None
