"""Keep the garbage collector from slowing a start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# With Python's 700, it would run several times a call, and often in the imports still to come.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


@contextmanager
def heavy_imports() -> Iterator[None]:
    """Pause the garbage collector: the imports make many objects, and they all stay."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        # Full collections stay about as frequent as Python's, or ended requests would pile up.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 1, 1)
        gc.enable()
