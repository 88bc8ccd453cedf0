"""Every public name has its parameters, its shapes and an example. Pytest runs the examples."""

import inspect
import re
from dataclasses import fields

import pytest

import graslab
from graslab import estimators, geometry
from graslab.geometry.averages import KarcherMean, KMeans, TangentPCA
from graslab.methods import Model, Recipe
from graslab.testing import check_step

MODULES = [graslab, estimators, geometry, geometry.grassmann, geometry.stiefel, geometry.tensors]
MEMBERS = {
    Model: ["predict", "distances", "threshold", "remove", "save"],
    estimators.ImageClassifier: [
        "fit",
        "predict",
        "predict_proba",
        "decision_function",
        "distances",
    ],
}
EXPORTED = [getattr(module, name) for module in MODULES for name in module.__all__]
RECORDS = {KarcherMean, KMeans, TangentPCA} | {
    one for one in EXPORTED if hasattr(one, "__dataclass_fields__")
}
PUBLIC = [
    *dict.fromkeys(one for one in EXPORTED if callable(one) and one not in {*RECORDS, Model}),
    *(getattr(owner, name) for owner, names in MEMBERS.items() for name in names),
    Recipe,
    check_step,
]
SHAPE = re.compile(r"\((\.\.\.|[^()]*,[^()]*)\)")


def full_name(public):
    return f"{public.__module__}.{public.__qualname__}"


def section(public, title):
    found = re.search(rf"^{title}:\n((?:    .*\n?|\n)+)", inspect.getdoc(public) or "", re.M)
    return found[1] if found else ""


def entries(public, title):
    """The text of each name in a section such as Args."""
    _, *parts = re.split(r"^    \**(\w+): ", section(public, title), flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def is_array(annotation):
    return re.search(r"ndarray|ArrayLike", str(annotation))


@pytest.mark.parametrize("public", PUBLIC, ids=full_name)
def test_it_has_its_parameters_shapes_and_an_example(public):
    signature, described = inspect.signature(public), entries(public, "Args")
    assert list(described) == [name for name in signature.parameters if name != "self"]
    for name, text in described.items():
        is_any_shape = name == "t"  # the times along a geodesic
        if is_array(signature.parameters[name].annotation) and not is_any_shape:
            assert SHAPE.search(text), f"{name} lacks its shape"
    if inspect.isfunction(public) and signature.return_annotation is not None:
        assert (returns := section(public, "Returns"))
        assert SHAPE.search(returns) or not is_array(signature.return_annotation)
    assert ">>> " in section(public, "Examples")


@pytest.mark.parametrize("record", sorted(RECORDS, key=full_name), ids=full_name)
def test_what_is_returned_has_its_attributes(record):
    assert list(entries(record, "Attributes")) == [field.name for field in fields(record)]
