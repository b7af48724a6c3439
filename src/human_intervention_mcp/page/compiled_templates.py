"""Keep compiled templates in the state folder. Compiling takes a seventh of the SDK's import."""

from contextlib import suppress

from jinja2.bccache import Bucket, FileSystemBytecodeCache

from human_intervention_mcp import __version__
from human_intervention_mcp.storage import state


class CompiledTemplates(FileSystemBytecodeCache):
    """Jinja's own cache, except that a damaged file or a full disk only means compiling again."""

    def __init__(self) -> None:
        # Not the temporary folder: this is code, and a sandboxed agent may write there.
        self._folder = state.state_folder() / "templates"
        super().__init__(str(self._folder), f"{__version__}-%s")

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            state.private_folder(self._folder.parent)
            state.private_folder(self._folder)
            super().dump_bytecode(bucket)
