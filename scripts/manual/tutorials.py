"""Follow the tutorials, and renew the output and the pictures that they show.

A `python` block is executed, and so is each line of a `console` block that starts with `$`. An
`sh` block is only shown, since it needs real data. Output that ends in `...` is cut short at its
first blank line. Run this without `graslab[deep]`, as the tutorials assume.
"""

import os
import re
import shlex
import subprocess
import sys
from contextlib import chdir
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

DOCS = Path(__file__).resolve().parents[2] / "docs"
PAGES = sorted((DOCS / "tutorials").glob("*.md"))
BLOCK = re.compile(r"```(python|console)\n(.*?)```", re.S)
COLOURS = 64


def follow(page: Path, run_command) -> str:
    """Run a page in the working folder, and return its text with what the commands printed."""
    names = {"__name__": "__main__"}

    def renewed(block: re.Match) -> str:
        language, code = block.groups()
        if language == "python":
            exec(code, names)
            return block[0]
        lines = []
        for command in re.findall(r"^\$ graslab (.*)", code, re.M):
            printed = run_command(shlex.split(command)).strip().splitlines()
            lines += [f"$ graslab {command}", *map(str.rstrip, printed)]
        if code.endswith("\n...\n"):
            lines = [*takewhile(bool, lines), "..."]
        return "\n".join(["```console", *lines, "```"])

    return BLOCK.sub(renewed, page.read_text("utf-8"))


def pictures_drawn(page: Path) -> dict[str, list[Path]]:
    """For each picture that the page shows, the files of that name in the working folder."""
    shown = re.findall(r"\(\.\./pictures/(.+?)\)", page.read_text("utf-8"))
    return {name: sorted(Path().rglob(name)) for name in shown}


def publish(drawn: Path) -> None:
    """Copy a picture into the manual, with a palette that makes it several times smaller."""
    with Image.open(drawn) as picture:
        reduced = picture.convert("RGB").quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1)
    reduced.save(DOCS / "pictures" / drawn.name, optimize=True)


def in_a_terminal(arguments: list[str]) -> str:
    command = [sys.executable, "-u", "-m", "graslab", *arguments]
    printed = subprocess.check_output(command, stderr=subprocess.STDOUT, encoding="utf-8")
    printed = printed.replace(f"{Path.cwd()}{os.sep}", "")
    return re.sub(r".*%, about \d+ s left\n", "", printed)  # a terminal shows a passing bar


if __name__ == "__main__":
    for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        with TemporaryDirectory() as folder, chdir(folder):
            os.environ["GRASLAB_CACHE"] = str(Path(folder, "cache"))
            page.write_text(follow(page, in_a_terminal), "utf-8")
            for name, files in pictures_drawn(page).items():
                if not files:
                    sys.exit(f"{page.name} shows {name}, but draws only {[*Path().rglob('*.png')]}")
                publish(files[0])
