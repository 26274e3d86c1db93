# TensorFlow with tf_opencl, and drivers for AMD and Intel GPUs and for the CPU. NVIDIA's driver
# comes from the host. docs/install.md has the `docker run` line for each.

FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
    ca-certificates g++ opencl-c-headers python3-dev python3-venv
COPY . /src
RUN python3 -m venv /venv && /venv/bin/pip install --no-cache-dir "/src[tensorflow]"

FROM debian:12-slim
# Rusticl drives AMD's cards from Mesa 23.1 on, hence the backport.
RUN echo "deb http://deb.debian.org/debian bookworm-backports main" \
      >/etc/apt/sources.list.d/backports.list \
    && apt-get update \
    && apt-get install -y --no-install-recommends \
      ca-certificates dataset-fashion-mnist intel-opencl-icd pocl-opencl-icd python3 \
    && apt-get install -y --no-install-recommends -t bookworm-backports mesa-opencl-icd \
    && echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /venv /venv
ENV PATH=/venv/bin:$PATH RUSTICL_ENABLE=radeonsi NVIDIA_DRIVER_CAPABILITIES=compute,utility
CMD ["tf-opencl", "verify"]
