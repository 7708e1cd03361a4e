"""The page's addresses. Each starts with the token, then the tab's name, a verb, and for a result its run's number."""

from importlib.resources import files

from starlette.applications import Starlette
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route

from phenotax.apps.web import calls
from phenotax.apps.web.fields import GROUPS
from phenotax.apps.web.session import Finished
from phenotax.apps.web.tabs import BUSY, Tab, Tabs
from phenotax.apps.web.views import form_page, in_bytes, result_page
from phenotax.errors import InputError

MAX_ACTION_BYTES = 1_000_000


def make_app(tabs: Tabs, token: str) -> Starlette:
    """The routes, which trust `access.Gate` to have let the request in."""
    routes = [
        Route("/", new_tab),
        Route("/page.js", script),
        Route("/{tab}/{verb}", form),
        Route("/{tab}/{verb}", act, methods=["POST"]),
        Route("/{tab}/{verb}", upload, methods=["PUT"]),
        Route("/{tab}/{verb}/drop", begin_drop, methods=["POST"]),
        Route("/{tab}/{verb}/{run:int}/result", result),
        Route("/{tab}/{verb}/{run:int}/predictions.{ending}", download_calls),
        Route("/{tab}/{verb}/{run:int}/files/{name:path}", download),
    ]
    app = Starlette(routes=[Mount(f"/{token}", routes=routes)])
    app.state.tabs, app.state.root = tabs, f"/{token}"
    return app


async def new_tab(request: Request) -> Response:
    tabs = request.app.state.tabs
    return _go(f"{request.app.state.root}/{tabs.add()}/{'predict' if tabs.model else 'train'}")


async def script(request: Request) -> Response:
    return Response(files("phenotax.apps.web").joinpath("page.js").read_bytes(), media_type="text/javascript")


async def form(request: Request) -> Response:
    """A verb's screen or, once, the result that has just come."""
    tab, verb, root = _screen(request)
    session = tab.session(verb)
    if (finished := session.last(verb)) and finished.is_new:
        return _go(f"{root}/{verb}/{finished.number}/result")
    if session.uploads.listed or session.uploads.unsorted:
        session.look(verb)  # The files may have been given on another verb's screen.
    return _page(form_page(tab, verb, root))


async def act(request: Request) -> Response:
    tab, verb, root = _screen(request)
    if _length(request) > MAX_ACTION_BYTES:
        raise HTTPException(413)
    sent = QueryParams(await request.body())
    # A set of boxes sends any number of values.
    value = sent.get("value", sent.getlist("values"))
    try:
        verb = await tab.act(verb, sent.get("action", ""), sent.get("name", ""), value)
    except InputError as error:
        tab.session(verb).refusal = str(error)
    return _go(f"{root}/{verb}")


async def begin_drop(request: Request) -> Response:
    """Hear the size of a whole drop, so that one that is too large is refused before any of it is sent."""
    tab, verb, _ = _screen(request)
    if tab.session(verb).is_running:
        raise HTTPException(409, BUSY)
    tab.session(verb).uploads.begin_drop()
    _need_room(tab, calls.whole_number(request.query_params.get("size")) or 0)
    return Response(status_code=204)


async def upload(request: Request) -> Response:
    """One file of a drop. Its length is known beforehand, so one that is too large is never read."""
    tab, verb, _ = _screen(request)
    _need_room(tab, size := _length(request))
    try:
        await tab.session(verb).uploads.receive(request.query_params.get("name", ""), size, request.stream())
    except (InputError, ClientDisconnect) as error:
        raise HTTPException(400, str(error)) from error
    return Response(status_code=204)


async def result(request: Request) -> Response:
    tab, _, root = _screen(request)
    finished = _finished(request)
    page = result_page(tab, finished, root, request.query_params)
    finished.is_new = False
    return _page(page)


def download_calls(request: Request) -> Response:
    """The calls in the order that the screen has them. A large workbook takes a while, so this runs in a thread."""
    finished, name = _finished(request), f"predictions.{request.path_params['ending']}"
    if finished.verb != "predict" or name not in calls.DOWNLOADS:
        raise HTTPException(404)
    content = calls.as_file(finished.shown, request.query_params, finished.folder, name)
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=calls.DOWNLOADS[name])


async def download(request: Request) -> Response:
    """A file that a run wrote. The name is only compared with theirs, and never opened."""
    folder = _finished(request).folder
    for path in folder.rglob("*.*"):
        if path.relative_to(folder).as_posix() == request.path_params["name"]:
            return FileResponse(path, filename=None if path.suffix == ".html" else path.name)
    raise HTTPException(404)


def _finished(request: Request) -> Finished:
    tab, verb, _ = _screen(request)
    finished = tab.session(verb).finished.get(request.path_params["run"])
    if not finished or finished.verb != verb:
        raise HTTPException(404, "There is no such result.")
    return finished


def _screen(request: Request) -> tuple[Tab, str, str]:
    """The tab and verb of a request, and the start of that tab's addresses."""
    name, verb = request.path_params["tab"], request.path_params["verb"]
    if name not in request.app.state.tabs.open or verb not in GROUPS:
        raise HTTPException(404, "There is no such page. Open the address that `phenotax serve` printed.")
    return request.app.state.tabs.open[name], verb, f"{request.app.state.root}/{name}"


def _need_room(tab: Tab, size: int) -> None:
    if size + tab.training.uploads.size + tab.using.uploads.size > tab.limit:
        raise HTTPException(
            413,
            f"These files would pass the limit of {in_bytes(tab.limit)} for one tab. Remove some or compress them,"
            " or start phenotax serve again with a higher --upload-limit.",
        )


def _length(request: Request) -> int:
    """The length of the body, past which the server reads nothing. A body in chunks would have none."""
    if "transfer-encoding" in request.headers:
        raise HTTPException(411)
    return int(request.headers.get("content-length", 0))


def _page(html: str) -> Response:
    return HTMLResponse(html.encode(errors="replace"))  # A name in a file may not be Unicode.


def _go(path: str) -> Response:
    return RedirectResponse(path, 303)
