"""Resizing, warping, cropping and colour."""

import numpy as np
import tensorflow as tf

from ..compare import TOLERANCES
from ..rows import FLOATS, FULL_FLOATS, REALS, Row, awkward, data, integers, normal, uniform

IMAGE = (2, 5, 7, 3)
CENTERS, CORNERS = {"half_pixel_centers": True}, {"align_corners": True}
KERNELS = "lanczos1", "lanczos5", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic"


# The gradient ops work in float32, and have rows of their own for float64.
BUT_FLOAT64 = tuple(dtype for dtype in REALS if dtype != tf.float64)


def from_float32(*args, **options):
    """An op that computes in float32 has that precision even when it yields float64."""
    return [
        Row(*args, only=BUT_FLOAT64, **options),
        Row(
            *args,
            only=(tf.float64,),
            tol=TOLERANCES[tf.float32] / TOLERANCES[tf.float64],
            slow=True,
            **options,
        ),
    ]


def resizes(op):
    return [
        Row(op, normal(*IMAGE), [9, 4], only=BUT_FLOAT64, **CENTERS),
        Row(op, normal(*IMAGE), [3, 12], only=BUT_FLOAT64, **CORNERS),
        Row(op, normal(*IMAGE), [10, 5], only=BUT_FLOAT64),
        Row(op, normal(1, 2, 1, 1), [23, 9], only=BUT_FLOAT64, slow=True, **CENTERS),
        Row(op, normal(*IMAGE), [9, 4], only=(tf.float64,), diff=0, slow=True),
        Row(op, normal(*IMAGE), [1, 1], only=BUT_FLOAT64, slow=True, **CORNERS),
        Row(op, normal(0, 5, 7, 3), [2, 2], diff=0),
        Row(op, normal(*IMAGE), [-1 if op == "ResizeNearestNeighbor" else 0, 2], error=True),
        Row(op, normal(*IMAGE), [2], error=True),
        Row(op, normal(5, 7, 3), [2, 2], error=True),
        Row(op, normal(1, 0, 7, 3), [2, 2], error=True),
        Row(op, normal(*IMAGE), [2, 2], error=True, **CENTERS, **CORNERS),
    ]


def scale_and_translate(scale=(1.7, 0.45), **options):
    return Row("ScaleAndTranslate", normal(2, 6, 11, 2), [9, 6], scale, [1.25, -0.5], **options)


RESIZING = [
    *resizes("ResizeBilinear"),
    Row("ResizeBilinear", data(np.full(IMAGE, 127)), [11, 13], diff=0, tol=0, **CENTERS),
    Row("ResizeBilinear", awkward(*IMAGE), [5, 7], diff=0, launches=False),
    *from_float32("ResizeBilinearGrad", normal(2, 9, 4, 3), normal(*IMAGE), **CENTERS),
    Row("ResizeBilinearGrad", normal(2, 9, 4, 3), normal(5, 7, 3), error=True),
    *resizes("ResizeNearestNeighbor"),
    Row("ResizeNearestNeighbor", normal(1, 26, 14, 1), [22, 46], tol=0, diff=0, **CENTERS),
    Row("ResizeNearestNeighborGrad", normal(2, 9, 4, 3), [5, 7], **CENTERS),
    Row("ResizeNearestNeighborGrad", normal(2, 0, 4, 3), [5, 7], diff=0),
    Row("ResizeNearestNeighborGrad", normal(2, 9, 4, 3), [5, 0], error=True),
    *resizes("ResizeBicubic"),
    *from_float32("ResizeBicubicGrad", normal(2, 9, 4, 3), normal(*IMAGE), **CENTERS),
    Row("ResizeArea", normal(*IMAGE), [2, 9]),
    Row("ResizeArea", normal(1, 23, 9, 1), [3, 4], **CORNERS),
    Row("ResizeArea", normal(*IMAGE), [2, -1], error=True),
    scale_and_translate(only=BUT_FLOAT64),
    scale_and_translate(antialias=False, only=BUT_FLOAT64),
    *(scale_and_translate(kernel_type=kernel, diff=0) for kernel in KERNELS),
    scale_and_translate(kernel_type="sinc", error=True),
    scale_and_translate(scale=(1, 0), error=True),
    Row("ScaleAndTranslateGrad", normal(2, 9, 6, 2), normal(2, 6, 11, 2), [1.7, 0.45], [1.25, 0]),
    Row("ScaleAndTranslateGrad", normal(2, 9, 0, 2), normal(2, 6, 11, 2), [1.7, 0.45], [1.25, 0]),
]

# Binary fractions, so that every device computes the same coordinates.
TRANSFORMS = [[1.25, -2.5, 3.125, 1.75, 0.5, -9.375, 0, 0], [0.5, 0.25, -1, -0.25, 1, 0.75, 0, 0]]
# Its denominator is zero in one column.
PERSPECTIVE = [[1, 0.25, 0.125, 0.25, 1, -0.375, -0.25, 0]]


def warp(interpolation, fill_mode, transforms=TRANSFORMS, image=IMAGE, **options):
    inputs = normal(*image), transforms, [6, 8], 2
    options |= {"interpolation": interpolation, "fill_mode": fill_mode}
    return Row("ImageProjectiveTransformV3", *inputs, diff=0, **options)


WARPING = [
    warp("BILINEAR", "REFLECT"),
    warp("BILINEAR", "CONSTANT", PERSPECTIVE, only=FLOATS),
    warp("NEAREST", "WRAP"),
    warp("NEAREST", "NEAREST", slow=True),
    warp("NEAREST", "CONSTANT", [[1e30, 0, -1e30, 0, 1, 0, 0, 0]], slow=True),
    warp("BILINEAR", "WRAP", image=(2, 1, 7, 1), slow=True),
    warp("BILINEAR", "CONSTANT", TRANSFORMS * 2, error=True),
    warp("BILINEAR", "CONSTANT", image=(5, 7, 3), error=True),
    Row(
        "ImageProjectiveTransformV2",
        normal(*IMAGE),
        TRANSFORMS,
        [6, 8],
        interpolation="NEAREST",
        diff=0,
    ),
]

# The whole image, a flipped box, and one that sticks out.
BOXES = data([[0, 0, 1, 1], [0.9, 0.8, 0.1, 0.3], [-0.3, 0.2, 0.7, 1.4]])
OWNERS = data([1, 0, 1])
CROPS = normal(3, 5, 4, 3)
CROPPING = [
    Row(
        "CropAndResize",
        normal(*IMAGE),
        BOXES,
        OWNERS,
        [5, 4],
        extrapolation_value=3.0,
        only=BUT_FLOAT64,
    ),
    Row("CropAndResize", normal(*IMAGE), BOXES, OWNERS, [1, 6], method="nearest", slow=True),
    Row("CropAndResize", normal(*IMAGE), BOXES, OWNERS, [3, 1], only=BUT_FLOAT64, slow=True),
    Row("CropAndResize", normal(*IMAGE), normal(0, 4), integers(0, high=1), [2, 2], diff=0),
    Row("CropAndResize", normal(*IMAGE), BOXES, [0, 1], [2, 2], error=True),
    Row("CropAndResize", normal(*IMAGE), BOXES, OWNERS, [0, 2], error=True),
    *from_float32("CropAndResizeGradImage", CROPS, BOXES, OWNERS, IMAGE),
    Row("CropAndResizeGradImage", CROPS, BOXES, OWNERS, [2, 5, 7, 4], error=True),
    Row("CropAndResizeGradBoxes", CROPS, normal(*IMAGE), BOXES, OWNERS, tol=4),
]

COLOR = [
    Row("RGBToHSV", uniform(4, 9, 3), diff=0),
    Row("RGBToHSV", integers(40, 3, low=-1, high=3), diff=0, only=FULL_FLOATS),
    Row("RGBToHSV", uniform(4, 2), error=True),
    Row("HSVToRGB", uniform(4, 9, 3, low=-0.2, high=1.2)),
    Row("HSVToRGB", uniform(4, 2), error=True),
    Row("AdjustHue", uniform(4, 9, 3), 0.3),
    Row("AdjustHue", integers(4, 9, 3, low=-1, high=3), -0.85),
    Row("AdjustHue", uniform(9, 3), 0.3, error=True),
    Row("AdjustSaturation", uniform(4, 9, 3), 1.6),
    Row("AdjustSaturation", integers(4, 9, 3, low=-1, high=3), 0.4),
    Row("AdjustSaturation", uniform(4, 9, 3), [1.6], error=True),
    Row("AdjustContrastv2", uniform(2, 4, 9, 2), 1.6),
    Row("AdjustContrastv2", uniform(9, 2), 1.6, error=True),
]

ROWS = [*RESIZING, *WARPING, *CROPPING, *COLOR]
