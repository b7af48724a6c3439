"""Keep the garbage collector from slowing a start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def heavy_imports() -> Iterator[None]:
    """Pause the garbage collector: the imports make many objects, and they all stay."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        collect_rarely()


def collect_rarely() -> None:
    """Python's default would collect several times during a call, and often during an import."""
    gc.set_threshold(20_000)
