"""Steps as they are saved in a model: by name and parameters, and never as code."""

from importlib.metadata import entry_points
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from graslab.core.ensemble import Ensemble
from graslab.core.nystroem import Nystroem
from graslab.downloads.pretrained import CONFIG_FILE, USUAL_NETWORK, WEIGHT_FILES
from graslab.errors import UserError
from graslab.methods.keys import outside_files
from graslab.methods.named import GROUP, lookup, name_of, steps_for
from graslab.methods.recipe import Recipe
from graslab.networks import network
from graslab.networks.network import Pretrained
from graslab.steps import Step

WRAPPERS = {name_of(kind): kind for kind in (Ensemble, Nystroem)}  # built only by selection


class SavedStep(BaseModel):
    """One step in a model's file: its role, its name and its parameters."""

    model_config = ConfigDict(defer_build=True)

    role: str
    step: str
    plugin: str | None  # the installed method that provides this step, if it is not built in
    parameters: dict[str, Any]
    outside_files: str = ""  # identifies the step's pretrained weights, which are not saved

    @classmethod
    def of(cls, role: str, step: Step) -> Self:
        """Describe a step for saving. Raise if it is neither built in nor from a plug-in."""
        if isinstance(step, Pretrained):
            step = step.pinned()
        name = name_of(type(step))
        plugin = None
        if (WRAPPERS | steps_for(role)).get(name) is not type(step):
            installed = entry_points(group=GROUP).names
            plugin = next((n for n in installed if type(step) in map(type, lookup(n).steps)), None)
            if plugin is None:
                raise UserError(
                    f"{type(step).__name__} cannot be saved, as a model's file holds no code. "
                    "Install it as a plug-in first."
                )
        return cls(
            role=role,
            step=name,
            plugin=plugin,
            parameters=step.model_dump(mode="json"),
            outside_files=outside_files(step) if role in ("features", "embed") else "",
        )

    def step_itself(self) -> Any:
        """Rebuild the step. Raise if it is unknown, or if its pretrained weights have changed."""
        known = WRAPPERS | steps_for(self.role)
        if self.plugin:
            known = {name_of(type(step)): type(step) for step in lookup(self.plugin).steps}
        if self.step not in known:
            raise UserError(f"this model needs the step '{self.step}'. Upgrade graslab to open it.")
        step = known[self.step].model_validate(self.parameters)
        if self.outside_files and self.outside_files not in _accepted_files(step):
            raise UserError(
                f"this model's '{self.step}' was fitted with other network weights than those on "
                "this machine. Fit the model again."
            )
        return step


def saved_recipe(recipe: Recipe) -> list[SavedStep]:
    return list(map(SavedStep.of, recipe.roles, recipe.steps))


def recipe_of(steps: list[SavedStep]) -> Recipe:
    read, *features, embed, classify = (saved.step_itself() for saved in steps)
    return Recipe(read=read, features=features, embed=embed, classify=classify)


def _accepted_files(step: Step) -> list[str]:
    """List the digests of pretrained files that a saved model may have recorded for this step.

    Release 0.4.0 could leave out the default network's preprocessor, which changes no output.
    """
    if isinstance(step, Pretrained) and step.model == USUAL_NETWORK:
        return [
            outside_files(step),
            network.network_digest(step.folder, (CONFIG_FILE, WEIGHT_FILES)),
        ]
    return [outside_files(step)]
