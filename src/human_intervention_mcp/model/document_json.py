"""The request document as JSON. It is apart because `pending` must not wait for pydantic."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter

from human_intervention_mcp.model.document import VERSION, RequestDocument, RequestState


@cache
def _documents() -> TypeAdapter[RequestDocument]:
    return TypeAdapter(RequestDocument)


@cache
def _states() -> TypeAdapter[RequestState]:
    return TypeAdapter(RequestState)


def dump_document(document: RequestDocument) -> bytes:
    """Write a document, without the bytes of its pictures."""
    return _documents().dump_json(document)


def load_document(data: bytes) -> RequestDocument:
    """Read a document. Raises `ValueError` if its form is of a version that we cannot draw."""
    document = _documents().validate_json(data)
    if document.summary.version != VERSION:
        raise ValueError("it comes from another version")
    return document


def load_state(data: Any) -> RequestState:
    return _states().validate_python(data)
