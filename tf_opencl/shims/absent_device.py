"""Without a device, `tf.device("/OPENCL:0")` raises only "Unknown attribute 'OPENCL'"."""

from typing import Any

from tf_opencl.compatibility import private
from tf_opencl.errors import UnavailableError


def install(reason: str) -> None:
    """Makes that error give `reason`."""
    try:
        spec = private("tensorflow.python.framework.device_spec:DeviceSpecV2")
        parse = private(
            "tensorflow.python.framework.device_spec:DeviceSpecV2._string_to_components"
        )
    except UnavailableError:
        return  # TensorFlow itself is the reason, and the import has said so.

    def explain(name: str | None = None) -> Any:
        try:
            return parse(name)
        except ValueError:
            if "OPENCL" in str(name).upper():
                raise ValueError(f"There is no device {name}. {reason}") from None
            raise

    spec._string_to_components = staticmethod(explain)
