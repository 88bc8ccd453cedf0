"""An MkDocs hook that writes the reference's pages of commands and steps from the code."""

import inspect
import json
import logging

import griffe
import typer
from typer.testing import CliRunner

from graslab.cli import app
from graslab.methods.named import steps_for

ROLES = {
    "read": "Readers",
    "features": "Features",
    "embed": "Embeddings",
    "classify": "Classifiers",
}


def on_page_markdown(markdown: str, **_) -> str:
    for marker, write in {"<!-- commands -->": commands, "<!-- steps -->": steps}.items():
        if marker in markdown:
            markdown = markdown.replace(marker, write())
    return markdown


def commands() -> str:
    sections = []
    for words in command_lines(typer.main.get_command(app)):
        shown = CliRunner().invoke(app, [*words, "--help"], prog_name="graslab", terminal_width=80)
        sections.append(f"## {' '.join(['graslab', *words])}\n\n```text\n{shown.output}```")
    return "\n\n".join(sections)


def command_lines(command, words=()):
    """The words that name this command, and then those of each command below it."""
    yield words
    for name, below in getattr(command, "commands", {}).items():
        yield from command_lines(below, (*words, name))


def steps() -> str:
    sections = []
    for role, title in ROLES.items():
        sections.append(f"## {title}")
        sections += [step_section(name, step) for name, step in sorted(steps_for(role).items())]
    return "\n\n".join(sections)


def step_section(name: str, step: type) -> str:
    lines = [f"### {name}", "", *parts(step, "text"), ""]
    lines += [f"The class is `{step.__name__}`. Kinds of sample: {', '.join(step.takes)}.", ""]
    meanings = {
        attribute.name: " ".join(attribute.description.split()).replace("|", r"\|")
        for base in reversed(step.__mro__)
        if base.__module__.startswith("graslab")
        for attributes in parts(base, "attributes")
        for attribute in attributes
    }
    defaults = step.model_construct().model_dump(mode="json")
    for key in defaults.keys() - meanings.keys():
        logging.getLogger("mkdocs.hooks").warning(f"{step.__name__} does not document '{key}'.")
    if defaults:
        lines += ["| Parameter | Default | Meaning |", "|---|---|---|"]
        lines += [f"| `{k}` | {as_text(v)} | {meanings.get(k)} |" for k, v in defaults.items()]
    return "\n".join(lines)


def as_text(default: object) -> str:
    """As a config would give it, but with fractions rounded."""
    rounded = json.loads(json.dumps(default), parse_float=lambda text: float(f"{float(text):.4g}"))
    return json.dumps(rounded).replace('"', "").replace("null", "none")


def parts(owner: type, kind: str) -> list:
    """The sections of one kind in a class's own docstring."""
    docstring = griffe.Docstring(inspect.cleandoc(owner.__doc__ or ""))
    sections = docstring.parse("google", warnings=False)
    return [section.value for section in sections if section.kind.value == kind]
