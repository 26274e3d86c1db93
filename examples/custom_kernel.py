"""An activation written in OpenCL C, with its gradient: x + sin(x)^2."""

import tensorflow as tf

import tf_opencl

forward = tf_opencl.kernel("y[i] = x[i] + sin(x[i]) * sin(x[i]);", inputs=["x"], outputs=["y"])
backward = tf_opencl.kernel(
    "dx[i] = dy[i] * (1 + sin(2 * x[i]));", inputs=["x", "dy"], outputs=["dx"]
)


@tf.custom_gradient
def snake(x: tf.Tensor) -> tuple[tf.Tensor, object]:
    return forward(x), lambda dy: backward(x, dy)


@tf.function
def slope(x: tf.Tensor) -> tf.Tensor:
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = snake(x)
    return tape.gradient(y, x)


x = tf.linspace(-2.0, 2.0, 5)
print("snake", snake(x).numpy())
print("slope", slope(x).numpy())
print(f"error {tf.reduce_max(abs(slope(x) - 1 - tf.sin(2 * x))):.6f}")
