"""The routes under a page's secret URL."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, Router

from human_intervention_mcp.page import answering, assets, live, paths, pictures, snapshot


async def script(request: Request) -> Response:
    if (source := assets.scripts().get(request.path_params["name"])) is None:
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
        Route("/paths", paths.complete_path),
        Route("/snapshot", snapshot.snapshot),
        Route("/shown", snapshot.shown, methods=["POST"]),
        Route("/static/{name}", script),
    ],
    redirect_slashes=False,
)
