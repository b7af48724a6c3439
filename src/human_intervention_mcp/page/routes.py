"""The routes under a page's secret URL."""

from starlette.exceptions import HTTPException
from starlette.requests import Request as HttpRequest
from starlette.responses import Response
from starlette.routing import Route, Router

from human_intervention_mcp.page import answering, assets, chunks, for_inbox, live, paths, pictures


async def script(http: HttpRequest) -> Response:
    if (source := assets.scripts().get(http.path_params["name"])) is None:
        raise HTTPException(404)
    return Response(source, media_type="text/javascript")


ROUTER = Router(
    [
        Route("/", answering.show),
        Route("/", answering.submit, methods=["POST"]),
        Route("/more-time", answering.more_time, methods=["POST"]),
        Route("/draft", live.save_draft, methods=["POST"]),
        Route("/state", live.current_state),
        Route("/events", live.events),
        Route("/images/{index:int}", pictures.screenshot),
        Route("/pictures", pictures.upload, methods=["POST"]),
        Route("/pictures/{name}", pictures.attachment, methods=["GET", "DELETE"]),
        Route("/listings/{name}/{start:int}", chunks.rows),
        Route("/paths", paths.complete_path),
        Route("/document", for_inbox.document),
        Route("/shown", for_inbox.shown, methods=["POST"]),
        Route("/static/{name}", script),
    ],
    redirect_slashes=False,
)
