"""The HTTP routes, and the checks that keep other sites out."""

import io
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Literal

from fastapi import Body, FastAPI, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from pydantic import Field

from fewparse._support.errors import FewparseError
from fewparse.annotation import finding
from fewparse.annotation.desk import ConflictError, Desk
from fewparse.annotation.edits import Edit
from fewparse.annotation.exporting import project_trees
from fewparse.annotation.listing import Filter, stretch
from fewparse.annotation.project import Project
from fewparse.annotation.views import View
from fewparse.formats.writing import FORMATS, WHOLE, write_into

_MOST_REQUEST_BYTES = 1 << 20
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_SUFFIXES = {"jsonl": "jsonl", "text": "txt", "latex": "tex"}

_TOO_LARGE = 2**62
_OTHER_PROJECT = "Another project is served at this address now. Reload the page to work on it."

_Number = Annotated[int, Field(ge=0, lt=_TOO_LARGE)]
_Text = Annotated[str, Body()]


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
        if headers.get("fewparse-project") not in (None, "", desk.identity):
            return JSONResponse({"error": _OTHER_PROJECT}, 410)
        response = await answer(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(FewparseError)
    def refuse(request: Request, error: FewparseError) -> Response:
        return JSONResponse({"error": str(error)}, 409 if isinstance(error, ConflictError) else 400)

    _add_sentence_routes(app, desk)
    _add_project_routes(app, desk)
    _add_search_routes(app, desk.project)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _add_sentence_routes(app: FastAPI, desk: Desk) -> None:
    @app.post("/api/next")
    def next_sentence(
        after: Annotated[int | None, Body(embed=True, ge=0, lt=_TOO_LARGE)] = None,
    ) -> View | None:
        return desk.next(after)

    @app.post("/api/sentences/{sentence}/open")
    def open_sentence(sentence: _Number) -> View:
        return desk.open(sentence)

    @app.post("/api/sentences/{sentence}")
    def edit(sentence: _Number, edit: Edit) -> View:
        return desk.edit(sentence, edit)

    @app.get("/api/sentences")
    def sentences(state: Filter = "", text: str = "", start: _Number = 0) -> View:
        with desk.project.transaction() as store:
            return stretch(store, state, text, start)


def _add_project_routes(app: FastAPI, desk: Desk) -> None:
    @app.get("/api/status")
    def status() -> View:
        return desk.status() | {"formats": list(FORMATS)}

    @app.post("/api/labels")
    def set_labels(
        before: Annotated[list[str], Body()], labels: Annotated[list[str], Body()]
    ) -> None:
        desk.set_labels(before, labels)

    @app.post("/api/order")
    def set_order(order: Annotated[Literal["suggested", "document"], Body(embed=True)]) -> None:
        with desk.project.transaction(write=True) as store:
            store.set("order", order)

    @app.post("/api/train")
    def train() -> None:
        desk.trainer.start(only_if_due=False)

    @app.post("/api/train/cancel")
    def cancel_training() -> None:
        desk.trainer.cancel()

    @app.get("/api/export")
    def export(to: str = WHOLE, unfinished: bool = False) -> Response:
        trees, file = project_trees(desk.project, unfinished=unfinished), io.StringIO()
        write_into(file, trees.values(), to)
        attachment = f'attachment; filename="trees.{_SUFFIXES.get(to, "trees")}"'
        return PlainTextResponse(file.getvalue(), headers={"Content-Disposition": attachment})


def _add_search_routes(app: FastAPI, project: Project) -> None:
    @app.post("/api/search")
    def search(
        pattern: _Text,
        start: Annotated[int, Body(ge=0, lt=_TOO_LARGE)],
        listed: Annotated[bool, Body()],
    ) -> View:
        return finding.search(project, pattern, start, listed=listed)

    @app.post("/api/relabel/preview")
    def preview(pattern: _Text, label: _Text) -> View:
        return finding.preview(project, pattern, label)

    @app.post("/api/relabel")
    def relabel(pattern: _Text, label: _Text, version: Annotated[int, Body()]) -> None:
        finding.relabel(project, pattern, label, version)

    @app.post("/api/relabel/undo")
    def undo_relabelling() -> int:
        return finding.undo_relabelling(project)
