"""Decoding picture files to what a viewer shows, with values from 0 to 255."""

import bz2
import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence
from PIL.TiffImagePlugin import BITSPERSAMPLE, PHOTOMETRIC_INTERPRETATION, PLANAR_CONFIGURATION

from graslab import limits
from graslab.arrays import Array, Size
from graslab.errors import UserError
from graslab.formats.files import UNREADABLE, suffix

FORMATS = ["JPEG", "PNG", "PPM", "TIFF", "BMP", "GIF", "WEBP", "AVIF", "JPEG2000", "DIB", "PCX"]
FORMATS += ["SUN", "TGA"]
ANIMATED = frozenset([".apng", ".avif", ".gif", ".png", ".tif", ".tiff", ".webp"])
SIXTEEN_TO_EIGHT_BITS = 257
WHITE_IS_ZERO, SEPARATE_PLANES = 0, 2  # values of TIFF's tags


def read_image(path: Path, colour: bool = False) -> Array:
    """Read a picture, turned upright, as float32 values from 0 to 255.

    The shape is (height, width), or (height, width, 3) in RGB. 16-bit values are scaled to that
    range, and keep their fractions.
    """
    return read_levels(path, colour).astype(np.float32, copy=False)


def read_levels(path: Path, colour: bool = False) -> Array:
    """Read a picture as `read_image` does, but leave an opaque 8-bit picture as uint8."""
    with _opened(path) as (picture, file):
        return _displayed_pixels(picture, file, colour)


def levels_of(picture: Image.Image) -> Array:
    """Convert an open Pillow image to the pixels that reading its file would give.

    A grey image stays grey. Any other becomes RGB, with its palette looked up if it has one.
    """
    has_colour = Image.getmodebase(picture.mode) != "L" or picture.mode == "P"
    return _displayed_pixels(picture, None, colour=has_colour)


def animation_frames(path: Path, colour: bool = False) -> Iterator[tuple[Array, float | None]]:
    """Yield each frame of an animation, or page of a stack, with its time in seconds or None."""
    with _opened(path) as (picture, _):
        seconds = 0.0
        for frame in ImageSequence.Iterator(picture):
            limits.check_pixels(path, *frame.size)
            pixels = _displayed_pixels(frame, None, colour)
            milliseconds = frame.info.get("duration")
            yield pixels, seconds if milliseconds else None
            seconds += (milliseconds or 0) / 1000


def is_animated(path: Path) -> bool:
    """Tell whether a picture file has a second frame of the same size, and not just a thumbnail."""
    if suffix(path) not in ANIMATED:
        return False
    try:
        with _opened(path) as (picture, _):
            if picture.format == "MPO" or not getattr(picture, "is_animated", False):
                return False
            size = picture.size
            picture.seek(1)
            return picture.size == size
    except UserError:
        return False  # decoding will report this file, together with any other unreadable ones


def size_of(path: Path) -> Size | None:
    """Return the width and height in a picture's header, or None if it cannot be read."""
    try:
        with _opened(path) as (picture, _):
            return picture.size
    except UserError:
        return None


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Image.Image, IO[bytes]]]:
    """Open a picture, and yield it with its file object.

    Any failure to decode it while it is open becomes a `UserError` that names the file.
    """
    if suffix(path) in UNREADABLE:
        raise UserError(f"{path}: this format cannot be read; convert it to PNG or JPEG")
    try:
        with warnings.catch_warnings(action="ignore"), _open_decompressed(path) as file:
            picture = _open_picture(file)
            limits.check_pixels(path, *picture.size)
            yield picture, file
    except UserError:
        raise
    except Image.DecompressionBombError:
        raise UserError(f"{path}: past the limit of {limits.IMAGE_PIXELS:,} pixels") from None
    except Image.UnidentifiedImageError:
        raise UserError(f"{path}: empty, or not an image") from None
    except NotImplementedError as error:
        raise UserError(f"{path}: {error}") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, LookupError, TypeError,
            struct.error) as error:  # fmt: skip
        raise UserError(f"{path}: damaged or cut short ({error})") from None


def _open_decompressed(path: Path) -> IO[bytes]:
    """Open a file as a binary stream, and decompress it if it is a `.bz2`.

    Pillow is given a stream, because it scrambles a rotated TIFF that it memory-maps by its name.
    """
    if path.suffix.lower() != ".bz2":
        return path.open("rb")
    with bz2.open(path) as file:
        content = file.read(limits.DECOMPRESSED_BYTES + 1)
    limits.check_unpacked(path, len(content))
    return io.BytesIO(content)


def _open_picture(file: IO[bytes]) -> Image.Image:
    """Open a stream as a picture in one of `FORMATS`, or else as HEIF."""
    try:
        return Image.open(file, formats=FORMATS)
    except Image.UnidentifiedImageError:
        import pillow_heif  # not registered as a plug-in, which would change Pillow for other code

        file.seek(0)
        if not pillow_heif.is_supported(file):
            raise
        return pillow_heif.HeifImageFile(file)


def _displayed_pixels(picture: Image.Image, file: IO[bytes] | None, colour: bool) -> Array:
    """Decode a picture as a viewer shows it: upright, opaque, and with values from 0 to 255.

    16-bit colour keeps its precision only if `file` is given and the picture is stored upright.
    """
    tags = getattr(picture, "tag_v2", {})
    is_16_bit_tiff = max(tags.get(BITSPERSAMPLE, [8])) > 8
    has_bands = len(picture.getbands()) > 1
    if is_16_bit_tiff and has_bands and tags.get(PLANAR_CONFIGURATION) == SEPARATE_PLANES:
        raise NotImplementedError("a 16-bit TIFF in separate planes cannot be read; save it as PNG")
    is_16_bit_rgb = picture.mode in ("RGB", "RGBA") and (
        is_16_bit_tiff or _has_16_bit_tiles(picture)
    )
    needs_reorienting = picture.getexif().get(ExifTags.Base.Orientation, 1) != 1
    picture.load()
    upright = ImageOps.exif_transpose(picture) if needs_reorienting else picture

    if upright.mode.startswith(("I", "F")):
        pixels: Array = np.asarray(upright, np.float32)
        if upright.mode.startswith("I"):
            pixels = pixels / SIXTEEN_TO_EIGHT_BITS
            if tags.get(PHOTOMETRIC_INTERPRETATION) == WHITE_IS_ZERO:
                pixels = 255 - pixels
        return np.dstack([pixels] * 3) if colour else pixels

    opacity = None
    if upright.has_transparency_data:
        upright = upright.convert("RGBA")
        opacity = np.asarray(upright.getchannel("A"), np.float32) / 255
    if file and is_16_bit_rgb and not needs_reorienting:
        pixels = _read_16_bit_colour(file, colour)
    else:
        pixels = np.asarray(upright.convert("RGB" if colour else "L"))
    return pixels if opacity is None else _on_background(pixels, opacity)


def _has_16_bit_tiles(picture: Image.Image) -> bool:
    """Tell whether a picture is a PNG or a PPM that stores 16 bits for each channel."""
    tiles = str(getattr(picture, "tile", ""))
    return {"PNG": ";16" in tiles, "PPM": "65535" in tiles}.get(picture.format or "", False)


def _read_16_bit_colour(file: IO[bytes], colour: bool) -> Array:
    """Decode a 16-bit colour picture with OpenCV, as Pillow keeps only each value's high byte."""
    file.seek(0)
    flags = cv2.IMREAD_ANYDEPTH | (cv2.IMREAD_COLOR_RGB if colour else cv2.IMREAD_GRAYSCALE)
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), flags)
    if pixels is None:
        raise NotImplementedError("this 16-bit form cannot be read; save it as PNG")
    return pixels.astype(np.float32) / SIXTEEN_TO_EIGHT_BITS


def _on_background(pixels: Array, opacity: Array) -> Array:
    """Composite a transparent picture onto white, or onto black if all that is visible is white."""
    if (opacity == 1).all():
        return pixels
    is_all_white = (pixels[opacity > 0] == 255).all()
    opacity = opacity[..., None] if pixels.ndim == 3 else opacity
    background = 0 if is_all_white else 255
    return opacity * pixels + (1 - opacity) * background
