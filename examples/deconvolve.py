"""Sharpens a photograph that a sideways movement has blurred, by Richardson-Lucy deconvolution.

    pip install ./crates/prismfft-python scikit-image
    python examples/deconvolve.py OUT.png
    python examples/deconvolve.py OUT.png --photo IN.jpg --pixels 12

Without a photograph it blurs scikit-image's cameraman, by Lav Varshney. It works in grey, and
writes the blurred picture beside the sharpened one.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import skimage.data
from PIL import Image, ImageOps

import prismfft
from prismfft import fft

# Keeps the quotient finite where the photograph is black.
DARKEST = 1e-4


@prismfft.fuse
def step(u: Any, b: Any, h: Any) -> Any:
    """A better estimate ``u`` of what the spectrum ``h`` blurred into ``b``."""

    def blur(x: Any, h: Any) -> Any:
        return fft.irfft2(fft.rfft2(x) * h, s=x.shape)

    return u * blur(b / blur(u, h), h.conj())


def deconvolve(photo: np.ndarray, pixels: int, steps: int) -> np.ndarray:
    # The transform wraps around, so the sides get a margin that leads from one to the other.
    rows, columns = photo.shape
    margin = fft.next_fast_len(columns + 2 * pixels, real=True) - columns
    padded = np.hstack([photo, np.linspace(photo[:, -1], photo[:, 0], margin, axis=1)])
    streak = np.zeros(padded.shape, np.float32)
    streak[0, np.arange(pixels) - pixels // 2] = 1 / pixels

    blurred, spectrum = (
        prismfft.asarray(padded + DARKEST, np.float32),
        fft.rfft2(prismfft.asarray(streak)),
    )
    print(step.plan(blurred, blurred, spectrum))
    estimate = blurred
    for _ in range(steps):
        estimate = step(estimate, blurred, spectrum)
    return np.asarray(estimate)[:, :columns]


def read(path: Path) -> np.ndarray:
    """Its brightness from 0 to 1, the right way up."""
    image = ImageOps.exif_transpose(Image.open(path))
    is_deep = image.mode.startswith("I")
    return np.asarray(image if is_deep else image.convert("L"), np.float32) / (
        65535 if is_deep else 255
    )


def sample(pixels: int) -> np.ndarray:
    """A sharp photograph, as a camera of 8 bits would have taken it while it moved."""
    margins = (0, 0), ((pixels - 1) // 2, pixels // 2)
    wide, streak = np.pad(skimage.data.camera(), margins, "edge"), np.full((1, pixels), 1 / pixels)
    blurred = prismfft.signal.fftconvolve(wide.astype("f4"), streak.astype("f4"), "valid")
    return np.rint(blurred) / 255


def main() -> None:
    parser = argparse.ArgumentParser(description="Sharpens a photograph with a sideways blur.")
    parser.add_argument("out", type=Path, help="the PNG file to write")
    parser.add_argument(
        "--photo", type=Path, help="the photograph; by default, a blurred cameraman"
    )
    parser.add_argument("--pixels", type=int, default=15, help="the length of the blur")
    parser.add_argument("--steps", type=int, default=50)
    options = parser.parse_args()
    try:
        photo = read(options.photo) if options.photo else sample(max(options.pixels, 1))
        if not 1 <= options.pixels <= photo.shape[1]:
            parser.error(f"--pixels must be from 1 to the photograph's width of {photo.shape[1]}")
        if options.photo and options.out.exists() and options.out.samefile(options.photo):
            parser.error("the result would replace the photograph")
        with prismfft.monitor() as events:
            sharp = deconvolve(photo, options.pixels, options.steps)
        both = np.hstack([photo, sharp.clip(0, 1)])
        Image.fromarray(np.rint(255 * both).astype(np.uint8)).save(options.out, "PNG")
    except OSError as error:
        parser.error(str(error))
    for what in "upload", "run", "download":
        print(f"{what}s: {sum(event.what == what for event in events)}")


if __name__ == "__main__":
    main()
