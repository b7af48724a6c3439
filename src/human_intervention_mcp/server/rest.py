"""The REST API: create, list, wait for and answer the requests of one `serve-http`."""

from dataclasses import replace
from typing import Any, Literal, TypeVar

import anyio.to_thread
from pydantic import Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from human_intervention_mcp import limits
from human_intervention_mcp.channels.envelope import envelope
from human_intervention_mcp.errors import ToolError, excerpt
from human_intervention_mcp.server import responses
from human_intervention_mcp.server.service import Service
from human_intervention_mcp.ticket import Ticket
from human_intervention_mcp.tools.approvals import AskUser, RequestApproval
from human_intervention_mcp.tools.arguments import AnyCase, Arguments, Listed, Name, describe
from human_intervention_mcp.tools.base import BlockingTool
from human_intervention_mcp.tools.call import Caller
from human_intervention_mcp.tools.review import RequestReview

_TOOLS: dict[str, type[BlockingTool]] = {
    "question": AskUser,
    "approval": RequestApproval,
    "review": RequestReview,
}
_DISCONNECT_CHECK_SECONDS = 5
Model = TypeVar("Model", bound=Arguments)


class Routing(Arguments):
    channels: Listed[Name] = []


class NewRequest(Arguments):
    kind: AnyCase[Literal["question", "approval", "review"]] = "question"
    session_id: Name = Field("", alias="sessionId")
    run_id: Name = Field("", alias="runId")
    agent: Name = ""
    payload: dict[str, Any]
    routing: Routing = Field(default_factory=Routing)

    def arguments(self) -> dict[str, Any]:
        arguments = dict(self.payload)
        if self.kind == "review" and "message" in arguments:
            arguments["summary_markdown"] = arguments.pop("message")
        if self.kind == "approval" and not arguments.get("questions"):
            arguments.pop("questions", None)
        return arguments


class RestApi:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._finished: dict[str, dict[str, Any]] = {}
        self._uncollected: dict[str, Ticket] = {}  # those that were created here
        service.desk.observers.append(self._remember)
        self.routes = [
            Route("/api/hitl/requests", self.create, methods=["POST"]),
            Route("/api/hitl/requests", self.list_requests),
            Route("/api/hitl/requests/{id}/wait", self.wait),
            Route("/api/hitl/requests/{id}/respond", self.respond, methods=["POST"]),
            Route("/api/hitl-channels", self.list_channels),
        ]

    async def create(self, request: Request) -> Response:
        new, known = await _body(request, NewRequest), self._service.settings.channel_names
        if unknown := [name for name in new.routing.channels if name not in known]:
            raise HTTPException(
                422, f"routing.channels has {excerpt(unknown[0])}. Use: {', '.join(known)}."
            )
        caller = Caller(
            f"rest {new.session_id}", new.agent or "A script", has_host=False, takes_pictures=False
        )
        try:
            tool, call = self._service.prepare(_TOOLS[new.kind], new.arguments(), caller)
            form = await anyio.to_thread.run_sync(tool.form, call)
        except ToolError as error:
            raise HTTPException(422, f"payload: {error}") from None
        origin = replace(
            call.origin,
            session_id=new.session_id,
            run_id=new.run_id,
            channels=tuple(dict.fromkeys(new.routing.channels)),
        )
        try:
            ticket = replace(call, origin=origin).open(form)
        except ToolError as error:
            raise HTTPException(503, str(error)) from None
        self._service.desk.hold(ticket, past_deadline=True)
        self._uncollected[ticket.id] = ticket
        ticket.on_finish(lambda: self._forget(ticket))
        return JSONResponse(self._envelope(ticket), 201)

    async def list_requests(self, request: Request) -> Response:
        channel, listed = request.query_params.get("channel"), []
        for ticket in self._service.desk.open_tickets.values():
            if channel in (None, *self._service.reception.channels_of(ticket)):
                ticket.mark_reached()
                listed.append(self._envelope(ticket))
        only_pending = request.query_params.get("pending", "").lower() in ("true", "1")
        if only_pending:
            return JSONResponse(listed)
        return JSONResponse([*map(self._hand_over, list(self._finished)), *listed])

    async def wait(self, request: Request) -> Response:
        ticket = self._open_ticket(request)
        while ticket and not await ticket.until(lambda: False, _DISCONNECT_CHECK_SECONDS):
            if await request.is_disconnected():
                return Response(status_code=204)
        if ticket:
            await self._allow_collection(ticket)
        return JSONResponse(self._hand_over(request.path_params["id"]))

    async def respond(self, request: Request) -> Response:
        response = await _body(request, responses.Response)
        if (ticket := self._open_ticket(request)) is None:
            status = self._finished[request.path_params["id"]]["status"]
            raise HTTPException(409, f"This request has already ended: {status}.")
        if errors := response.deliver(ticket):
            return JSONResponse({"error": "Nothing was changed.", "errors": errors}, 422)
        await ticket.allow_collection()
        return JSONResponse(self._envelope(ticket) if ticket.is_open else responses.report(ticket))

    async def list_channels(self, request: Request) -> Response:
        names = self._service.settings.channel_names
        return JSONResponse([{"id": key, "name": name} for key, name in names.items()])

    def _open_ticket(self, request: Request) -> Ticket | None:
        """Return the request that the path names, or None if it is known to have ended."""
        request_id, tickets = request.path_params["id"], self._service.desk.open_tickets
        if request_id not in tickets and request_id not in self._finished:
            raise HTTPException(404, "There is no such request.")
        return tickets.get(request_id)

    def _envelope(self, ticket: Ticket) -> dict[str, Any]:
        return envelope(ticket, self._service.reception.channels_of(ticket))

    async def _allow_collection(self, ticket: Ticket) -> None:
        if ticket.id not in self._uncollected:  # it is an agent's to collect
            await ticket.allow_collection()

    def _hand_over(self, request_id: str) -> dict[str, Any]:
        """Return a response. For a request that was created here, that collects it."""
        if ticket := self._uncollected.get(request_id):
            self._service.desk.collect(ticket)
        return self._finished[request_id]

    def _forget(self, ticket: Ticket) -> None:
        del self._uncollected[ticket.id]
        if ticket.delivery != "uncollected":
            self._service.desk.collect(ticket)

    def _note_collection(self, ticket: Ticket) -> None:
        if ticket.id in self._finished:
            self._finished[ticket.id] = responses.report(ticket)

    def _remember(self, ticket: Ticket) -> None:
        self._finished[ticket.id] = responses.report(ticket)
        if not ticket.is_finished:
            ticket.on_finish(lambda: self._note_collection(ticket))
        if len(self._finished) > limits.FINISHED_REST_REQUESTS:
            del self._finished[next(iter(self._finished))]


async def _body(request: Request, model: type[Model]) -> Model:
    try:
        return model.model_validate_json(await request.body())
    except ValidationError as error:
        raise HTTPException(422, describe(error)) from None


async def as_json(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return JSONResponse({"error": error.detail}, error.status_code)
