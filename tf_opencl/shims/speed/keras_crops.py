"""`RandomCrop` makes each step wait for the device, in the middle of its work.

It slices at offsets that the device has drawn, and the size of a slice depends on whether they are
in range. These always are, so here the crop is gathered instead, which has a fixed size.
"""

from typing import Any

import tensorflow as tf

from tf_opencl.compatibility import known, private, replace
from tf_opencl.shims.speed import keras_tracing

RandomCrop = private("keras.layers:RandomCrop")
known("keras.layers:RandomCrop.get_random_transformation", "6061309e", "ac5e505b")
known("keras.layers:RandomCrop.transform_images", "55a15005", "74340652")
if hasattr(RandomCrop, "_random_crop"):  # From 3.16 on.
    known("keras.layers:RandomCrop._random_crop", "0b15e88d")


class _Drawn(tuple[Any, ...]):
    """Offsets that the layer has drawn itself, for images of the height and width `sides`."""

    sides: tuple[int | None, ...]


def install() -> None:
    stock_draw, stock_crop = RandomCrop.get_random_transformation, RandomCrop.transform_images

    @replace(RandomCrop, "get_random_transformation")
    def draw(self: Any, data: Any, *arguments: Any, **options: Any) -> Any:
        offsets = stock_draw(self, data, *arguments, **options)
        if not (keras_tracing.is_tracing() and all(map(tf.is_symbolic_tensor, offsets))):
            return offsets
        drawn = _Drawn(offsets)
        drawn.sides = _sides(self, data["images"] if isinstance(data, dict) else data)
        return drawn

    @replace(RandomCrop, "transform_images")
    def crop(self: Any, images: Any, transformation: Any, training: Any = True) -> Any:
        if _suits(self, images, transformation) and training is True:
            axes, sizes = (self.height_axis, self.width_axis), (self.height, self.width)
            for axis, start, size in zip(axes, transformation, sizes, strict=True):
                images = tf.gather(images, tf.range(size) + start, axis=images.shape.rank + axis)
            transformation = 0, 0
        return stock_crop(self, images, transformation, training)


def _sides(layer: Any, images: Any) -> tuple[int | None, ...]:
    return images.shape[layer.height_axis], images.shape[layer.width_axis]


def _suits(layer: Any, images: Any, offsets: Any) -> bool:
    """Keras passes a crop of unknown size through float32, which must make no difference."""
    return bool(
        type(layer) is RandomCrop
        and isinstance(offsets, _Drawn)
        and tf.is_symbolic_tensor(images)
        and images.shape.rank == 4
        and None not in offsets.sides
        and offsets.sides == _sides(layer, images)
        and layer.compute_dtype in ("float32", "float16", "bfloat16")
    )
