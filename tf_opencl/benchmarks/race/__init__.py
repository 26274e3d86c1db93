"""What `tf-opencl race` runs. A cell is one job on one stack, in a process of its own."""
