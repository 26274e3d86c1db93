from trust.conftest import shim

__all__ = ["shim"]
