import pytest
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from bccore.ui.shell import DISCLAIMER, PAGES
from bccore.ui.sign_in import SIGN_IN_HOURS
from tests.browser import new_page, press, serve, settle
from tests.server.provider import CLIENT, provide
from tests.server.ward import (
    arrive,
    download_table_one,
    load,
    main,
    open_table,
    sidebar,
    ward_table,
)

SECRETS = """
[auth]
redirect_uri = "http://127.0.0.1:{{port}}/oauth2callback"
cookie_secret = "only-for-this-test-0123456789abcdef"
client_id = "{client}"
client_secret = "only-for-this-test"
server_metadata_url = "{provider}/.well-known/openid-configuration"
allow = ["@hospital.example"]
"""


@pytest.fixture(scope="module")
def provider():
    with provide() as provider:
        yield provider


@pytest.fixture(scope="module")
def url(browser, provider, tmp_path_factory):
    folder = tmp_path_factory.mktemp("department")
    (folder / "secrets.toml").write_text(SECRETS.format(client=CLIENT, provider=provider.url))
    options = ("--secrets.files", str(folder / "secrets.toml"))
    with serve(folder / "log.txt", *options, env={"no_proxy": "127.0.0.1"}) as url:
        yield url


def sign_in(page, email):
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("E-mail").fill(email)
    page.keyboard.press("Enter")
    expect(page.get_by_text(DISCLAIMER)).to_be_visible()
    settle(page)
    return page


def assert_shut_out(page):
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
    settle(page)
    expect(main(page).get_by_role("button")).to_have_count(1)
    expect(page.locator("input, canvas, [data-testid=stSidebarNav]")).to_have_count(0)
    assert "Alder" not in page.content()


def test_work_is_for_its_owner_alone_and_goes_on_signing_out(browser, url):
    owner = sign_in(arrive(browser, url), "first@hospital.example")
    open_table(owner, "Alder", ward_table())
    address, content = download_table_one(owner)
    assert owner.request.get(address).body() == content

    # The same browser, by its workspace cookie, but signed out and then as a colleague.
    other = new_page(browser)
    other.context.add_cookies([c for c in owner.context.cookies() if "bccore" in c["name"]])
    assert other.request.get(address).status == 404
    for name in ("nowhere", *PAGES):
        assert_shut_out(load(other, f"{url}/{name}"))
    sign_in(other, "second@hospital.example")
    expect(other.get_by_role("heading", level=1)).to_have_text("Data")
    assert "Alder" not in other.content()
    other.context.close()

    tab = load(owner.context.new_page(), f"{url}/transform")
    expect(sidebar(tab)).to_contain_text("Alder")
    press(owner, "Sign out")
    owner.get_by_role("button", name="Sign out and clear").click()
    assert_shut_out(tab)
    assert_shut_out(owner)
    assert_shut_out(load(owner, url))
    assert owner.request.get(address).status == 404
    sign_in(owner, "first@hospital.example")
    expect(owner.get_by_role("heading", level=1)).to_have_text("Data")
    assert "Alder" not in owner.content()
    owner.context.close()


def upload_status(browser, url, email=None):
    """The answer to what an upload box sends, which a page without one can send as well."""
    page, frames = new_page(browser), []
    page.on("websocket", lambda line: line.on("framereceived", lambda frame: frames.append(frame)))
    load(page, url)
    if email:
        sign_in(page, email)
    sessions = (ForwardMsg.FromString(frame).new_session.initialize.session_id for frame in frames)
    *_, session = filter(None, sessions)
    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
    status = page.request.put(
        f"{url}/_stcore/upload_file/{session}/table",
        headers={"X-Xsrftoken": cookies["_streamlit_xsrf"]},
        multipart={"file": {"name": "ward.csv", "mimeType": "text/csv", "buffer": ward_table()}},
    ).status
    page.context.close()
    return status


@pytest.mark.parametrize(
    ("email", "status"),
    [(None, 403), ("guest@elsewhere.example", 403), ("first@hospital.example", 204)],
)
def test_only_an_admitted_visitor_can_upload(browser, url, email, status):
    assert upload_status(browser, url, email) == status


def test_an_address_that_is_not_listed_is_turned_away(browser, url):
    page = sign_in(arrive(browser, url), "guest@elsewhere.example")
    expect(main(page)).to_contain_text("may not use this server")
    assert_shut_out(load(page, f"{url}/patient"))
    page.context.close()


def test_an_old_sign_in_has_lapsed(browser, url, provider, monkeypatch):
    monkeypatch.setattr(provider, "seconds_ago", 3600 * SIGN_IN_HOURS + 60)
    page = sign_in(arrive(browser, url), "first@hospital.example")
    assert any(cookie["name"] == "_streamlit_user" for cookie in page.context.cookies())
    assert_shut_out(page)
    page.context.close()
