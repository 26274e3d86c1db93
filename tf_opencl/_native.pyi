"""The bindings of cc/python. An `index` is a position in `devices()`."""

class DeviceInfo:
    name: str
    vendor: str
    platform: str
    driver_version: str
    opencl_version: str
    extensions: str
    is_gpu: bool
    is_cpu: bool
    compute_units: int
    global_memory: int
    max_allocation: int
    local_memory: int
    max_work_group_size: int
    has_fp16: bool
    has_fp64: bool
    has_subgroups: bool

def check_settings() -> None: ...
def devices() -> list[DeviceInfo]: ...
def skipped_devices() -> list[str]: ...
def counters(index: int = 0) -> dict[str, int]: ...
def memory_stats(index: int = 0) -> dict[str, int]: ...
def reset_peak_memory(index: int = 0) -> None: ...
def synchronize(index: int = 0) -> None: ...

class OpSpec:
    name: str
    host_arguments: list[str]
    reads_device: bool
    stateful: bool
    in_clusters_only: bool

def ops() -> dict[str, OpSpec]: ...

class TraceEvent:
    is_kernel: bool
    name: str
    label: str
    bytes: int
    groups: int
    group_size: int
    start_ns: int
    duration_ns: int

def begin_trace(index: int) -> int: ...
def end_trace(index: int, mark: int) -> list[TraceEvent]: ...
def suspend_clustering(suspend: bool, /) -> None: ...
def build_program(index: int, text: str, entry: str, /) -> None: ...
