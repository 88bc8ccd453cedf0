"""Generating Lambertian faces, with attached and cast shadows."""

import cv2
import numpy as np
from numpy.random import Generator

from graslab.arrays import Array, Size
from graslab.datasets.known.landmarks import YALE_LANDMARKS
from graslab.imaging.registration import to_pixels, warp, with_mouth

PHOTO = (128, 192)  # the width and height of an uncropped picture
CROPPED_VARIETY = 2  # to be told apart under so few lights, people must differ more
SIDE = 64
LANDMARKS = np.array([[0.32, 0.38], [0.68, 0.38], [0.5, 0.72]])  # eyes and mouth, as fractions


def texture(random: Generator, shape: tuple[int, int], sigma: float) -> Array:
    """Draw a field of smooth noise with unit variance."""
    noise = cv2.GaussianBlur(random.standard_normal(shape), (0, 0), sigma)
    return noise / noise.std()


def as_bytes(image: Array, random: Generator, noise: float = 2) -> Array:
    """Add Gaussian noise of standard deviation `noise` to an image, and clip it to uint8."""
    noisy = image + noise * random.standard_normal(image.shape, np.float32)
    return noisy.clip(0, 255).astype(np.uint8)


class Head:
    """The synthetic face of one person, as a height field and an albedo.

    Both are close to everyone else's, and `variety` scales the random texture that sets people
    apart.
    """

    def __init__(self, random: Generator, variety: float = 1) -> None:
        y, x = np.indices((SIDE, SIDE)) / SIDE

        def bump(cx: float, cy: float, sx: float, sy: float) -> Array:
            wide, tall, strength = random.uniform(0.85, 1.15, 3)
            return strength * np.exp(-(((x - cx) / sx / wide) ** 2) - ((y - cy) / sy / tall) ** 2)

        eyes = bump(0.32, 0.38, 0.07, 0.03) + bump(0.68, 0.38, 0.07, 0.03)
        brows = bump(0.31, 0.29, 0.1, 0.02) + bump(0.69, 0.29, 0.1, 0.02)
        skull = 24 * bump(0.5, 0.5, 0.42, 0.75) + 7 * bump(0.5, 0.55, 0.06, 0.11)
        self.height = skull - 1.5 * eyes + 0.25 * variety * texture(random, x.shape, 4)
        marks = 0.6 * eyes + 0.4 * brows + 0.4 * bump(0.5, 0.72, 0.13, 0.03)
        self.albedo = (1 - marks) * (0.75 + 0.05 * variety * texture(random, x.shape, 1.5))

    def lit(self, azimuth: float, elevation: float, ambient: float = 0.03) -> Array:
        """Render the face under a distant light, whose direction is given in degrees."""
        a, e = np.radians([azimuth, elevation])
        lx, ly, lz = np.sin(a) * np.cos(e), -np.sin(e), np.cos(a) * np.cos(e)
        dy, dx = np.gradient(self.height)
        shading = ((lz - dx * lx - dy * ly) / np.sqrt(1 + dx**2 + dy**2)).clip(min=0)
        for step in (2, 4, 7, 11):  # walk towards the light, and see whether the face is in the way
            ahead = np.array([[1, 0, -step * lx], [0, 1, -step * ly]])
            shading[cv2.warpAffine(self.height, ahead, (SIDE, SIDE)) > self.height + step * lz] = 0
        return 230 * self.albedo * (shading + ambient)

    def crop(
        self, random: Generator, size: Size, *light: float, frame: object = YALE_LANDMARKS
    ) -> Array:
        """Render the face tightly cropped, with its eyes and mouth slightly misaligned.

        `light` holds the arguments of `lit`. `frame` gives the places of the eyes and mouth in a
        data set's crops, as fractions.
        """
        target = to_pixels(np.array(frame) + random.normal(0, 0.008, (3, 2)), size)
        return as_bytes(warp(self.lit(*light), LANDMARKS * SIDE, target, size), random)

    def photo(self, random: Generator, size: Size, change: float) -> tuple[Array, Array]:
        """Render a loosely framed face, and return it with noisy coordinates of its eyes.

        `change`, from 0 to 1, sets how much the lighting and the skin vary.
        """
        azimuth, elevation = random.normal(0, 5 + 25 * change, 2)
        face = self.lit(azimuth, elevation, ambient=0.2) * 0.85
        face *= 1 + 0.1 * change * texture(random, (SIDE, SIDE), 1.5)
        eyes = size[0] * (np.array([[0.37, 0], [0.63, 0]]) + random.normal(0, 0.008, (2, 2)))
        eyes[:, 1] += 0.42 * size[1]
        image = warp(face, with_mouth(LANDMARKS[:2] * SIDE), with_mouth(eyes), size)
        noisy_image = as_bytes(image, random)
        marked_eyes = eyes + random.normal(0, 0.006 * size[0], (2, 2))
        return noisy_image, marked_eyes.round()
