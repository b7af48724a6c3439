"""Routes for the terminal inbox."""

from starlette.requests import Request as HttpRequest
from starlette.responses import Response

from human_intervention_mcp.lifecycle.describe import document_of
from human_intervention_mcp.page.page import page_of


async def document(http: HttpRequest) -> Response:
    # Imported here, so that a hook's page does not wait for pydantic.
    from human_intervention_mcp.model.document_json import dump_document

    request = page_of(http).request
    request.mark_reached()
    return Response(dump_document(document_of(request)), media_type="application/json")


async def shown(http: HttpRequest) -> Response:
    page_of(http).request.mark_reached()
    return Response(status_code=204)
