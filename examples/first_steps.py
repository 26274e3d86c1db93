"""Tensors, gradients and `tf.function` on an OpenCL device."""

import tensorflow as tf

import tf_opencl

for device in tf.config.list_physical_devices("OPENCL"):
    print(device.name, tf.config.experimental.get_device_details(device)["device_name"])

with tf.device("/OPENCL:0"):
    x = tf.random.stateless_normal((256, 8), seed=(1, 2))
    y = x @ tf.reshape(tf.range(8.0), (8, 1))
    weights = tf.Variable(tf.zeros((8, 1)))

    @tf.function  # The whole step is compiled into a few kernels.
    def step() -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(x @ weights - y))
        weights.assign_sub(0.2 * tape.gradient(loss, weights))
        return loss

    with tf_opencl.fallbacks() as log:
        for _ in range(50):
            loss = step()

print("weights", weights.numpy().ravel().round(2), "on", weights.device)
print(log)
print(f"loss {loss:.6f}")
