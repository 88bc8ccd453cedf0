"""Speed and memory. The default part is `everything`; see docs/performance.md."""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_info

from scripts.benchmarks import (
    answers,
    any_data,
    audit,
    clips,
    coverage,
    defaults,
    everything,
    faces,
    kernels,
    large,
    papers,
    pictures,
    promises,
    recordings,
    rivals,
    runs,
    tables,
)

PARTS = {
    "everything": everything.measure,
    "kernels": kernels.measure,
    "faces": faces.faces,
    "crowd": faces.crowd,
    "series": defaults.series,
    "stills": any_data.pictures,
    "pictures": pictures.pictures,
    "held-out": pictures.held_out,
    "clips": clips.development,
    "held-out-clips": clips.held_out,
    "many-series": large.series,
    "many-pictures": large.pictures,
    "landmarks": large.landmarks,
    "query": large.query,
    "ucr": any_data.archives,
    "archive": any_data.whole_archive,
    "tables": tables.tables,
    "timelines": recordings.timelines,
    "audit": audit.on_noise,
    "audit-real": audit.on_real_data,
    "audit-time": audit.on_many_pictures,
    "maps": answers.maps,
    "cues": answers.cues,
    "suspects": answers.suspects,
    "promises": promises.promises,
    "impostors": promises.impostors,
    "photos": promises.photos,
    "weizmann": promises.weizmann,
    "baselines": papers.baselines,
    "claims": papers.claims,
    "coverage": coverage.measure,
    "grm": runs.grm,
    "resume": runs.resume,
    "plus": runs.plus,
    "feret": runs.feret,
    "video": runs.video,
    "scale": runs.scale,
    "rivals": rivals.measure,
    "report": papers.report,
    "reproduce": papers.reproduce,
}

parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {' '.join(PARTS)}")
parser.add_argument("--data", type=Path, default=os.environ.get("GRASLAB_DATA", "data"))
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"no part is named {unknown.pop()}")
blas = threadpool_info()[0]
print(f"{blas['internal_api']} {blas.get('architecture')}, {blas['num_threads']} threads")
for part in arguments.parts or ["everything"]:
    with TemporaryDirectory() as scratch:
        print(f"\n{part}", flush=True)
        for line in PARTS[part](arguments.data.absolute(), Path(scratch)):
            print(f"  {line}", flush=True)
