"""Imports point up the list of layers in docs/extending.md, and never form a circle."""

import ast
import re
from graphlib import TopologicalSorter

from graslab import digests
from tests.conftest import CHECKOUT

FOUNDATIONS = ["arrays", "errors", "limits", "digests", "ownership"]


def imported_by(path):
    """Every dotted name that a file imports, also within functions or only for its types."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def module_graph():
    """Without the package's root, which imports nothing until it is asked to."""
    files = {
        ".".join(path.relative_to(CHECKOUT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in CHECKOUT.glob("graslab/**/*.py")
    }
    del files["graslab"]
    return {
        module: {n if n in files else n.rpartition(".")[0] for n in imported_by(path)}
        & files.keys()
        for module, path in files.items()
    }


GRAPH = module_graph()


def test_there_is_no_import_circle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(GRAPH)


def test_imports_point_up_the_documented_layers():
    table = (CHECKOUT / "docs/extending.md").read_text("utf-8").partition("## The layers")[2]
    rows = [
        re.findall(r"`(\w+)", row.split("|")[1]) for row in table.splitlines() if row[:3] == "| `"
    ]
    depth = {name: k for k, row in enumerate([FOUNDATIONS, *rows, ["__main__"]]) for name in row}
    downward = [
        (module, other)
        for module, others in GRAPH.items()
        for other in others
        if depth[other.split(".")[1]] > depth[module.split(".")[1]]
    ]
    assert downward == []


def test_cache_keys_follow_every_import():
    assert [module for module in GRAPH if GRAPH[module] - digests.imports_of(module)] == []


def test_no_test_imports_another():
    names = {name for path in CHECKOUT.glob("tests/*.py") for name in imported_by(path)}
    assert [name for name in names if name.startswith("tests.test_")] == []


def imports_within(*folders):
    paths = (path for folder in folders for path in CHECKOUT.glob(f"graslab/{folder}/**/*.py"))
    return {name for path in paths for name in imported_by(path)}


def test_the_core_knows_arrays_alone():
    own = {"geometry", "imaging", "steps", "core"}
    names = imports_within(*own)
    layers = {name.split(".")[1] for name in names if name.startswith("graslab.")}
    assert layers <= own | {"arrays", "errors", "limits"}
    assert not {name.split(".")[0] for name in names} & {"pandas", "yaml", "PIL", "av", "os"}
    assert "graslab.errors.notice" not in names


def test_other_peoples_methods_use_only_the_public_interface():
    modules = {name.rpartition(".")[0] for name in imports_within("baselines")}
    of_steps = {
        module for module in modules if module.startswith(("graslab.steps", "graslab.core"))
    }
    assert of_steps == {"graslab.steps", "graslab.steps.parameters"}


def test_the_manual_names_types_that_exist():
    table = (CHECKOUT / "docs/extending.md").read_text("utf-8").partition("## The types")[2]
    named = set(re.findall(r"`([A-Z]\w+)`", table.partition("\n## ")[0]))
    code = "".join(path.read_text("utf-8") for path in CHECKOUT.glob("graslab/**/*.py"))
    assert named <= set(re.findall(r"(?m)^class (\w+)", code))
