"""Opening the models that earlier releases saved."""

from typing import Any

from graslab.arrays import Arrays
from graslab.steps.factors import Choice, Factor, geometry_of

# The values with which later parameters do what release 0.2.0 did, by step.
AS_IN_FORMAT_1 = {
    "cdl": {"unit_length": False},
    "pixels": {"short": "loop"},
    "network": {"readout": "hidden"},
}
DESCRIBING_STEPS = {"views", "motion", "snippets", "summaries"}
EMBEDDINGS_OF_ARRAYS = {"members", "covariance", "ordered-set", "tangents"}
MIRROR_PHRASE = ", with its mirror image"


def from_format_1(header: dict[str, Any], arrays: Arrays) -> None:
    """Bring a header up to date, in place.

    Format 1 wrote a factor as "box:mirrored flow", and a choice as the phrase that tables print.
    Only `ridge` chose. Every other classifier used all descriptions, as the empty choice does.
    """
    own_steps = {step["step"] for step in header["steps"] if not step["plugin"]}
    for step in header["steps"]:
        step["parameters"] = AS_IN_FORMAT_1.get(step["step"], {}) | step["parameters"]
    for k, name in enumerate(header["factors"]):
        description, is_mirrored = "", False
        if own_steps & DESCRIBING_STEPS:
            is_mirrored = "mirrored " in name
            description, _, name = name.replace("mirrored ", "").rpartition(":")
        axes = arrays[f"shapes-{k}"].shape[1]
        geometry = "arrays" if own_steps & EMBEDDINGS_OF_ARRAYS else geometry_of(axes)
        header["factors"][k] = Factor(name, description.replace(":", "/"), geometry, is_mirrored)
    for step in header["steps"]:  # its descriptions by default were fewer
        if step["step"] == "summaries" and not step["parameters"].get("descriptions"):
            names = (factor.description.rpartition("/")[2] for factor in header["factors"])
            step["parameters"]["descriptions"] = list(dict.fromkeys(names))
    header["choice"] = Choice()
    if header["fitted"] == ["weights", "choice"]:
        header["fitted"], phrase = ["weights"], arrays["fitted-1"].item()
        descriptions = phrase.removesuffix(MIRROR_PHRASE).replace(":", "/").split(" + ")
        header["choice"] = Choice(descriptions=descriptions, mirrored=MIRROR_PHRASE in phrase)
