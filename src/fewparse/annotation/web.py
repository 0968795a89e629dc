"""The HTTP routes, and the checks that keep other sites out."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated

from fastapi import Body, FastAPI, Request, Response
from fastapi import Path as PathPart
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles

from fewparse._support.errors import FewparseError
from fewparse.annotation.desk import ConflictError, Desk, Edit, View
from fewparse.formats.writing import FORMATS, formatter

_MOST_REQUEST_BYTES = 1 << 20
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_SUFFIXES = {"jsonl": "jsonl", "text": "txt", "latex": "tex"}

_Number = Annotated[int, PathPart(ge=0, lt=2**63)]


def make_app(desk: Desk, port: int) -> FastAPI:
    """The application, which answers only requests made to this port on this machine."""
    app = FastAPI(openapi_url=None)
    hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        headers, host = request.headers, request.headers.get("host")
        # A link from elsewhere may open the page, but nothing else.
        is_foreign = headers.get("sec-fetch-site") not in (None, "none", "same-origin")
        is_foreign &= request.url.path != "/"
        if (
            host not in hosts
            or is_foreign
            or headers.get("origin", f"http://{host}") != f"http://{host}"
        ):
            return PlainTextResponse("Only this page's own requests are answered.", 403)
        if (
            int(headers.get("content-length", 0)) > _MOST_REQUEST_BYTES
            or "transfer-encoding" in headers
        ):
            return PlainTextResponse("The request is too large.", 413)
        response = await answer(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(FewparseError)
    def refuse(request: Request, error: FewparseError) -> Response:
        return JSONResponse({"error": str(error)}, 409 if isinstance(error, ConflictError) else 400)

    @app.get("/api/status")
    def status() -> View:
        return desk.status() | {"formats": list(FORMATS)}

    @app.post("/api/next")
    def next_sentence() -> View | None:
        return desk.next()

    @app.get("/api/sentences/{number}")
    def show(number: _Number) -> View:
        return desk.show(number)

    @app.post("/api/sentences/{number}")
    def edit(number: _Number, edit: Edit) -> View:
        return desk.edit(number, edit)

    @app.get("/api/history/{skip}")
    def history(skip: _Number) -> list[View]:
        return desk.history(skip)

    @app.post("/api/labels")
    def set_labels(
        before: Annotated[list[str], Body()], labels: Annotated[list[str], Body()]
    ) -> None:
        desk.set_labels(before, labels)

    @app.post("/api/train")
    def train() -> None:
        desk.trainer.start(only_if_due=False)

    @app.get("/api/export")
    def export(to: str = "ptb", unfinished: bool = False) -> Response:
        write = formatter(to)
        with desk.project.transaction() as store:
            lines = "".join(write(tree) + "\n" for tree in store.trees(unfinished=unfinished))
        attachment = f'attachment; filename="trees.{_SUFFIXES.get(to, "trees")}"'
        return PlainTextResponse(lines, headers={"Content-Disposition": attachment})

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app
