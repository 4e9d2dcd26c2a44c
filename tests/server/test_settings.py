import os
import subprocess
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bccore.errors import BccoreError
from bccore.server.deployment import SignIn, check_reach, read_idle_minutes, read_sign_in
from bccore.server.sessions import Visits
from tests.browser import free_port, serve

WITHOUT_ALLOW = """[auth]
redirect_uri = "http://127.0.0.1/oauth2callback"
cookie_secret = "only-for-this-test-0123456789abcdef"
client_id = "another-app"
client_secret = "only-for-this-test"
server_metadata_url = "https://login.hospital.example/.well-known/openid-configuration"
"""
LOCAL = ["localhost", "127.0.0.1"]
AUTH = {
    "redirect_uri": "https://risk.hospital.example/oauth2callback",
    "cookie_secret": "0123456789abcdef" * 2,
    "client_id": "bccore",
    "client_secret": "only-for-this-test",
    "server_metadata_url": "https://login.hospital.example/.well-known/openid-configuration",
    "allow": ["@hospital.example"],
}


@pytest.mark.parametrize("address", ["127.0.0.1", "localhost", "::1"])
def test_this_machine_alone_needs_no_sign_in(address):
    assert check_reach(address, LOCAL, None, open_access=False) is None


@pytest.mark.parametrize(
    ("address", "hosts"),
    [
        *((address, LOCAL) for address in (None, "", "0.0.0.0", "::", "192.0.2.1", "ward.example")),
        *(("127.0.0.1", hosts) for hosts in ([], ["*"], [*LOCAL, "risk.hospital.example"])),
    ],
)
def test_other_machines_need_sign_in_or_an_explicit_waiver(address, hosts):
    with pytest.raises(BccoreError, match="no sign-in"):
        check_reach(address, hosts, None, open_access=False)
    check_reach(address, hosts, None, open_access=True)
    check_reach(address, hosts, SignIn("localhost", ("*",)), open_access=False)


def test_sign_in_at_a_name_that_the_server_would_reject():
    with pytest.raises(BccoreError, match=r"allowedHosts risk\.hospital\.example"):
        check_reach("127.0.0.1", LOCAL, read_sign_in(AUTH), open_access=False)


@pytest.mark.parametrize(
    ("auth", "named"),
    [
        ({}, "lacks"),
        ("on", "section"),
        *(({**AUTH, key: ""}, key) for key in AUTH),
        ({**AUTH, "cookie_secret": "xxx"}, "cookie_secret"),
        ({**AUTH, "redirect_uri": "risk.hospital.example"}, "redirect_uri"),
        ({**AUTH, "alow": ["@hospital.example"]}, "alow"),
        ({**AUTH, "allow": "@hospital.example"}, "allow"),
        ({**AUTH, "allow": ["hospital.example"]}, "allow"),
        ({**AUTH, "allow": ["*", "@hospital.example"]}, "allow"),
        ({key: AUTH[key] for key in AUTH if key != "allow"}, "lacks allow"),
    ],
)
def test_a_broken_auth_section_is_refused_by_name(auth, named):
    with pytest.raises(BccoreError, match=named):
        read_sign_in(auth)


def test_who_is_admitted():
    door = read_sign_in({**AUTH, "allow": ["@Hospital.example", "guest@university.example"]})
    for email in ("a@hospital.example", "Guest@University.example"):
        assert door.admits({"email": email})
        assert not door.admits({"email": email, "email_verified": False})
    for email in ("", "b@university.example", "a@nothospital.example", "a@hospital.example.test"):
        assert not door.admits({"email": email})
    assert not door.admits({})
    assert not read_sign_in({**AUTH, "allow": []}).admits({"email": "a@hospital.example"})
    assert read_sign_in({**AUTH, "allow": ["*"]}).admits({})


@given(st.text(min_size=1))
def test_a_listed_domain_with_more_after_it_admits_nobody(ending):
    door = SignIn("localhost", ("@hospital.example",))
    assert not door.admits({"email": f"a@hospital.example{ending}"})


@pytest.mark.parametrize("text", ["0", "-5", "two hours", "nan", "inf"])
def test_the_idle_time_is_a_positive_number(text):
    with pytest.raises(BccoreError, match="BCCORE_IDLE_MINUTES"):
        read_idle_minutes(text)


@pytest.mark.parametrize(
    ("secrets", "options", "said"),
    [
        ('[auth]\nclient_id = "unclosed', [], "secrets file cannot be used"),
        (WITHOUT_ALLOW, [], ".streamlit/secrets.toml: The [auth] section lacks allow"),
        (None, ["--logger.enableRich", "true"], "errors in the log quote no patient's value"),
        (None, ["--secrets.files", "mistyped.toml"], "secrets file cannot be used"),
        (None, ["--server.allowedHosts", "risk.hospital.example"], "no sign-in"),
    ],
)
def test_an_unsafe_server_does_not_start(secrets, options, said, tmp_path):
    if secrets:
        (tmp_path / ".streamlit").mkdir()
        (tmp_path / ".streamlit/secrets.toml").write_text(secrets)
    here = ["--server.address=127.0.0.1", f"--server.port={free_port()}", "--server.headless=true"]
    ended = subprocess.run(
        [sys.executable, "-m", "bccore", "app", *here, *options],
        cwd=tmp_path,
        env={**os.environ, "BCCORE_OPEN_ACCESS": ""},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert ended.returncode == 2
    assert said in ended.stderr and "Traceback" not in ended.stderr


def test_another_apps_sign_in_is_ignored_even_when_started_from_home(tmp_path):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit/secrets.toml").write_text(WITHOUT_ALLOW)
    with serve(log := tmp_path / "log.txt", env={"HOME": str(tmp_path)}, cwd=tmp_path):
        assert "bccore is running" in log.read_text()


@pytest.mark.parametrize("ending", ["cleared", "idle"])
def test_an_ended_visit_stops_its_work_and_no_other(ending):
    def steps():
        yield release.wait()

    visits, release = Visits(), threading.Event()
    ended, other = (visits.open("browser", user, "tab") for user in ("first", "second"))
    jobs = [visit.workspace.job("slow", 1, steps) for visit in (ended, other)]
    if ending == "cleared":
        ended.clear()
    else:
        ended.used -= 3601
    assert visits.take_ended(3600) == [ended]
    assert [job.cancelled for job in jobs] == [True, False]
    assert visits.all() == [other]
    release.set()
