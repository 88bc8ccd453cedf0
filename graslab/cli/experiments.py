"""The commands `run`, `reproduce` and `demo`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from graslab.cli import options, tables, terminal
from graslab.errors import UserError, listing, shell_word
from graslab.limits import CACHE_GB

DEMO = ("yaleb_protocol3", "feret_dup2", "kth_schuldt", "pie_separability")


def run(
    configs: Annotated[
        list[Path], Argument(metavar="CONFIG", help="A path, or a name from 'graslab list'.")
    ],
    data: options.Data = options.DATA,
    out: options.Out = options.RESULTS,
    overrides: options.Overrides = None,
    jobs: options.Jobs = None,
    synthetic: options.Synthetic = False,
    scheduler: options.Scheduler = None,
    device: options.Device = None,
    cache: options.CacheFolder = None,
    cache_size: options.CacheSize = CACHE_GB,
) -> None:
    """Run experiments, print their rank-one tables and store their results."""
    from graslab.config import loading
    from graslab.report.table_text import printouts
    from graslab.report.tables import of_result
    from graslab.workflows.running import run_all

    loaded = [loading.load(name, overrides or []) for name in configs]
    with terminal.engine(cache, cache_size, jobs, scheduler) as engine:
        for result in run_all(loaded, data, out, synthetic, engine):
            terminal.show(printouts(of_result(result)), fit=True)
            terminal.say(f"The result files are in {result.folder}")
            terminal.say(f"For a page of figures and details: {_report_command(result.folder)}\n")


def reproduce(
    data: options.Data = options.DATA,
    out: options.Out = options.RESULTS,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    cache: options.CacheFolder = None,
    cache_size: options.CacheSize = CACHE_GB,
    synthetic: options.Synthetic = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would run.")] = False,
    everything: Annotated[
        bool, Option("--all", help="Also run the sweeps, baselines and substitute data.")
    ] = False,
) -> None:
    """Run the two papers' main tables whose data is there, and judge their claims."""
    from graslab.compute.study import prepare
    from graslab.results.staging import check_writable
    from graslab.workflows import reproducing, running, timing

    agenda = reproducing.agenda(data, synthetic, everything)
    lacking = ", ".join(f"{name} ({fault})" for name, fault in agenda.lacking.items())
    advice = [f"Not usable in {data}: {lacking}. See: graslab data fetch NAME"] if lacking else []
    out, failures = out / "synthetic" if synthetic else out, []
    with terminal.engine(cache, cache_size, jobs, scheduler) as engine:
        if not (everything or synthetic):
            advice.append(reproducing.the_rest(agenda.deferred, engine.workers.count))
        if not agenda.ready:
            raise listing("None of the main tables has its data here.", advice)
        forecast = reproducing.forecast(agenda, engine.workers.count, synthetic)
        forecast.notes += advice
        terminal.show([forecast], fit=True)
        if dry_run:
            return
        for config in agenda.ready:
            check_writable(out / config.name)
        if not synthetic:
            timing.measure_once(out)
        with running.data_root(agenda.ready, data, synthetic, out) as root:
            for number, config in enumerate(agenda.ready, 1):
                terminal.say(f"[{number}/{len(agenda.ready)}] {config.name}: {config.title}")
                try:
                    running.run(prepare(config, root), out, engine, synthetic)
                except UserError as error:  # one failure does not stop the others
                    terminal.say(str(error))
                    failures.append(config.name)
    tables.table(["claims"], out)
    tables.report(["claims"], out)
    for sentence in advice:
        terminal.say(sentence)
    if failures:
        raise listing("These failed, for the reasons given above:", failures)


def demo(
    out: options.Out = options.RESULTS,
    jobs: options.Jobs = None,
    cache: options.CacheFolder = None,
    cache_size: options.CacheSize = CACHE_GB,
) -> None:
    """Run one experiment from each chapter on synthetic data, and write their report."""
    from graslab.config import loading
    from graslab.report.table_text import overview
    from graslab.workflows.running import run_all

    with terminal.engine(cache, cache_size, jobs) as engine:
        results = list(run_all([loading.load(name) for name in DEMO], Path(), out, True, engine))
    terminal.show([overview(results)])
    tables.report(list(DEMO), out / "synthetic")
    print("Next: 'graslab data fetch yaleb' and 'graslab reproduce', or 'graslab init YOUR_FOLDER'")


def _report_command(folder: Path) -> str:
    words = ["graslab", "report", folder.name]
    if folder.parent != options.RESULTS:
        words += ["--results", str(folder.parent)]
    return " ".join(map(shell_word, words))
