"""The extension module that bridge.c defines.

An array is an object with the buffer protocol, or with PyTorch's `data_ptr` method.
"""

def is_loaded() -> bool:
    """Tell whether this process has loaded the Go library. A forked child has not."""

def load(path: bytes, /) -> None:
    """Load the Go library, unless this process has."""

def memory_file() -> int:
    """Return the descriptor of a new file in memory, or -1 if the system has no such files."""

def run(plan: int, arrays: list[object], /) -> bool:
    """Run a plan on its inputs and outputs, with no look at signals, and tell whether that worked."""

def request(name: str, arguments: str, arrays: list[object], /) -> str:
    """Send a request and return the reply, both JSON. A signal handler that raises cancels it."""
