"""The routes, and the guard before them."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from types import ModuleType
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

from autoimprove import extras
from autoimprove.dashboard import ledgers
from autoimprove.dashboard.catalog import Catalog
from autoimprove.dashboard.form import Form, Words
from autoimprove.dashboard.launcher import Launcher
from autoimprove.errors import Failure, Misuse
from autoimprove.report import screens
from autoimprove.report.page import data, document
from autoimprove.report.results import write_results
from autoimprove.run import undo
from autoimprove.run.records import Feedback, Try
from autoimprove.run.session import on
from autoimprove.run.store import Store

POLL_SECONDS = 0.25  # looks live, and an idle poll costs only a stat() for each run
HEADERS = {
    "cache-control": "no-cache",
    "content-security-policy": "frame-ancestors 'none'",  # the page carries the rest of its policy
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Opinion(msgspec.Struct, forbid_unknown_fields=True):
    thumb: Literal["up", "down", "best", "none", ""] = ""
    note: Words = ""


class Dashboard:
    def __init__(self, root: Path) -> None:
        self.catalog, self.launcher = Catalog(root), Launcher()
        self.form = Form(root, self.launcher)

    def _opened(self, request: Request) -> contextlib.closing[Store]:
        return self.catalog.opened(request.path_params["run"])

    def page(self, request: Request) -> Response:
        return HTMLResponse(document.live())

    def events(self, request: Request) -> Response:
        key = request.query_params.get("run", "")
        cursor = request.headers.get("last-event-id") or request.query_params.get("after") or "0"
        if not cursor.isdecimal():
            raise Failure(f"{cursor!r} is not the id of an event")
        self.catalog.search()
        follower = ledgers.Follower(self.catalog, key, int(cursor), self.launcher.is_launched)

        def batch() -> bytes:
            return b"".join(
                b"event: %s\nid: %d\ndata: %s\n\n" % (name.encode(), follower.tries, msgspec.json.encode(body))
                for name, body in follower.news()
            )

        async def stream() -> AsyncIterator[bytes]:
            yield b"retry: 1000\n\n"
            while True:
                if news := await run_in_threadpool(batch):
                    yield news
                await asyncio.sleep(POLL_SECONDS)

        return StreamingResponse(stream(), media_type="text/event-stream")

    def diff(self, request: Request) -> Response:
        with self._opened(request) as store:
            made = _try(store, request)
            return PlainTextResponse(data.diff(store, made.incumbent, made.candidate))

    def picture(self, request: Request) -> Response:
        with self._opened(request) as store:
            path = data.picture(store, _try(store, request))
        if not path:
            raise HTTPException(404, "this try has no picture")
        return FileResponse(path, media_type=data.PICTURES[path.suffix])

    def svg(self, request: Request) -> Response:
        """Only ever as a download, so that no drawing is a document of this origin."""
        with self._opened(request) as store:
            drawing = _images(store).svg(store, _try(store, request))
        if not drawing:
            raise HTTPException(404, "this try is not an SVG")
        return Response(drawing, headers={"content-disposition": "attachment"}, media_type="image/svg+xml")

    def feedback(self, request: Request, body: bytes) -> str:
        opinion = msgspec.json.decode(body, type=Opinion)
        if not opinion.thumb and not opinion.note.strip():
            raise Failure("give a thumb or a note")
        with self._opened(request) as store:
            made = _try(store, request)
            if opinion.thumb == "best" and not data.picture(store, made):
                raise Failure("only an image can be chosen as the best")
            given = Feedback(number=made.number, thumb=opinion.thumb, note=opinion.note.strip())
            if store.run.kind == "image":
                return str(_images(store).give(store, given, self.launcher))
            store.add_feedback(given)
        return ""

    def undo(self, request: Request, body: bytes) -> str:
        """This keep and all later ones. A second click finds none, and takes back nothing more."""
        with self._opened(request) as store, on(store, "undo") as session:
            made = _try(store, request)
            undone = undo.take_back(session, made.number - 1)
            store.add_feedback(Feedback(number=made.number, note="undone by the user, with any later keeps"))
            write_results(store)
            return screens.undone(store, undone).text

    def stop(self, request: Request, body: bytes) -> None:
        with self._opened(request) as store:
            _images(store).stop(store, self.launcher)

    def resume(self, request: Request, body: bytes) -> None:
        with self._opened(request) as store:
            _images(store).resume(store, self.launcher)

    def choices(self, request: Request) -> Response:
        return JSONResponse(self.form.choices())

    def illustrate(self, request: Request, body: bytes) -> str:
        return self.form.submit(body, only_check="check" in request.query_params)


def _images(store: Store) -> ModuleType:
    if store.run.kind != "image":
        raise Failure(f"run {store.id} is not an image run")
    extras.need("image")
    from autoimprove.dashboard import images

    return images


def _try(store: Store, request: Request) -> Try:
    number = request.path_params["number"]
    if number <= store.count() and (made := store.try_numbered(number)):
        return made
    raise HTTPException(404, f"there is no try {number} in run {store.id}")


def _post(path: str, handle: Callable[[Request, bytes], str | None]) -> Route:
    async def endpoint(request: Request) -> Response:
        return PlainTextResponse(await run_in_threadpool(handle, request, await request.body()))

    return Route(path, endpoint, methods=["POST"])


def _refusal(request: Request, error: Exception) -> Response:
    """The next step after a misuse is about options, which the page does not have."""
    step = error.next_step if isinstance(error, Failure) and not isinstance(error, Misuse) else ""
    return PlainTextResponse("; ".join(filter(None, [str(error), step])), 400)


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
        Route(f"{one_try}/svg", dashboard.svg),
        _post(f"{one_try}/feedback", dashboard.feedback),
        _post(f"{one_try}/undo", dashboard.undo),
        _post("/runs/{run}/stop", dashboard.stop),
        _post("/runs/{run}/resume", dashboard.resume),
        Route("/illustrate", dashboard.choices),
        _post("/illustrate", dashboard.illustrate),
    ]
    handlers = dict.fromkeys((*ledgers.UNREADABLE, UnicodeDecodeError), _refusal)
    app = Starlette(routes=routes, exception_handlers=handlers)
    return TrustedHostMiddleware(_same_origin_only(app), ["127.0.0.1", "localhost"])
