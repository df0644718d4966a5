"""The routes, and the guard before them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Literal

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from autoimprove.dashboard import ledgers
from autoimprove.dashboard.launcher import IllustrateForm, Launcher, Words
from autoimprove.errors import Failure
from autoimprove.report.page import data, document
from autoimprove.run.records import Feedback, Try
from autoimprove.run.store import Store

POLL_SECONDS = 0.25  # looks live, and an idle poll costs only a stat() for each run
HEADERS = {
    "cache-control": "no-cache",
    "content-security-policy": "frame-ancestors 'none'",  # the page carries the rest of its policy
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Opinion(msgspec.Struct, forbid_unknown_fields=True):
    thumb: Literal["up", "down", ""] = ""
    note: Words = ""


class Dashboard:
    def __init__(self, root: Path) -> None:
        self.root, self.launcher = root, Launcher(root)

    def page(self, request: Request) -> Response:
        return HTMLResponse(document.live())

    def events(self, request: Request) -> Response:
        run_id = request.query_params.get("run", "")
        cursor = request.headers.get("last-event-id") or request.query_params.get("after", "")
        try:
            follower = ledgers.Follower(self.root, run_id, cursor)
        except ValueError:
            raise Failure(f"{cursor!r} is not the id of an event") from None

        def batch() -> bytes:
            return b"".join(
                b"event: %s\nid: %s\ndata: %s\n\n"
                % (name.encode(), follower.cursor.encode(), msgspec.json.encode(body))
                for name, body in follower.news(self.launcher.failure(run_id))
            )

        async def stream() -> AsyncIterator[bytes]:
            yield b"retry: 1000\n\n"
            while True:
                if news := await run_in_threadpool(batch):
                    yield news
                await asyncio.sleep(POLL_SECONDS)

        return StreamingResponse(stream(), media_type="text/event-stream")

    def diff(self, request: Request) -> Response:
        with ledgers.opened(self.root, request.path_params["run"]) as store:
            made = _try(store, request)
            return PlainTextResponse(data.diff(store, made.incumbent, made.candidate))

    def picture(self, request: Request) -> Response:
        with ledgers.opened(self.root, request.path_params["run"]) as store:
            path = data.picture(store, _try(store, request))
        if not path:
            raise HTTPException(404, "this try has no picture")
        return FileResponse(path, media_type=data.PICTURES[path.suffix])

    def feedback(self, request: Request, body: bytes) -> Response:
        opinion = msgspec.json.decode(body, type=Opinion)
        if not opinion.thumb and not opinion.note.strip():
            raise Failure("give a thumb or a note")
        with ledgers.opened(self.root, request.path_params["run"]) as store:
            made = _try(store, request)
            store.add_feedback(Feedback(number=made.number, thumb=opinion.thumb, note=opinion.note.strip()))
            is_best = made.verdict.keep and made.candidate == store.run.incumbent
            resumed = is_best and opinion.thumb == "down" and self.launcher.resume_if_turned_down(store)
        return JSONResponse({"resumed": resumed})

    def choices(self, request: Request) -> Response:
        return JSONResponse(self.launcher.choices())

    def illustrate(self, request: Request, body: bytes) -> Response:
        return JSONResponse({"run": self.launcher.start(msgspec.json.decode(body, type=IllustrateForm))})


def _try(store: Store, request: Request) -> Try:
    number = request.path_params["number"]
    if number <= store.count() and (made := store.try_numbered(number)):
        return made
    raise HTTPException(404, f"there is no try {number} in run {store.id}")


def _post(path: str, handle: Callable[[Request, bytes], Response]) -> Route:
    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(handle, request, await request.body())

    return Route(path, endpoint, methods=["POST"])


def _refusal(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 400)


def _same_origin_only(app: ASGIApp) -> Callable[[Scope, Receive, Send], Awaitable[None]]:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        own = f"http://{headers['host']}"
        # No form can send JSON, and another site's script would need a permission that is never given.
        is_json = headers.get("content-type", "").partition(";")[0] == "application/json"
        allowed = headers.get("origin", own) == own and (scope["method"] in ("GET", "HEAD") or is_json)
        refusal = PlainTextResponse("only JSON from the dashboard's own page is accepted", 403)
        await (app if allowed else refusal)(scope, receive, with_headers)

    return guarded


def application(root: Path) -> ASGIApp:
    dashboard, one_try = Dashboard(root), "/runs/{run}/{number:int}"
    routes = [
        Route("/", dashboard.page),
        Route("/events", dashboard.events),
        Route(f"{one_try}/diff", dashboard.diff),
        Route(f"{one_try}/picture", dashboard.picture),
        _post(f"{one_try}/feedback", dashboard.feedback),
        Route("/illustrate", dashboard.choices),
        _post("/illustrate", dashboard.illustrate),
    ]
    handlers = dict.fromkeys((*ledgers.UNREADABLE, UnicodeDecodeError), _refusal)
    app = Starlette(routes=routes, exception_handlers=handlers)
    return TrustedHostMiddleware(_same_origin_only(app), ["127.0.0.1", "localhost"])
