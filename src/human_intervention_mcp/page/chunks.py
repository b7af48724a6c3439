"""The route for rows of a listing that the page did not render at first."""

from starlette.exceptions import HTTPException
from starlette.requests import Request as HttpRequest
from starlette.responses import HTMLResponse, Response

from human_intervention_mcp.page.page import page_of
from human_intervention_mcp.text.colouring import lexing_deadline


def rows(http: HttpRequest) -> Response:
    """Not async, so that Starlette runs it in a thread."""
    page = page_of(http)
    listing = page.view.listing_named(http.path_params["name"])
    chunk = listing and page.view.listings.chunk_at(listing, http.path_params["start"])
    if not listing or not chunk:
        raise HTTPException(404)
    return HTMLResponse(page.view.listings.rows(listing, chunk, lexing_deadline()))
