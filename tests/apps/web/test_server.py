import signal
import stat
import sys
from http.client import HTTPConnection
from urllib.parse import quote, urlsplit

import pytest

from phenotax.apps.web import server

ROUTES = [
    ("GET", "/"),
    ("GET", "/page.js"),
    ("GET", "/{tab}/train"),
    ("POST", "/{tab}/train"),
    ("PUT", "/{tab}/train?name=a.tsv"),
    ("POST", "/{tab}/train/drop"),
    ("GET", "/{tab}/train/1/result"),
    ("GET", "/{tab}/predict/1/predictions.xlsx"),
    ("GET", "/{tab}/train/1/files/model.phenotax"),
]


class Visitor:
    """Makes requests of a test's own server, in a new tab."""

    def __init__(self, served):
        address = urlsplit(served.address)
        self.port, self.token = address.port, address.path.rstrip("/")
        self.screen = self.ask("GET", f"{self.token}/").headers["Location"]
        self.tab = self.screen.split("/")[2]

    def ask(self, method, path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(
            method, path, body, {name.replace("_", "-"): text for name, text in headers.items()}
        )
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def put(self, name, body=b"x", **headers):
        return self.ask("PUT", f"{self.screen}?name={quote(name, safe='')}", body, **headers)


@pytest.fixture(scope="module")
def served(serve):
    with serve("--upload-limit", 0.001) as served:
        yield served


@pytest.fixture
def visitor(served):
    return Visitor(served)


def test_it_listens_on_loopback_only():
    with server._listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


@pytest.mark.parametrize(("method", "route"), ROUTES)
def test_every_route_needs_the_token_its_own_host_and_its_own_origin(visitor, method, route):
    path, own = route.format(tab=visitor.tab), f"localhost:{visitor.port}"
    for token in ("", visitor.token[:-1], f"{visitor.token}x", "/%C3%A9"):
        assert visitor.ask(method, token + path).status == 403
    for host in ("example.invalid", f"localhost.example.invalid:{visitor.port}"):
        assert visitor.ask(method, visitor.token + path, Host=host).status == 403
    for origin in ("http://example.invalid", "null", "http://127.0.0.1:1"):
        assert visitor.ask(method, visitor.token + path, Origin=origin).status == 403
    allowed = visitor.ask(method, visitor.token + path, Host=own, Origin=f"http://{own}")
    assert allowed.status in (200, 204, 303, 404)
    assert "default-src 'none'" in allowed.headers["Content-Security-Policy"]


def test_an_oversized_upload_is_refused_before_it_is_sent(visitor):
    refused = visitor.put("large.tsv", None, Content_Length="1000001")
    assert refused.status == 413 and "limit of 1 MB" in refused.text
    assert visitor.ask("POST", f"{visitor.screen}/drop?size=1000001").status == 413
    assert visitor.put("endless.tsv", None, Transfer_Encoding="chunked").status == 411
    assert visitor.put("first.tsv", b"x" * 600_000).status == 204
    assert visitor.put("second.tsv", None, Content_Length="600000").status == 413


@pytest.mark.parametrize(
    "name", ["../out.tsv", "a/../../out.tsv", "/out.tsv", "..\\out.tsv", "C:out.tsv", "a\0", ""]
)
def test_a_files_name_cannot_lead_out_of_its_folder(visitor, served, name):
    assert visitor.put(name).status == 400
    assert not list(served.temporary.rglob("*out.tsv"))


def test_only_a_runs_own_files_can_be_fetched(visitor):
    visitor.put("table.tsv")
    for name in ("../incoming/table.tsv", "..%2Fincoming%2Ftable.tsv"):
        assert visitor.ask("GET", f"{visitor.screen}/1/files/{name}").status == 404
    assert visitor.ask("GET", f"{visitor.token}/unknown/train").status == 404


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has neither these signals nor these permissions")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_uploads_are_private_and_go_at_the_end(serve, ending):
    with serve() as served:
        assert Visitor(served).put("table.tsv").status == 204
        (private,) = served.temporary.iterdir()
        assert stat.S_IMODE(private.stat().st_mode) == 0o700 and list(private.rglob("table.tsv"))
        served.process.send_signal(signal.Signals[ending])
        assert served.process.wait() == 0
    assert not list(served.temporary.iterdir())


def test_a_bad_start_is_explained(command, visitor, write):
    for arguments, cause in {
        (write("not a model", "model.phenotax"),): "is not a phenotax model",
        ("--port", visitor.port): "is taken",
        ("--upload-limit", 0): "above 0",
    }.items():
        status, _, message = command("serve", *arguments)
        assert status == 2 and cause in message
