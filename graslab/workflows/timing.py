"""The measurements behind the papers' claims of speed."""

import time

from threadpoolctl import threadpool_limits

from graslab.compute.cache import Cache
from graslab.compute.study import Study
from graslab.methods import Recipe
from graslab.methods.matching import Matcher
from graslab.methods.model import fit
from graslab.report.claims import Claim
from graslab.results.folders import Timing

TIMED_PROBES = 64


def measure(claim: Claim, study: Study, cache: Cache | None = None) -> Timing:
    """The CPU time to match a study's first probes, once they are read and embedded."""
    (method,), trial = claim.method, study.trials[0]
    recipe = next(variant.recipe for variant in study.config.variants if variant.name == method)
    model = fit(recipe, trial.enrolled, store=cache)
    probes = trial.probes[:TIMED_PROBES]

    def seconds(variant: Recipe) -> float:
        points = model.pipeline.points(probes).unlabelled()  # anew, as points keep their searches
        with threadpool_limits(1):
            start = time.process_time()
            Matcher(variant.classify, model.gallery).score(points)
            return max(time.process_time() - start, time.get_clock_info("process_time").resolution)

    seconds(recipe)  # the first match embeds whatever the cache has lost
    slowed = seconds(recipe.with_parameters(**claim.slowed_by)) if claim.slowed_by else None
    return Timing(
        probes=len(probes),
        gallery=len(trial.gallery),
        seconds=seconds(recipe),
        slowed_seconds=slowed,
    )
