"""The largest inputs that graslab accepts. docs/your-data.md lists them for users."""

from graslab.errors import UserError

IMAGE_PIXELS = 80_000_000
CLIP_FRAMES = 10_000
RECORDING_FRAMES = 60_000  # of a video that is cut into events or windows
DECOMPRESSED_BYTES = 512 * 2**20
ARRAY_VALUES = 64_000_000
MODEL_BYTES = 16 * 2**30
CLUSTERED_SAMPLES = 5000
TEXT_BYTES = 64 * 2**20
TABLE_BYTES = 512 * 2**20
CONFIG_BYTES = 256 * 2**10
CONFIG_DEPTH = 12  # levels of nesting
CONFIG_VALUES = 50_000
WORKING_SIDE = 1024  # pixels, for a width or height that is a parameter of a step
REPEATS = 1000  # repetitions of an evaluation protocol
SWEEP_POINTS = 1000  # combinations of the values of `sweep` and `tune`
CACHE_GB = 5.0  # the default size of the cache


def check_pixels(name: object, width: int, height: int) -> None:
    if width * height > IMAGE_PIXELS:
        raise UserError(f"{name}: {width}x{height}, past the limit of {IMAGE_PIXELS:,} pixels")


def check_frames(name: object, count: int, is_recording: bool = False) -> None:
    limit = RECORDING_FRAMES if is_recording else CLIP_FRAMES
    if count > limit:
        raise UserError(f"{name}: past the limit of {limit:,} frames")


def check_values(name: object, count: int) -> None:
    if count > ARRAY_VALUES:
        raise UserError(f"{name}: {count:,} values, past the limit of {ARRAY_VALUES:,}")


def check_unpacked(name: object, size: int) -> None:
    """Raise a `UserError` if a file's decompressed `size`, in bytes, is past the limit."""
    if size > DECOMPRESSED_BYTES:
        raise UserError(f"{name}: unpacks past the limit of {DECOMPRESSED_BYTES >> 20} MiB")
