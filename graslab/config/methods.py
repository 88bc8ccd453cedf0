"""Building recipes from a config's `methods`, with its `parameters`, `sweep` and `tune`."""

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
    """A method with one combination of the values of `sweep`, which is one row of the tables.

    Attributes:
        candidates: The recipes that cross-validation selects among, by their tuned values.
            Without `tune` there is one.
        tuned: The values that `tune` lists, by parameter.
    """

    name: str
    swept: dict[str, str]
    candidates: dict[str, Recipe]
    tuned: dict[str, list[str]]

    @property
    def recipe(self) -> Recipe:
        """The first candidate recipe. All the candidates have the same kinds of step."""
        return next(iter(self.candidates.values()))


@dataclass(frozen=True)
class ListedMethod:
    """One item of a config's `methods`: its name, its recipe and the parameters given with it."""

    name: str
    recipe: Recipe
    settings: Settings

    def parameter(self, key: str) -> str | None:
        """Return the parameter of this method that a config's key names, or None.

        The key is either the parameter's own name or `method.parameter`.
        """
        parameter = key.removeprefix(f"{self.name}.")
        return parameter if parameter in self.recipe.parameters else None

    def own(self, settings: Settings) -> Settings:
        """Select the settings that apply to this method, keyed by their bare parameter names."""
        selected = {}
        for key, setting in settings.items():
            parameter = self.parameter(key)
            if parameter:
                selected[parameter] = setting
        return selected


def variants(
    document: Document, file: ConfigFile, forced: Settings, extra: Mapping[str, MethodLike]
) -> Iterator[Variant]:
    """Yield each of a config's methods at each combination of the values of `sweep`.

    A parameter may be set in several places. From weakest to strongest, they are `parameters`, the
    method's own entry, `sweep` or `tune`, and the `--set` overrides in `forced`.
    """
    common = _settings(document, file.parameters, ("parameters",))
    sweep = _settings(document, file.sweep, ("sweep",))
    tune = _settings(document, file.tune, ("tune",))
    entries = list(_entries(document, file, forced, extra))
    common = _without_steps(common, entries)
    forced = _without_steps(forced, entries)
    optional = common | tune
    if _is_override(document.place(("methods",))):
        # The file's keys may belong to the methods that were replaced, so they go unchecked.
        optional = {key: given for key, given in optional.items() if _is_override(given[1])}
    _check_keys(optional | sweep | forced, entries)
    if prod(map(len, [*file.sweep.values(), *file.tune.values()])) > limits.SWEEP_POINTS:
        at = ("tune" if tune else "sweep",)
        raise document.error(at, f"past the limit of {limits.SWEEP_POINTS} combinations.")
    for entry in entries:
        fixed = entry.own(forced)
        in_both = sorted(entry.own(sweep).keys() & entry.own(tune))
        if in_both:
            raise document.error(
                ("tune",),
                f"'{in_both[0]}' is under both 'sweep' and 'tune'. Remove it from one of them.",
            )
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
    """Format a parameter's value as a config would write it."""
    if isinstance(value, list):
        return f"[{', '.join(map(shown, value))}]"
    return "null" if value is None else str(value)


def _settings(document: Document, values: Mapping[str, Any], at: Location) -> Settings:
    """Pair each value with the file and line, or the option, that gave it, for error messages.

    `at` is the path of keys to `values` within the document.
    """
    return {key: (value, document.place((*at, key))) for key, value in values.items()}


def _combinations(entry: ListedMethod, axes: Settings, fixed: Settings) -> Iterator[Settings]:
    """Iterate over the grid of hyperparameter values that apply to one method.

    `axes` lists the values to try for each key, and keys that the method lacks are skipped. A
    parameter that is in `fixed` takes only that value.
    """
    choices = {}
    for key, (values, place) in axes.items():
        parameter = entry.parameter(key)
        if not parameter:
            continue
        if parameter in fixed:
            choices[key] = [fixed[parameter]]
        else:
            choices[key] = [(value, place) for value in values]
    return (dict(zip(choices, point, strict=True)) for point in product(*choices.values()))


def _check_keys(settings: Settings, entries: list[ListedMethod]) -> None:
    """Raise if a setting is a parameter of none of the methods."""
    for key, (_, place) in settings.items():
        if not any(entry.parameter(key) for entry in entries):
            known = set()
            for entry in entries:
                prefix = f"{entry.name}." if "." in key else ""
                known |= {prefix + parameter for parameter in entry.recipe.parameters}
            hint = suggest(key, known | {"seed", "methods"})
            raise UserError(f"{place}: no method here has the key '{key}'. {hint}")


def _configured(entry: ListedMethod, settings: Settings, origin: str) -> Recipe:
    """Return a method's recipe with these settings applied to its steps."""
    for key, (_, place) in settings.items():
        known = entry.recipe.parameters
        if key not in known:
            raise UserError(f"{place}: {entry.name}: unknown key '{key}'. {suggest(key, known)}")
    steps = [_configured_step(step, entry.name, settings, origin) for step in entry.recipe.steps]
    return entry.recipe.with_steps(steps)


def _configured_step(step: Step, name: str, settings: Settings, origin: str) -> Step:
    """Return a method's step with those of the settings applied that are its parameters.

    An error names the line or option that gave a bad value.
    """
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
    """Parse each item of a config's `methods` into a name, a recipe and its own settings."""
    is_list = isinstance(document.content["methods"], list)
    names = set()
    for position, item in enumerate(file.methods):
        at: Location = ("methods", position) if is_list else ("methods",)
        if isinstance(item, str):
            item = {item: None}
        if not isinstance(item, dict) or len(item) != 1:
            raise document.error(at, "write a method as 'name', or 'name: {parameter: value}'.")
        ((name, given),) = item.items()
        given = given or {}
        if not isinstance(given, dict):
            raise document.error(at, f"write the parameters as '{name}: {{parameter: value}}'.")
        if is_predictions(name):
            given = {"method": name} | given
            name = Path(name).stem
        if name in names:
            raise document.error(
                at,
                f"'{name}' is listed twice. Give the second another name, as in 'other: "
                f"{{method: {name}}}'.",
            )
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
        recipe = _composed_recipe(base, steps, name)
        parameters = {key: setting for key, setting in settings.items() if key not in ROLES}
        yield ListedMethod(name, recipe, parameters)


def _without_steps(settings: Settings, entries: list[ListedMethod]) -> Settings:
    """Drop the settings that replace a whole step, such as `embed`, and keep the parameters."""
    roles = {key for entry in entries for role in ROLES for key in (role, f"{entry.name}.{role}")}
    return {key: setting for key, setting in settings.items() if key not in roles}


def _composed_recipe(base: Recipe | None, given: Settings, name: str) -> Recipe:
    """Build a recipe from the given steps, and take any others from `base`, if there is one."""
    if base and not given:
        return base
    steps: dict[str, Any] = {role: getattr(base, role) for role in ROLES} if base else {}
    new: list[Step] = []
    for role, (value, place) in given.items():
        if role == "features":
            items = value if isinstance(value, list) else [value]
            steps[role] = [_step(role, item, name, place) for item in items if item]
            new += steps[role]
        else:
            steps[role] = _step(role, value, name, place)
            new.append(steps[role])
    expected = expected_reader(new)
    if "read" not in given and expected and type(expected) is not type(steps.get("read")):
        steps["read"] = expected
    with error_context(f"{place}: {name}"):
        return Recipe(**steps)


def _step(role: str, item: Any, name: str, place: str) -> Step:
    """Build a step from its entry in a config, such as `span` or `span: {dimension: 5}`."""
    if isinstance(item, str):
        item = {item: {}}
    if not isinstance(item, dict) or len(item) != 1:
        raise UserError(f"{place}: write '{role}' as 'step', or 'step: {{parameter: value}}'.")
    ((step, parameters),) = item.items()
    known = steps_for(role)
    if step not in known:
        raise UserError(f"{place}: unknown step '{step}' for '{role}'. {suggest(step, known)}")
    try:
        return known[step].model_validate(parameters or {})
    except ValidationError as error:
        raise UserError(f"{place}: {name}: {documents.explain(known[step], error)[1]}") from None
