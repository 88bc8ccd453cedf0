"""Test the tests: plant a random sample of faults in the code that decides a number or a verdict.

    pip install cosmic-ray pytest-cov
    python scripts/mutate.py [--count 200] [--seed 0]

Cosmic Ray makes the mutants, in a copy of the checkout. Each meets the quick tests that run its
line, and those that survive are printed. It takes about an hour, so CI does not run it.
"""

import argparse
import ast
import difflib
import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import Queue
from tempfile import TemporaryDirectory
from typing import NamedTuple

from cosmic_ray.ast import ast_nodes, get_ast_from_path
from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names
from coverage import CoverageData

CHECKOUT = Path(__file__).parent.parent
TARGETS = {
    "trials and groups": [
        "evaluation/trials.py",
        "evaluation/selection.py",
        "inputs/copies.py",
        "inputs/groups.py",
        "inputs/leakage.py",
        "inputs/order.py",
        "steps/groups.py",
        "workflows/auditing.py",
    ],
    "selection": [
        "core/selection.py",
        "core/search_space.py",
        "core/splits.py",
        "core/scoring.py",
        "core/ensemble.py",
        "core/nystroem.py",
        "methods/selecting.py",
    ],
    "the ridge": ["steps/classify/ridge.py", "steps/classify/ridge_solutions.py"],
    "calibration and thresholds": [
        "core/calibration.py",
        "core/held_out.py",
        "core/open_set.py",
        "evaluation/open_set.py",
    ],
    "statistics": ["evaluation/statistics.py", "evaluation/dependence.py", "evaluation/ranks.py"],
    "the claims' rules": ["report/findings.py", "report/evidence.py", "report/verdicts.py"],
}
SECONDS_A_MUTANT = 40  # of tests; a mutant that only slower tests would kill counts as a survivor
HANG_SECONDS = 4 * SECONDS_A_MUTANT
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--tb=no"]


class Mutant(NamedTuple):
    area: str
    file: str
    line: int
    operator: str
    occurrence: int

    def code(self) -> str:
        original = (CHECKOUT / self.file).read_text()
        return mutate_code(original, get_operator(self.operator)(), self.occurrence)

    def __str__(self) -> str:
        before, after = (CHECKOUT / self.file).read_text().splitlines(), self.code().splitlines()
        changes = list(difflib.unified_diff(before, after, n=0, lineterm=""))[3:]
        return "\n    ".join([f"{self.file}:{self.line}", *(" ".join(c.split()) for c in changes)])


def mutants_in(area: str, file: str) -> Iterator[Mutant]:
    """List every mutation but those of type annotations, which change no behaviour."""
    annotations = [
        ((part.lineno, part.col_offset), (part.end_lineno, part.end_col_offset))
        for node in ast.walk(ast.parse((CHECKOUT / file).read_text()))
        for part in (getattr(node, "annotation", None), getattr(node, "returns", None))
        if part
    ]
    nodes = list(ast_nodes(get_ast_from_path(CHECKOUT / file)))
    for name in sorted(operator_names()):
        if not (operator := get_operator(name)).arguments():
            starts = [start for node in nodes for start, _ in operator().mutation_positions(node)]
            for occurrence, start in enumerate(starts):
                if not any(first <= start < last for first, last in annotations):
                    yield Mutant(area, file, start[0], name, occurrence)


def copy_of_the_checkout(folder: Path) -> Path:
    shutil.copytree(CHECKOUT, folder, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    return folder


def run_in(copy: Path, arguments: list[str], timeout: float | None = None) -> str:
    settings = {"PYTHONPATH": str(copy), "PYTHONDONTWRITEBYTECODE": "1", "OMP_NUM_THREADS": "1"}
    return subprocess.run(
        [*PYTEST, f"--basetemp={copy}-tmp", *arguments],
        cwd=copy,
        env=os.environ | settings,
        capture_output=True,
        text=True,
        timeout=timeout,
    ).stdout


def profile(copy: Path) -> tuple[dict[str, float], dict[str, dict[int, list[str]]]]:
    """Run the quick tests. Return the seconds of each, and the tests that run each line."""
    options = ["--cov=graslab", "--cov-context=test", "--cov-report=", "--durations=0", "-vv"]
    output = run_in(copy, ["tests", "-n", "auto", "--dist", "worksteal", *options])
    if failed := re.findall(r"(?m)^(?:FAILED|ERROR) .*", output):
        sys.exit("\n".join(["The tests must pass first.", *failed]))
    seconds: dict[str, float] = defaultdict(float)
    for duration, test in re.findall(r"(?m)^([\d.]+)s (?:call|setup) +(.*)$", output):
        seconds[test] += float(duration)
    (coverage := CoverageData(str(copy / ".coverage"))).read()
    tests_of = {}
    for file in (f"graslab/{name}" for names in TARGETS.values() for name in names):
        contexts = coverage.contexts_by_lineno(str(copy / file)).items()
        tests_of[file] = {n: [c.rpartition("|")[0] for c in own if c] for n, own in contexts}
    return seconds, tests_of


def in_order(tests: set[str], seconds: dict[str, float], kills: Counter[str]) -> list[str]:
    """Choose tests within the time allowed: proven ones first, then one of each, then the rest."""
    turns: Counter[str] = Counter()
    ranked = []
    for test in sorted(tests, key=lambda test: (seconds[test], test)):
        function = test.partition("[")[0]
        turn = 0 if "recorded_scores" in test else turns[function]
        ranked.append((-kills[test], turn, seconds[test], test))
        turns[function] += 1
    chosen, total = [], 0.0
    for *_, duration, test in sorted(ranked):
        if total + duration <= SECONDS_A_MUTANT:
            chosen.append(test)
            total += duration
    return chosen


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--killed", type=Path, help="records the killed, which a rerun then skips")
    options = parser.parse_args()
    files = [(area, f"graslab/{name}") for area, names in TARGETS.items() for name in names]
    every = [mutant for area, file in files for mutant in mutants_in(area, file)]
    sample = random.Random(options.seed).sample(every, options.count)
    killed = set()
    if options.killed and options.killed.exists():
        killed = {Mutant(*fields) for fields in json.loads(options.killed.read_text())}

    with TemporaryDirectory() as folder:
        copies: Queue[Path] = Queue()
        for number in range(options.jobs):
            copies.put(copy_of_the_checkout(Path(folder, str(number))))
        seconds, tests_of = profile(Path(folder, "0"))
        kills: dict[str, Counter[str]] = defaultdict(Counter)

        def try_out(mutant: Mutant) -> None:
            by_line = tests_of[mutant.file]
            # A line that runs on import, such as a constant's, bears on every test of its file.
            tests = set(by_line.get(mutant.line) or set().union(*by_line.values()))
            copy = copies.get()
            (copy / mutant.file).write_text(mutant.code())
            try:
                chosen = in_order(tests, seconds, kills[mutant.file])
                output = run_in(copy, ["-x", *chosen], HANG_SECONDS)
            except subprocess.TimeoutExpired:
                output = ""
            shutil.copy(CHECKOUT / mutant.file, copy / mutant.file)
            copies.put(copy)
            kills[mutant.file].update(re.findall(r"(?m)^FAILED (.*?)(?: - .*)?$", output))
            if re.search(r"(?m)^\d+ passed", output) and not re.search(r"\d error", output):
                print(f"Survived: {mutant}", flush=True)
            else:
                killed.add(mutant)

        with ThreadPoolExecutor(options.jobs) as threads:
            list(threads.map(try_out, [mutant for mutant in sample if mutant not in killed]))

    if options.killed:
        options.killed.write_text(json.dumps(sorted(killed)))
    for area in TARGETS:
        own = [mutant in killed for mutant in sample if mutant.area == area]
        print(f"{area}: {sum(own)} of {len(own)} killed")
    print(f"{len(killed.intersection(sample))} of {len(sample)} killed, drawn from {len(every)}.")


if __name__ == "__main__":
    main()
