"""Each method against its formula, and on degenerate samples."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from graslab import steps
from graslab.baselines.dcc import rotations, scatter
from graslab.compute.plan import block_size
from graslab.datasets.synthetic import motions
from graslab.geometry import ordered_basis
from graslab.imaging.fields import normalised_gradient
from graslab.imaging.filters import local_binary_patterns
from graslab.methods import Recipe, lookup
from graslab.methods.named import METHODS
from graslab.steps import Unchanged, point_store, points
from graslab.steps.classifier import Cost
from graslab.steps.classify import cascade, perturbations, ridge, stiefel
from graslab.steps.features import relighting
from tests import literal
from tests.conftest import (
    distances,
    fitted,
    gallery_of,
    gestures,
    portraits,
    predicted,
    probes_of,
    samples,
    scores_of,
    selected,
    under_light,
)


def test_csq_and_cghp_are_their_projections(random):
    z = random.normal(size=(3, 30, 4))
    y = np.stack([ordered_basis(m) for m in random.normal(size=(5, 30, 4))])
    assert_allclose(stiefel.csq(z, y), [[literal.csq(a, b) for b in y] for a in z])
    assert_allclose(stiefel.csq(y, y), [[literal.csq(a, b) for b in y] for a in y], atol=1e-12)
    assert_allclose(stiefel.cghp(z, y), [[np.sum((a - b @ b.T @ a) ** 2) for b in y] for a in z])


def test_relighting_is_the_map_estimate(random):
    """Against (4.14) to (4.30) in loops, with no Woodbury identity."""
    x, novel = random.uniform(size=(12, 5, 7)), random.uniform(size=7)
    b = x[:, relighting.select_lights(x.mean(axis=0), 3)].mT
    s = np.array([[np.linalg.lstsq(b[p], image)[0] for image in x[p]] for p in range(12)])
    spread = np.mean(np.sum((x - x.mean(axis=(0, 1))) ** 2, axis=-1))
    alpha = np.exp(-np.sum((novel - x) ** 2, axis=-1) / (2 * spread))
    s_hat = np.average(s.reshape(-1, 3), 0, alpha.ravel())
    means, deviations, gamma = [], [], []
    for k in range(5):
        mean = s[:, k].mean(axis=0)
        squared = np.sum((s[:, k] - mean) ** 2, axis=1)
        errors = x[:, k] - b @ mean
        means.append(np.average(errors, 0, np.exp(-squared / (2 * squared.mean()))))
        deviations.append(np.sqrt(np.mean((errors - means[-1]) ** 2, axis=0)))
        gamma.append(np.exp(-np.sum((s_hat - mean) ** 2) / (2 * squared.mean())))
    mu = np.average(means, 0, gamma)
    variance = np.mean((deviations - mu) ** 2, axis=0)
    for i, ours in enumerate(relighting.relight(novel, relighting.train_model(x, 3))):
        precision = np.linalg.inv(np.cov(b[:, i].T))
        right = (novel[i] - mu[i]) / variance[i] * s_hat + precision @ b[:, i].mean(axis=0)
        assert_allclose(
            ours, np.linalg.solve(np.outer(s_hat, s_hat) / variance[i] + precision, right)
        )


def test_light_selection_drops_the_least_varied():
    assert relighting.select_lights(np.array([[0.0], [5], [10], [4]]), 2).tolist() == [0, 2]


SMALL_GRM = {"size": "30x35", "k": 12, "coarse": (3, 6), "keep_at_least": (8, 5)}


def test_the_three_grms_rank_as_the_plain_algorithms(random):
    known, asked = portraits(random, 12, 0, 45)
    names = ("grm-holistic", "grm-local", "grm-combined")
    models = [fitted(name, known, range(12), "image", **SMALL_GRM) for name in names]
    first, steps = models[0], (models[0].recipe.embed, selected(models[0]).classifier)
    plain = [literal.grm_face(face["padded"], *steps) for face in gallery_of(first)]
    ours = np.stack([distances(model, asked[:5]) for model in models], axis=1)
    for face, rows in zip(probes_of(first, asked[:5]), ours, strict=True):
        probe = literal.grm_face(face["padded"], *steps)
        expected = literal.grm_match(probe, plain, selected(first).classifier)
        assert_array_equal(rows.argsort()[:, :5], expected)
        best = expected[0][0]
        assert rows[0, best] == pytest.approx(literal.chordal(probe[0][2], plain[best][0][2]), 1e-5)


def test_grm_keeps_exact_ties_and_finds_itself(random):
    (faces,) = portraits(random, 2, 0)
    settings = {"size": "30x35", "k": 8, "coarse": (4,), "keep_at_least": (2,)}
    model = fitted("grm-combined", [faces[0]] * 4 + [faces[1]], range(5), "image", **settings)
    (row,) = distances(model, faces[:1])
    assert row[:4].tolist() == [24] * 4  # no votes, and a holistic distance of exactly 0
    assert row[4] > 24


def test_grm_leaves_out_as_a_smaller_gallery_would(random):
    faces = [face for row in portraits(random, 4, 0, 20, 40) for face in row]
    model = fitted("grm-combined", faces, np.arange(12) % 4, "image", **SMALL_GRM)
    groups = np.array([0] * 5 + [1] * 4 + [2] * 3)
    allowed, probes = np.not_equal.outer(groups, groups), gallery_of(model).unlabelled()
    ours = selected(model).leave_out(probes, gallery_of(model), allowed).distances
    for row, kept in enumerate(allowed):
        alone = selected(model).classifier.score(
            probes.take([row]), gallery_of(model).take(kept), {}
        )
        assert_allclose(ours[row, kept], alone[0], atol=1e-4)


def test_grm_plus_is_its_plain_formula(random):
    (known, more, asked), labels = portraits(random, 3, 0, 20, 40), np.array([0, 1, 2, 0, 0])
    known += [more[0], more[0][:, ::-1]]
    model = fitted("grm-plus", known, labels, "image", size="28x34", coordinates=0)

    def point(face):
        chip = next(model.fitted.encoder.arrays(samples([face], "image"), features=0))[
            steps.Factor()
        ]
        return literal.grm_plus_face(normalised_gradient(chip, 3))

    gallery, probes = [point(face) for face in known], [point(face) for face in asked]
    gram, cross = (
        [[literal.product_kernel(a, b) for b in gallery] for a in s] for s in (gallery, probes)
    )
    ours = scores_of(model, asked)
    assert_allclose(ours.distances, literal.ridge(np.array(gram), cross, labels), atol=1e-4)
    assert ours.matches[0].tolist() == [
        3,
        1,
        2,
    ]  # of the first person, the image under the nearer light


def test_tangent_distances_are_least_squares(random):
    x, y = random.normal(size=(2, 30))
    t, u = np.linalg.qr(random.normal(size=(2, 30, 4))).Q
    assert perturbations.one_sided(x, t, y) == pytest.approx(np.linalg.lstsq(t, y - x)[1][0])
    both = np.linalg.lstsq(np.hstack([t, u]), y - x)[1][0]
    assert perturbations.two_sided(x, t, y, u) == pytest.approx(both)
    assert perturbations.two_sided(x, t, y, t) == pytest.approx(perturbations.one_sided(x, t, y))


def test_pruned_brute_force_is_exact(random):
    asked, known = portraits(random, 3, 0, 30)
    model = fitted("brute-force", known, range(3), "image", size="30x35")
    sides = probes_of(model, asked), gallery_of(model)
    x, y = ([model.recipe.embed.vectors(face, 728) for face in side] for side in sides)
    expected = [[1 - np.corrcoef(a, b)[:729, 729:].max() for b in y] for a in x]
    assert_allclose(distances(model, asked), expected, atol=1e-6)


def test_brute_force_without_warps_is_correlation(random):
    asked, known = portraits(random, 3, 0, 30)
    model = fitted("brute-force", known, range(3), "image", size="30x35", warps=0)
    sides = probes_of(model, asked), gallery_of(model)
    x, y = ([model.recipe.embed.vectors(face, 0)[0] for face in side] for side in sides)
    assert_allclose(distances(model, asked), 1 - np.corrcoef(x, y)[:3, 3:], atol=1e-6)


RAW_GPM = replace(lookup("gpm"), read=Unchanged())


@pytest.mark.parametrize("shape", [(6, 5, 4), (3, 4, 3, 2)])
def test_gpm_of_any_order_is_the_plain_formula(shape, random):
    tensors = random.normal(size=(4, *shape))
    tensors[0, 2:] = tensors[0, 0]  # a looped clip has a lower rank
    expected = [[literal.gpm(a, b) for b in tensors] for a in tensors]
    assert_allclose(
        distances(fitted(RAW_GPM, tensors, range(4), "clip"), tensors), expected, atol=1e-5
    )


def test_a_gallery_in_tiles_ranks_as_a_whole_one(random, monkeypatch):
    centre = random.normal(size=(2, 6, 5, 4))
    rivals = centre[0] + 3e-7 * random.normal(size=(9, 6, 5, 4))
    others = [rivals[k // 4] if k % 4 == 0 else random.normal(size=(6, 5, 4)) for k in range(36)]
    model, probes = fitted(RAW_GPM, others, range(36), "clip"), [centre[0] + 0.1 * centre[1]]
    whole = distances(model, probes)
    monkeypatch.setattr(points, "TILE_BYTES", 12 * gallery_of(model).point_bytes)
    assert_array_equal(distances(model, probes).argsort(), whole.argsort())


def test_a_kernel_in_tiles_is_the_whole_one(random, monkeypatch):
    clips = gestures(random, 0, 1, 2, 0, 1, 2, 0)
    whole = distances(fitted("gpm-plus", clips, np.arange(7) % 3, "clip"), clips[:5])
    point_bytes = gallery_of(fitted("gpm-plus", clips[:1], [0], "clip")).point_bytes
    for module in (points, point_store):
        monkeypatch.setattr(module, "KERNEL_TILE_BYTES", 3 * point_bytes)
    model = fitted("gpm-plus", clips, np.arange(7) % 3, "clip")
    assert len(gallery_of(model).store.gram_tiles()) == 6
    assert_allclose(distances(model, clips[:5]), whole, atol=1e-5)


def test_ridge_leaves_out_as_refitting_would(random):
    labels, people = np.array([0, 1, 2] * 3 + [0, 0, 3]), np.arange(12) // 3
    model = fitted("gpm-plus", gestures(random, *labels), labels, "clip")
    candidate, gallery = selected(model), gallery_of(model)
    probes, allowed = gallery.unlabelled(), np.not_equal.outer(people, people)
    plain = candidate.refitted(probes, gallery, allowed)
    ours = candidate.leave_out(probes, gallery, allowed)
    assert_allclose(ours.distances, plain.distances, atol=1e-5)
    assert np.isinf(ours.distances[9:, 3]).all()  # the last person took that class with them
    assert_array_equal(ours.matches[:9], plain.matches[:9])


def test_left_out_residuals_are_those_of_refitting(random):
    x, labels = random.normal(size=(12, 5)), np.arange(12) % 3
    gram, y = x @ x.T + np.eye(12), np.eye(3)[labels]
    for groups in (np.arange(12), np.arange(12) % 5):
        ours = ridge.left_out_residuals(np.linalg.inv(gram), labels, groups)
        for out in np.equal.outer(np.unique(groups), groups):
            weights = np.linalg.solve(gram[np.ix_(~out, ~out)], y[~out])
            assert_allclose(ours[out], y[out] - gram[np.ix_(out, ~out)] @ weights)


def test_gpm_plus_mirrors_only_where_left_and_right_are_alike(random):
    turns = np.array([0, 1, 2] * 3)  # left, right, contract
    clips = gestures(random, *turns)
    assert not selected(fitted("gpm-plus", clips, turns, "clip")).representations.mirrored
    assert selected(fitted("gpm-plus", clips, turns // 2, "clip")).representations.mirrored


def test_a_small_class_is_not_drowned_by_large_ones(random):
    lights = np.linspace(-60, 60, 12)
    *many, one, asked = portraits(random, 8, *lights, 0, 50)
    known = [face for row in many for face in row[:4]] + one[4:]
    model = fitted("grm-plus", known, [0, 1, 2, 3] * 12 + [4, 5, 6, 7], "image")
    assert predicted(model, asked).tolist() == list(range(8))


@pytest.mark.parametrize(
    "name",
    [name for name, one in METHODS.items() if "set" in one.takes and not one.takes_apart("set")]
    + ["image-plus", "correlation"],
)
def test_the_size_of_a_set_is_not_its_class(name, random):
    labels = np.arange(36) % 3
    known, asked = ([random.uniform(0, 255, (3 * 2**c, 8, 8)) for c in labels] for _ in range(2))
    model = fitted(name, known[:18], labels[:18], "set", size="8x8")
    assert np.mean(predicted(model, asked) == labels) < 0.6


def test_large_sets_get_a_dimension_at_which_spans_need_not_meet(random):
    spans = random.normal(size=(2, 3, 36))
    sets = [
        random.normal(size=(40, 3)) @ spans[k % 2] + random.normal(0, 0.1, (40, 36))
        for k in range(6)
    ]
    model = fitted("msm", sets[:2], [0, 1], "set")
    assert distances(model, sets[2:]).min() > 0
    assert predicted(model, sets[2:]).tolist() == [0, 1, 0, 1]


def test_the_scatter_of_dcc_is_that_of_its_canonical_vectors(random):
    scaled, bases = random.normal(size=(4, 9, 3)), np.linalg.qr(random.normal(size=(4, 6, 3))).Q
    pairs, terms = np.array([[0, 1, 2], [0, 3, 1], [1, 3, 1], [2, 3, 1]]), []
    for i, j in [(0, 1), (0, 3), (1, 0), (3, 1), (3, 2)]:
        left, _, right = np.linalg.svd(bases[i].T @ bases[j])
        difference = scaled[i] @ left - scaled[j] @ right.T
        terms.append(difference @ difference.T)
    found = scatter(scaled.mT, pairs, rotations(bases.mT, pairs))
    assert_allclose(found, np.mean(terms, axis=0), atol=1e-12)


def test_uniform_patterns_by_hand():
    ramp, spot = np.tile(np.arange(7, dtype=np.float32), (7, 1)), np.zeros((7, 7), np.float32)
    spot[3, 3] = 9
    assert len(np.unique(local_binary_patterns(ramp, 2))) == 1
    assert local_binary_patterns(spot, 2)[1, 1] == 0  # all neighbours darker
    assert local_binary_patterns(-spot, 2)[1, 1] == 57  # all brighter
    spot[3, [1, 5]] = 10
    assert local_binary_patterns(spot, 2)[1, 1] == 58  # four transitions


def test_tensor_cca_finds_a_clip_in_itself(random):
    clips = random.uniform(size=(3, 10, 8, 8))
    found = distances(
        fitted("tcca", clips, range(3), "clip", size="8x8", frames=10, correlations=3), clips
    )
    assert_allclose(np.diag(found), 0, atol=1e-6)
    assert found[0, 1] > 0.1


@pytest.mark.slow
@pytest.mark.parametrize("name", METHODS)
def test_every_method_recognises_easy_samples_despite_a_blank_one(
    name, random, a_network_without_torch
):
    """The blank has a class of its own: it scores finitely, and is not everyone's neighbour."""
    kind, training = METHODS[name].takes[0], []
    if kind == "image":
        asked, *known = portraits(random, 3, 2, 0, 4)
        known, blank = known[0] + known[1], np.zeros((48, 42))
        for light, row in enumerate(portraits(random, 8, *range(-50, 51, 10))):
            for sample in samples(row, "image"):
                training.append(replace(sample, attributes=under_light(sample.name, light)))
    elif kind == "set":
        shapes = random.normal(0, 0.3, (3, 5, 4))
        views = [np.stack(list(motions.turntable(random, shape, 8))) for shape in shapes]
        sets = [view + random.normal(0, 10, view.shape) for view in views * 3]
        asked, known, blank = sets[:3], sets[3:], np.zeros((8, 32, 32))
    elif kind == "clip":
        asked, known = gestures(random, 0, 4, 8), gestures(random, 0, 4, 8, 0, 4, 8)
        blank = np.stack([known[0][0]] * 20)
    else:
        waves = [
            np.sin(np.outer(np.linspace(0, 3 + 4 * (k % 3), 30 + k), [1, 2])) for k in range(9)
        ]
        asked, known, blank = waves[:3], waves[3:], np.zeros((30, 2))
    # The still clip lies near a tangent bundle's poles, and attracts one resampled probe.
    looped = {"short": "loop"} if name == "tangent-bundle" else {}
    model = fitted(name, [*known, blank], [0, 1, 2, 0, 1, 2, 3], kind, training, **looped)
    assert np.isfinite(distances(model, [blank, 0 * blank])).all()
    assert 3 not in predicted(model, asked)
    assert np.sum(predicted(model, asked) == [0, 1, 2]) >= 2


def test_probes_have_no_labels(random):
    model = fitted("euclidean", np.eye(2)[:, None], [0, 1], "image")
    for probes in (gallery_of(model).unlabelled(), probes_of(model, [[[1]]])):
        with pytest.raises(AttributeError, match="probes have no labels"):
            _ = probes.labels


@pytest.mark.parametrize("matcher", [steps.CSQ, steps.CGHP, steps.Novelty])
def test_swapping_probe_and_gallery_transposes_the_matrix(matcher, random):
    sets = random.uniform(size=(5, 4, 30))
    printed, swapped = (
        Recipe(embed=steps.OrderedSet(), classify=matcher(swap=swap)) for swap in (False, True)
    )
    expected = distances(fitted(printed, sets[:2], [0, 1], "set"), sets[2:]).T
    assert_allclose(distances(fitted(swapped, sets[2:], [0, 1, 2], "set"), sets[:2]), expected)


@pytest.mark.parametrize(
    ("probes", "workers", "sizes"),
    [(552, 2, [276] * 2), (700, 2, [175] * 4), (1920, 2, [320] * 6), (552, 8, [69] * 8)],
)
def test_grm_rebuilds_its_gallery_in_few_blocks_that_keep_all_workers_busy(probes, workers, sizes):
    cost = Cost(cascade.BLOCK, 0, worthwhile_block=cascade.BLOCK)
    size = block_size(probes, [cost], False, workers, siblings=1)
    assert [size] * (probes // size) == sizes


@pytest.mark.parametrize(("method", "modes"), [("gpm", [0, 1, 2]), ("gm", [0])])
def test_with_all_angles_every_direction_that_a_clip_lacks_is_a_right_angle(random, method, modes):
    clips = random.uniform(0, 255, (3, 8, 6, 6))
    clips[:2, 5:] = clips[:2, :3]  # looped, so that the frames span five directions
    model = fitted(method, clips, range(3), "clip", frames=8, size="6x6", all_angles=True)

    def squared_distance(a, b, mode):
        rows = [np.moveaxis(clip, mode, 0).reshape(clip.shape[mode], -1) for clip in (a, b)]
        projectors = [np.linalg.pinv(matrix, 1e-6) @ matrix for matrix in rows]
        return a.shape[mode] - np.trace(projectors[0] @ projectors[1])

    expected = [[sum(squared_distance(a, b, m) for m in modes) for b in clips] for a in clips]
    assert expected[0][0] == pytest.approx(3)
    assert_allclose(distances(model, clips) ** 2, expected, atol=1e-3)
