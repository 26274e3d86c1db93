"""Shims that `tf_opencl.as_gpu()` adds, for programs that ask for a GPU."""
