"""Spherical harmonic images (section 4.2.1)."""

import numpy as np

from graslab.arrays import Array, Arrays
from graslab.errors import UserError
from graslab.steps.base import Features
from graslab.steps.decoded import Kind
from graslab.steps.features.relighting import by_person_and_light, model_of, relight

SHADOW_STEPS = 5


def light_directions(azimuths: Array, elevations: Array) -> Array:
    """Convert the lights' angles in degrees to unit vectors, (lights, 3).

    The last coordinate points at the camera.
    """
    a, e = np.radians(azimuths), np.radians(elevations)
    return np.column_stack([np.cos(e) * np.sin(a), np.sin(e), np.cos(e) * np.cos(a)])


def photometric_stereo(images: Array, lights: Array) -> Array:
    """Estimate each pixel's albedo times its normal, (n, 3), from images under known lights.

    The images are (lights, n), and the lights' directions are (lights, 3). The estimate is the
    least-squares b of I = b.s, over the lights s that the previous estimate faces.
    """
    outer_products = lights[:, :, None] * lights[:, None, :]
    is_lit = np.ones(images.shape)
    for _ in range(SHADOW_STEPS):
        scatter = np.tensordot(is_lit.T, outer_products, 1) + 1e-9 * np.eye(3)
        scaled_normals = np.linalg.solve(scatter, ((is_lit * images).T @ lights)[..., None])[..., 0]
        is_lit = (lights @ scaled_normals.T > 0).astype(float)
    return scaled_normals


def harmonic_images(scaled_normals: Array) -> Array:
    """Compute a face's nine spherical harmonic images, from each pixel's albedo times its normal.

    They come in the order of equation 4.5 of Lui's dissertation. The shape goes from (n, 3) to
    (n, 9).
    """
    albedo = np.linalg.norm(scaled_normals, axis=1)
    x, y, z = scaled_normals.T / albedo.clip(min=1e-30)
    first = np.sqrt(3 / (4 * np.pi))
    second = 3 * np.sqrt(5 / (12 * np.pi))
    harmonics = [
        np.full_like(x, 1 / np.sqrt(4 * np.pi)),
        *(first * x, first * y, first * z),
        np.sqrt(5 / (4 * np.pi)) / 2 * (2 * z**2 - x**2 - y**2),
        *(second * x * z, second * y * z, second / 2 * (x**2 - y**2), second * x * y),
    ]
    return albedo[:, None] * np.column_stack(harmonics)


class Harmonics(Features):
    """A step that turns a face image into a set: itself, and its nine spherical harmonic images.

    The method is that of Zhang and Samaras (2003). Photometric stereo gives the harmonic images of
    each training person, so the `azimuth` and `elevation` of the training lights must be known, in
    degrees. A new face gets its most probable harmonic images, by the model that `Relight` uses.
    """

    takes = ("image",)
    trains_on = ("label", "azimuth", "elevation")

    def train(self, arrays: Array, attributes: Arrays) -> Arrays:
        try:
            angles = np.column_stack([attributes["azimuth"], attributes["elevation"]]).astype(float)
        except ValueError:
            raise UserError("a light's 'azimuth' and 'elevation' must be in degrees.") from None
        person = np.unique(attributes["label"], return_inverse=True)[1]
        angles, light = np.unique(angles, axis=0, return_inverse=True)
        images = by_person_and_light(arrays, person, light.ravel(), least_lights=3)
        lights = light_directions(*angles.T)
        bases = np.array([harmonic_images(photometric_stereo(own, lights)) for own in images])
        return model_of(images, bases)

    def transform(self, array: Array, learnt: Arrays) -> Array:
        harmonics = relight(array.ravel().astype(float), learnt).T.reshape(-1, *array.shape)
        return np.concatenate([array[None], harmonics], dtype=np.float32)

    def gives(self, kind: Kind) -> Kind:
        return "set"
