"""Interest points from a factorisation of a whole clip's motion (Wong and Cipolla 2007)."""

import numpy as np

from graslab.arrays import Array

PARTS, UPDATES = 20, 30
SIGMA, TAU, OUTER = 2, 1.5, 1.6  # the inner Gaussians, in pixels and frames; the outer's multiple
FAINTEST = 0.25  # of the strongest peak of the same image or course
STILL = 0.05  # a pixel takes no part if it never changes by this share of the greatest change


def factorised(motion: Array, parts: int) -> tuple[Array, Array]:
    """Non-negative courses (frames, parts) and images (parts, pixels) whose product is near it.

    These are Lee and Seung's updates for the squared error, from evenly spaced frames.
    """
    from sklearn.decomposition import non_negative_factorization

    starts = np.array_split(motion, min(parts, len(motion)))
    images = np.array([frames.mean(axis=0) for frames in starts]) + 0.1 * motion.mean()
    courses = np.ones((len(motion), len(images)), motion.dtype)
    if not motion.any():
        return courses, images
    return non_negative_factorization(
        motion, courses, images, len(images), init="custom", solver="mu", max_iter=UPDATES, tol=0
    )[:2]


def interest_points(clip: Array, most: int) -> Array:
    """The strongest pairs of a peak in a part's course and a blob in its image: (points, 3)."""
    motion = abs(np.diff(clip, axis=0, prepend=clip[:1])).reshape(len(clip), -1)
    is_moving = motion.max(axis=0) >= STILL * motion.max()
    courses, moving = factorised(motion[:, is_moving].astype(np.float32), PARTS)
    images = np.zeros((len(moving), len(is_moving)), np.float32)
    images[:, is_moving] = moving
    points, strengths = [], []
    for course, image in zip(courses.T, images.reshape(-1, *clip.shape[1:]), strict=True):
        (times, in_time), (places, in_space) = _peaks(course, TAU), _peaks(image, SIGMA)
        points.append(np.c_[times.repeat(len(places), axis=0), np.tile(places, (len(times), 1))])
        strengths.append(np.outer(in_time, in_space).ravel())
    return np.vstack(points)[np.argsort(-np.concatenate(strengths), kind="stable")[:most]]


def _peaks(values: Array, scale: float) -> tuple[Array, Array]:
    """The places and heights of the maxima of a difference of Gaussians; at least one."""
    from scipy.ndimage import gaussian_filter, maximum_filter

    response = gaussian_filter(values, scale) - gaussian_filter(values, OUTER * scale)
    is_peak = (response == maximum_filter(response, 3)) & (response > FAINTEST * response.max())
    is_peak.flat[response.argmax()] = True
    return np.argwhere(is_peak), response[is_peak]
