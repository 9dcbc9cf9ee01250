"""The page's addresses. Each one reads its request, and hands over."""

import json
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from surefoot.core.errors import ContradictionError, InputError, SurefootError, check_limit
from surefoot.study.files.document import MOST_STUDY_BYTES
from surefoot.study.files.editing import EditedElsewhereError
from surefoot.web.assets import asset_routes
from surefoot.web.change import Change, worded_for_page
from surefoot.web.desk import Desk
from surefoot.web.guard import Guard
from surefoot.web.jobs import Jobs
from surefoot.web.pages import address, start_page, study_page
from surefoot.web.panels import PANELS, Query
from surefoot.web.results import Results
from surefoot.web.screens import criteria, decide, model, question, reading, rules, table
from surefoot.web.uploads import replace_table
from surefoot.web.versions import version_of

MOST_UPLOAD_BYTES = 200_000_000


def _set_text(change: Change) -> None:
    change.draft.text = change.fields.get("text", change.draft.text).replace("\r\n", "\n")


_FORMS = {"text": _set_text} | {
    action: edit
    for screen in (table, reading, criteria, rules, decide, question, model)
    for action, edit in screen.FORMS.items()
}


class _Site:
    def __init__(self, desk: Desk, opened: str | None) -> None:
        self.desk, self.opened = desk, opened
        self.jobs, self.results = Jobs(), Results()

    def home(self, request: Request, body: bytes) -> Response:
        return RedirectResponse(address(self.opened) if self.opened else "start")

    def start(self, request: Request, body: bytes) -> Response:
        return HTMLResponse(start_page(self.desk))

    def study(self, request: Request, body: bytes) -> Response:
        name = _subject(request)[0]
        try:
            return HTMLResponse(study_page(self.desk, name, request.query_params))
        except InputError as error:
            return HTMLResponse(start_page(self.desk, f"{name}: {error}"), 404)

    def upload(self, request: Request, body: bytes) -> Response:
        given = request.query_params
        name = self.desk.take_table(given.get("file", ""), body, given.get("kind", "ranking"))
        return JSONResponse({"go": address(name, view="table")})

    def example(self, request: Request, body: bytes) -> Response:
        return JSONResponse({"go": address(self.desk.take_example(request.path_params["name"]))})

    def change(self, request: Request, body: bytes) -> Response:
        action, fields = request.path_params["action"], json.loads(body)
        return self._changed(request, _FORMS[action], {key: str(fields[key]) for key in fields})

    def replace(self, request: Request, body: bytes) -> Response:
        return self._changed(request, partial(replace_table, body), request.query_params)

    def _changed(
        self, request: Request, edit: Callable[[Change], None], fields: Mapping[str, str]
    ) -> Response:
        name, member = _subject(request)
        done = self.desk.change(name, request.query_params.get("version", ""), edit, fields, member)
        # Enter sends a field twice, and the second time must not take the first one's note away.
        note = done.note or ("" if done.saved else None)
        return JSONResponse({"note": note, "member": done.member or ""})

    def travel(self, way: str, request: Request, body: bytes) -> Response:
        name, member = _subject(request)
        self.desk.travel(name, request.query_params.get("version", ""), way)
        return JSONResponse({"note": "", "member": member or ""})

    def panel(self, request: Request, body: bytes) -> Response:
        name, member = _subject(request)
        history = self.desk.histories[name]
        query = Query(self.desk.draft(name), member, request.query_params, history, self.results)
        with self.jobs.running(request.query_params.get("job", "")), worded_for_page(query.draft):
            return HTMLResponse(PANELS[request.path_params["panel"]](query))

    def download(self, request: Request, body: bytes) -> Response:
        name, member = _subject(request)
        draft, ending = self.desk.draft(name), request.path_params["ending"]
        with self.jobs.running(request.query_params.get("job", "")), worded_for_page(draft):
            data = self.results.download(draft, member, ending)
        whose = f" ({member})" if member and ending != "toml" else ""
        file = f"{draft.path.stem}{whose}.{ending}"
        disposition = f"attachment; filename*=UTF-8''{quote(file, safe='')}"
        return Response(data, 200, {"Content-Disposition": disposition}, "application/octet-stream")

    def version(self, request: Request, body: bytes) -> Response:
        return JSONResponse({"version": version_of(self.desk.draft(_subject(request)[0]))})

    def job(self, request: Request, body: bytes) -> Response:
        if request.method == "POST":
            self.jobs.cancel(request.path_params["job"])
        label, share = self.jobs.progress(request.path_params["job"])
        return JSONResponse({"label": label, "share": share})


def _subject(request: Request) -> tuple[str, str | None]:
    return request.query_params.get("name", ""), request.query_params.get("member") or None


async def _body(request: Request, most: int) -> bytes:
    declared = request.headers.get("content-length", "")
    check_limit("bytes of upload", int(declared) if declared.isdecimal() else 0, most)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        check_limit("bytes of upload", len(body), most)
    return bytes(body)


def _endpoint(
    handler: Callable[[Request, bytes], Response], most: int = MOST_STUDY_BYTES
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            return await run_in_threadpool(handler, request, await _body(request, most))
        except EditedElsewhereError as error:
            return JSONResponse({"error": str(error)}, 409)
        except (SurefootError, OSError) as error:
            said: dict[str, object] = {"error": str(error), "field": getattr(error, "field", None)}
            said |= {"contradiction": isinstance(error, ContradictionError)}
            return JSONResponse(said, 422)
        except Exception as error:
            return JSONResponse({"error": f"This failed unexpectedly: {error!r}"}, 500)

    return endpoint


def application(desk: Desk, token: str, opened: str | None = None) -> ASGIApp:
    """The page for `desk`'s folder, under `/token/`. It starts at the `opened` study, if any."""
    site = _Site(desk, opened)
    routes = [
        Route("/", _endpoint(site.home)),
        Route("/start", _endpoint(site.start)),
        Route("/study", _endpoint(site.study)),
        Route("/version", _endpoint(site.version)),
        Route("/panel/{panel}", _endpoint(site.panel)),
        Route("/download/{ending}", _endpoint(site.download)),
        Route("/job/{job}", _endpoint(site.job), methods=["GET", "POST"]),
        Route("/upload", _endpoint(site.upload, MOST_UPLOAD_BYTES), methods=["POST"]),
        Route("/example/{name}", _endpoint(site.example), methods=["POST"]),
        Route("/replace", _endpoint(site.replace, MOST_UPLOAD_BYTES), methods=["POST"]),
        Route("/change/undo", _endpoint(partial(site.travel, "undo")), methods=["POST"]),
        Route("/change/redo", _endpoint(partial(site.travel, "redo")), methods=["POST"]),
        Route("/change/{action}", _endpoint(site.change), methods=["POST"]),
        *asset_routes(),
    ]
    return Guard(Starlette(routes=[Mount(f"/{token}", routes=routes)]), token)
