"""The server's guards and its promises about files."""

import mimetypes
import re
import tomllib

import pytest
from starlette.testclient import TestClient

from surefoot.web import assets, routes
from surefoot.web.desk import Desk
from tests.study.vans import FROZEN, vans

STUDY = {"name": "study.toml"}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "inner").mkdir()
    vans(tmp_path)
    return vans(tmp_path / "inner").parent


@pytest.fixture
def client(folder):
    return TestClient(routes.application(Desk(folder), "token"), "http://127.0.0.1:8000/token/")


def change(client, action, version=None, **fields):
    version = version or client.get("version", params=STUDY).json()["version"]
    return client.post(f"change/{action}", params=STUDY | {"version": version}, json=fields)


@pytest.mark.parametrize(
    ("address", "headers", "status"),
    [
        ("start", {}, 200),
        ("start", {"Origin": "http://127.0.0.1:8000"}, 200),
        ("http://127.0.0.1:8000/", {}, 403),
        ("http://127.0.0.1:8000/wrong/start", {}, 403),
        ("start", {"Host": "other.test:8000"}, 403),
        ("start", {"Origin": "http://other.test"}, 403),
        ("start", {"Origin": "http://127.0.0.1:8001"}, 403),
        ("start", {"Origin": "null"}, 403),
    ],
)
def test_only_its_own_page_is_answered(client, address, headers, status):
    assert client.get(address, headers=headers).status_code == status


def test_no_file_outside_the_folder_is_read(client, folder):
    (folder / "link.toml").symlink_to(folder.parent / "study.toml")
    for name in ("../study.toml", str(folder.parent / "study.toml"), "link.toml", "vans.csv"):
        assert client.get("download/toml", params={"name": name}).status_code == 422
    vans(folder, old="vans.csv", new="../vans.csv")
    page = client.get("study", params=STUDY | {"view": "table"}).text
    assert "outside the study" in page
    assert "Alder" not in page
    assert client.get("panel/order", params=STUDY).status_code == 422


def test_an_upload_stays_inside_and_overwrites_nothing(client, folder):
    before = (folder / "vans.csv").read_bytes()
    reply = client.post("upload", params={"file": "../vans.csv"}, content="n,a\nA,1\nB,2\n")
    assert "vans-2.toml" in reply.json()["go"]
    assert (folder / "vans.csv").read_bytes() == (folder.parent / "vans.csv").read_bytes() == before


def test_a_refused_upload_leaves_nothing(client, folder, monkeypatch):
    before = set(folder.iterdir())
    assert "empty" in client.post("upload", params={"file": "a.csv"}).json()["error"]
    assert "not a table" in client.post("upload", params={"file": "a.py"}).json()["error"]
    monkeypatch.setattr(routes, "MOST_UPLOAD_BYTES", 20)
    small = TestClient(routes.application(Desk(folder), "t"), "http://127.0.0.1/t/")
    table = (FROZEN / "vans.csv").read_bytes()
    for content in (table, iter([table])):
        assert "limit" in small.post("upload", params={"file": "a.csv"}, content=content).text
    assert set(folder.iterdir()) == before


def test_an_edit_made_elsewhere_survives_a_change_and_an_undo(client, folder):
    path = folder / "study.toml"
    change(client, "state", text="Alder > Dogwood")
    seen = client.get("version", params=STUDY).json()["version"]
    path.write_text(edited := path.read_text() + "# Mine\n")
    assert change(client, "state", seen, text="Alder > Cedar").status_code == 409
    assert change(client, "undo", seen).status_code == 409
    assert change(client, "undo").status_code == 422
    assert path.read_text() == edited


def test_a_statement_that_cannot_be_read_is_not_saved(client, folder):
    before = (folder / "study.toml").read_text()
    assert "Cedar" in change(client, "state", text="Alder > Ceder").json()["error"]
    assert (folder / "study.toml").read_text() == before


def test_the_form_keeps_what_it_does_not_show(client, folder):
    change(client, "criterion", column="Price", use="")
    change(client, "criterion", column="Range", use="min")
    change(client, "criterion", column="Comfort", levels="low > medium > high")
    assert tomllib.loads((folder / "study.toml").read_text())["criteria"] == {
        "range": {"direction": "min", "breakpoints": 3, "range": [200, 400]},
        "comfort": {"levels": ["high", "medium", "low"]},
    }


def test_a_changed_table_is_not_answered_from_memory(client, folder):
    vans(folder, "scenario")
    assert "400" in client.get("panel/everything", params=STUDY).text
    table = folder / "vans.csv"
    table.write_text(table.read_text().replace("390", "767"))
    assert "777" in client.get("panel/everything", params=STUDY).text


def test_names_stay_text_on_every_page(client, folder):
    table = folder / "vans.csv"
    table.write_text(table.read_text().replace("Alder", "<blink>'A"))
    pages = [client.get("study", params=STUDY | {"view": view}) for view in ("table", "decide")]
    pages += [client.get(f"panel/{name}", params=STUDY) for name in ("order", "question")]
    for page in pages:
        assert re.search("&lt;blink", page.text)
        assert "<blink" not in page.text


@pytest.mark.parametrize(
    "text",
    [
        "kind = ",
        'kind = "sorting"\ncriteria = 1\nclasses = 2\nmembers = 3',
        'kind = "scenario"\nuncertain = 1\nvariables = 2',
    ],
)
def test_a_broken_study_can_still_be_opened_and_mended(client, text):
    assert change(client, "text", text=text).status_code == 200
    for view in ("table", "rules", "decide", "question", "model", "file"):
        page = client.get("study", params=STUDY | {"view": view})
        assert re.search('id="fault"[^>]*>[^<]', page.text)


def test_choquet_gets_one_scale_and_can_be_left_again(client, folder):
    for model in ("choquet", "additive"):
        change(client, "choose-model", model=model)
        assert client.get("panel/order", params=STUDY).status_code == 200
        assert ("rescale" in tomllib.loads((folder / "study.toml").read_text())) == (
            model == "choquet"
        )


def test_scripts_and_styles_keep_their_types_whatever_the_registry_says(client, monkeypatch):
    right = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}
    mimetypes.init()
    for ending in right:
        monkeypatch.setitem(mimetypes.types_map, f".{ending}", "text/plain")
        assert mimetypes.guess_type(f"page.{ending}")[0] == "text/plain"
    for address in ("findings.css", *(f"static/{each.name}" for each in assets.STATIC.iterdir())):
        served = client.get(address).headers["content-type"].partition(";")[0]
        assert served == right[address.rpartition(".")[2]], address
