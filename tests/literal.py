"""The formulas as the papers print them: slow, in float64, one image and one pair at a time."""

from itertools import product

import cv2
import numpy as np


def basis(matrix):
    u, s, _ = np.linalg.svd(np.asarray(matrix, float), full_matrices=False)
    return u[:, s > 1e-9 * max(s[0], 1e-300)]


def chordal(a, b):
    cosines = np.linalg.svd(a.T @ b, compute_uv=False).clip(max=1)
    return np.sqrt(np.sum(1 - cosines**2) + abs(a.shape[1] - b.shape[1]))


def skew(m):
    return (m - m.T) / 2


def csq(z, y):
    """(4.36), through the two projections and the canonical metric."""
    identity = np.eye(len(y))
    metric = identity - y @ y.T / 2
    delta = y @ skew(y.T @ z) + (identity - y @ y.T) @ z
    lam = y @ skew(y.T @ z)
    return np.trace(delta.T @ metric @ delta) / (0.5 + np.trace(lam.T @ metric @ lam))


def gpm(a, b):
    """(6.10)."""
    spaces = [
        [basis(np.moveaxis(t, k, -1).reshape(-1, t.shape[k])) for k in range(t.ndim)]
        for t in (a, b)
    ]
    return np.sqrt(sum(chordal(x, y) ** 2 for x, y in zip(*spaces, strict=True)))


def grm_face(padded, m, cascade):
    """Algorithm 1, for a padded face and the parameters of the embedding `m`."""
    chips = []
    for steps in product((0, -1, 1), repeat=6):
        forward = np.eye(3)
        forward[:2] += np.reshape(steps, (2, 3)) * [m.linear, m.linear, m.shift]
        to_padded = 2 * (np.linalg.inv(forward)[:2] + np.array([0, 0, m.perturbations.margin]))
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        chips.append(cv2.warpAffine(padded, to_padded, m.size, flags=flags))
    mask = m.mask
    base = chips[0][mask].astype(float)
    order = np.argsort([np.sum((chip[mask] - base) ** 2) for chip in chips], kind="stable")
    nearest = np.array([chips[i] for i in order[: m.k + 1]])

    y, x = np.indices((m.gabor_window,) * 2) - m.gabor_window // 2
    k, sigma = m.gabor_frequency, m.gabor_sigma
    psi = k**2 / sigma**2 * np.exp(-(k**2) * (x**2 + y**2) / (2 * sigma**2))
    psi = psi * (np.exp(1j * k * y) - np.exp(-(sigma**2) / 2))
    vectors = []
    for chip in nearest:
        equalised = (np.bincount(chip[mask], minlength=256).cumsum() / mask.sum())[chip]
        real, imaginary = (cv2.filter2D(equalised, -1, part) for part in (psi.real, psi.imag))
        vectors.append(np.hypot(real, imaginary)[mask])

    def tangent(rows):
        return basis((rows[0] - rows[1:]).T)

    (columns, rows), (width, height) = m.grid, m.size
    w, h = width // columns, height // rows
    masked = nearest * mask
    regions = [
        masked[:, r * h : (r + 1) * h, c * w : (c + 1) * w].reshape(m.k + 1, -1).astype(float)
        for r, c in product(range(rows), range(columns))
        if not (r == rows - 1 and c in (0, columns - 1))
    ]
    holistic = [tangent(np.array(vectors[: k + 1])) for k in (*cascade.coarse, m.k)]
    return holistic, [tangent(region) for region in regions]


def grm_match(probe, gallery, m):
    """Algorithms 2 and 3. Returns the finalists in the order of each of the three GRMs."""
    alive = list(range(len(gallery)))
    sizes = [max(n, round(s * len(gallery))) for s, n in zip(m.keep, m.keep_at_least, strict=True)]
    for stage, size in enumerate([*sizes, None]):
        distances = {j: chordal(probe[0][stage], gallery[j][0][stage]) for j in alive}
        alive = sorted(alive, key=distances.get)[:size]
    votes = []
    for r, region in enumerate(probe[1]):
        votes.append(alive[np.argmin([chordal(region, gallery[j][1][r]) for j in alive])])
    local = sorted(alive, key=lambda j: -votes.count(j))
    combined = sorted(alive, key=lambda j: -[*votes, alive[0]].count(j))
    return alive, local, combined


def grm_plus_face(field, reach=2, region=10, stride=6, k=12):
    """A basis for each region of a (2, height, width) gradient."""
    padded = np.pad(field, ((0, 0), (reach, reach), (reach, reach)), mode="reflect")
    _, height, width = field.shape
    bases = []
    for y, x in product(
        range(0, height - region + 1, stride), range(0, width - region + 1, stride)
    ):
        copies = [
            padded[:, y + dy : y + dy + region : 2, x + dx : x + dx + region : 2].ravel()
            for dy, dx in product(range(2 * reach + 1), repeat=2)
        ]
        bases.append(basis(np.array([copy - copy.mean() for copy in copies]).T)[:, :k])
    return bases


def product_kernel(a, b):
    return np.mean([np.sum((x.T @ y) ** 2) / y.shape[1] for x, y in zip(a, b, strict=True)])


def ridge(gram, cross, labels, ridge=0.05):
    """(probes, classes), each class divided by the root of its relative size."""
    y = np.equal.outer(labels, np.unique(labels)).astype(float)
    sizes = y.sum(axis=0)
    return 1 - cross @ np.linalg.solve(gram + ridge * np.eye(len(gram)), y) / np.sqrt(
        sizes / sizes.mean()
    )
