"""The page's addresses. Each starts with the token, then the tab's name, and then a verb."""

from importlib.resources import files

from starlette.applications import Starlette
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route

from phenotax.apps.web.fields import GROUPS
from phenotax.apps.web.tabs import Tab, Tabs
from phenotax.apps.web.views import form_page, in_bytes, report_page, result_page, whole_number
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
        Route("/{tab}/{verb}/result", result),
        Route("/{tab}/{verb}/files/{name:path}", download),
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
    if (finished := session.finished.get(verb)) and finished.is_new:
        return _go(f"{root}/{verb}/result")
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
    tab.session(verb).uploads.begin_drop()
    _need_room(tab, whole_number(request.query_params.get("size")) or 0)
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
    tab, verb, root = _screen(request)
    if not (finished := tab.session(verb).finished.get(verb)):
        return _go(f"{root}/{verb}")
    finished.is_new = False
    return _page(result_page(tab, verb, root, request.query_params))


async def download(request: Request) -> Response:
    """A file that a run wrote. The name is only compared with theirs, and never opened."""
    tab, verb, root = _screen(request)
    if finished := tab.session(verb).finished.get(verb):
        for path in finished.folder.rglob("*.*"):
            if path.relative_to(finished.folder).as_posix() == request.path_params["name"]:
                if path.name == "report.html" and "framed" in request.query_params:
                    return _page(report_page(tab, verb, root))
                return FileResponse(path, filename=None if path.suffix == ".html" else path.name)
    raise HTTPException(404)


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
