"""Make `.venv-NAME` with graslab in it, unless it is up to date, and run Python there.

Usage: environment.py NAME EXTRAS [ARGUMENT...]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent


def main(name, extras="", *arguments):
    folder = CHECKOUT / f".venv-{name}"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    wanted, installed = (CHECKOUT / "pyproject.toml").read_bytes(), folder / "pyproject.toml"
    if not installed.exists() or installed.read_bytes() != wanted:
        print(f"Installing graslab into {folder}", file=sys.stderr)
        venv.create(folder, clear=True, symlinks=os.name != "nt", with_pip=True)
        install = ["install", "--quiet", "--disable-pip-version-check", "--editable", f".{extras}"]
        if status := subprocess.call([python, "-m", "pip", *install], cwd=CHECKOUT):
            return status
        installed.write_bytes(wanted)
    return subprocess.call([python, *arguments], cwd=CHECKOUT) if arguments else 0


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("graslab needs Python 3.11 or newer.")
    sys.exit(main(*sys.argv[1:]))
