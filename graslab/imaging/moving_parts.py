"""Interest points from a factorisation of a whole clip's motion (Wong and Cipolla 2007)."""

import numpy as np

from graslab.arrays import Array

PARTS = 20  # the components of the factorisation
UPDATES = 30  # its iterations
SIGMA, TAU = 2, 1.5  # the inner scales of a difference of Gaussians, in pixels and in frames
OUTER = 1.6  # the outer scale, as a multiple of the inner
PEAK_THRESHOLD = 0.25  # as a share of the strongest peak in the same image or time course
STILL = 0.05  # a pixel is left out if it never changes by this share of the greatest change


def factorised(motion: Array, parts: int) -> tuple[Array, Array]:
    """Factorise a clip's motion, (frames, pixels), by non-negative matrix factorisation.

    Return the time courses, (frames, parts), and the images, (parts, pixels). This uses Lee and
    Seung's updates for the squared error, starting from the means of equal runs of frames.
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
    """Find interest points where a part of the clip's motion peaks in both time and space.

    Each pairs a peak in a part's time course with a blob in that part's image. Return the frame,
    row and column of at most `most` of the strongest, (points, 3).
    """
    motion = abs(np.diff(clip, axis=0, prepend=clip[:1])).reshape(len(clip), -1)
    is_moving = motion.max(axis=0) >= STILL * motion.max()
    courses, moving = factorised(motion[:, is_moving].astype(np.float32), PARTS)
    images = np.zeros((len(moving), len(is_moving)), np.float32)
    images[:, is_moving] = moving
    points, strengths = [], []
    for course, image in zip(courses.T, images.reshape(-1, *clip.shape[1:]), strict=True):
        times, time_peaks = _peaks(course, TAU)
        places, space_peaks = _peaks(image, SIGMA)
        points.append(np.c_[times.repeat(len(places), axis=0), np.tile(places, (len(times), 1))])
        strengths.append(np.outer(time_peaks, space_peaks).ravel())
    strongest = np.argsort(-np.concatenate(strengths), kind="stable")[:most]
    return np.vstack(points)[strongest]


def _peaks(values: Array, scale: float) -> tuple[Array, Array]:
    """Return the positions and heights of a difference of Gaussians' maxima: at least one."""
    from scipy.ndimage import gaussian_filter, maximum_filter

    response = gaussian_filter(values, scale) - gaussian_filter(values, OUTER * scale)
    is_peak = (response == maximum_filter(response, 3)) & (
        response > PEAK_THRESHOLD * response.max()
    )
    is_peak.flat[response.argmax()] = True
    return np.argwhere(is_peak), response[is_peak]
