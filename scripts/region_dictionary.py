"""Learn the dictionary that `shifted-regions` takes its coordinates in, from generated images.

Stored models depend on the shipped file, which therefore never changes. This records how it was
made: python -m scripts.region_dictionary FILE
"""

import sys

import cv2
import numpy as np

from graslab.datasets.synthetic.heads import Head
from graslab.geometry.kernels import triangles
from graslab.steps import Gradient, ShiftedRegions

IMAGES, ATOMS, SIZE = 150, 128, (64, 72)
ENLARGEMENT, LEAVES = 4, 400


def dead_leaves(random: np.random.Generator) -> np.ndarray:
    """Overlapping ellipses of all sizes, which have the edges and blur of natural images."""
    width, height = ENLARGEMENT * SIZE[0], ENLARGEMENT * SIZE[1]
    image = np.full((height, width), 128, np.float32)
    for _ in range(LEAVES):
        radius = 8 / np.sqrt(random.uniform(0.004, 1))
        centre = int(random.uniform(0, width)), int(random.uniform(0, height))
        radii = int(radius), int(radius * random.uniform(0.3, 1))
        cv2.ellipse(
            image, centre, radii, random.uniform(0, 180), 0, 360, random.uniform(40, 220), -1
        )
    image = cv2.GaussianBlur(image, (0, 0), random.uniform(2, 6))
    noisy = image + random.normal(0, 2, image.shape).astype(np.float32)
    return cv2.resize(noisy, SIZE, interpolation=cv2.INTER_AREA)


def learn() -> np.ndarray:
    """(entries, atoms): the leading eigenvectors of the projectors' second moments."""
    random = np.random.default_rng(0)
    lights = random.uniform([-50, -20], [50, 20], (IMAGES, 2))
    images = [Head(random, 2).crop(random, SIZE, *light).astype(np.float32) for light in lights]
    images += [dead_leaves(random) for _ in range(IMAGES)]
    bases = [ShiftedRegions().bases(Gradient().transform(image, {})) for image in images]
    projectors = triangles(np.concatenate(bases)[:, None])
    return np.linalg.eigh((projectors.T @ projectors).astype(float))[1][:, ::-1][:, :ATOMS]


if __name__ == "__main__":
    np.save(sys.argv[1], learn().astype(np.float16))
