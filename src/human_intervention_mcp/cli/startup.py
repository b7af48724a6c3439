"""Import the SDK quickly. docs/performance.md has the profile behind each step."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def heavy_imports() -> Iterator[None]:
    """For our own commands only: it changes settings that belong to the whole process."""
    gc.disable()  # the imports make many objects, and they all stay
    # Looking for plugins reads every installed package's metadata, and one could log answers.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    from pydantic import BaseModel

    # The SDK defines hundreds of models, of which we use a few. They inherit this default, so
    # each is built when it is first used.
    BaseModel.model_config["defer_build"] = True
    try:
        yield
    finally:
        del BaseModel.model_config["defer_build"]
        gc.freeze()
        gc.enable()
