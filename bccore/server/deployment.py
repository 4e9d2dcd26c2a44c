"""What whoever starts the server decides: who may come in, to what, and for how long."""

import importlib.util
import ipaddress
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

import streamlit as st
from streamlit import config
from streamlit.errors import StreamlitSecretNotFoundError

from bccore.errors import BccoreError
from bccore.models.model import Model

IDLE_MINUTES = 120
SHORTEST_SECRET = 16
_NEEDED = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
_OPTIONAL = ("allow", "client_kwargs", "logout_params", "expose_tokens")
_EVERYONE = "*"
_ALLOW_EXAMPLE = 'For example: allow = ["@hospital.example", "guest@university.example"]'
_MANUAL = "docs/deployment.md has an example."


@dataclass(frozen=True)
class SignIn:
    host: str  # the name under which visitors reach the server
    allow: tuple[str, ...]  # addresses, @domains, or * for all whom the provider knows

    def admits(self, claims: Mapping[str, Any]) -> bool:
        if _EVERYONE in self.allow:
            return True
        name, at, domain = str(claims.get("email", "")).lower().rpartition("@")
        verified = claims.get("email_verified", True) in (True, "true")
        return (
            verified and bool(name) and not {name + at + domain, at + domain}.isdisjoint(self.allow)
        )


@dataclass(frozen=True)
class Deployment:
    idle_minutes: float
    sign_in: SignIn | None
    clinic_model: Model | None
    personal: bool = False  # one person's machine, where an open tab or a run counts as use


@st.cache_resource(show_spinner=False)
def deployment() -> Deployment:
    """Read once, so that a file which later breaks or vanishes cannot switch sign-in off."""
    secrets, path = _secrets(), os.environ.get("BCCORE_MODEL")
    idle, open_access = os.environ.get("BCCORE_IDLE_MINUTES"), is_open_access()
    return Deployment(
        read_idle_minutes(idle or str(IDLE_MINUTES)),
        _sign_in(secrets["auth"]) if "auth" in secrets else None,
        None if path is None else _model(path),
        personal=not (idle or open_access or "auth" in secrets or path is not None),
    )


def is_open_access() -> bool:
    return os.environ.get("BCCORE_OPEN_ACCESS") == "1"


def read_idle_minutes(text: str) -> float:
    try:
        minutes = float(text)
    except ValueError:
        minutes = math.nan
    if not 0 < minutes < math.inf:
        raise BccoreError(f"BCCORE_IDLE_MINUTES is {text}.", "Give a number of minutes above 0.")
    return minutes


def _sign_in(auth: Any) -> SignIn:
    try:
        return read_sign_in(auth)
    except BccoreError as error:
        raise BccoreError(f"{_secrets_files()}: {error.problem}", error.hint) from None


def read_sign_in(auth: Any) -> SignIn:
    """The [auth] section of the secrets. Unknown keys are refused: one may be a mistyped allow."""
    if not isinstance(auth, Mapping):
        raise BccoreError("In the secrets, auth must be a section.", _MANUAL)
    if lacking := [key for key in _NEEDED if not (auth.get(key) and isinstance(auth[key], str))]:
        raise BccoreError(f"The [auth] section lacks {', '.join(lacking)}.", _MANUAL)
    if unknown := [key for key in auth if key not in _NEEDED + _OPTIONAL]:
        raise BccoreError(f"The [auth] section has no setting called {unknown[0]}.", _MANUAL)
    if len(auth["cookie_secret"]) < SHORTEST_SECRET:
        raise BccoreError(
            "The cookie_secret could be guessed.",
            f"Use at least {SHORTEST_SECRET} random characters.",
        )
    redirect = urlparse(auth["redirect_uri"])
    if not redirect.hostname or not redirect.path.endswith("/oauth2callback"):
        raise BccoreError("The redirect_uri must be the app's address, then /oauth2callback.")
    allow = auth.get("allow")
    if allow is None:
        raise BccoreError("The [auth] section lacks allow: who may come in.", _ALLOW_EXAMPLE)
    if allow != [_EVERYONE] and not (isinstance(allow, list) and all("@" in str(a) for a in allow)):
        raise BccoreError("In [auth], allow must list e-mail addresses or domains.", _ALLOW_EXAMPLE)
    if not all(map(importlib.util.find_spec, ("authlib", "httpx"))):
        raise BccoreError(
            "Sign-in needs libraries that are not installed.",
            'In bccore\'s folder, run: pip install -c constraints.txt ".[auth]"',
        )
    return SignIn(redirect.hostname, tuple(str(entry).strip().lower() for entry in allow))


def check_reach(
    address: str | None, hosts: Sequence[str], sign_in: SignIn | None, open_access: bool
) -> None:
    """Refuse to serve other machines, directly or through a proxy, without sign-in.

    Streamlit takes no address to mean every interface, and no hosts to mean any name.
    """
    hosts = [host.lower() for host in hosts] or ["*"]
    if sign_in and not any(fnmatch(sign_in.host, host) for host in hosts):
        raise BccoreError(
            f"{_secrets_files()}: Visitors sign in at {sign_in.host}, but the server does not "
            "answer to that name.",
            f"Add --server.allowedHosts {sign_in.host}",
        )
    outside = [name for name in (address or "every address", *hosts) if not _is_loopback(name)]
    if outside and not sign_in and not open_access:
        raise BccoreError(
            f"Other machines could reach this server (at {outside[0]}), and it has no sign-in.",
            "Set up sign-in as in docs/deployment.md. If a proxy or a container already keeps "
            "strangers out, set BCCORE_OPEN_ACCESS=1.",
        )


def _is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def _secrets() -> Mapping[str, Any]:
    try:
        return st.secrets.to_dict()
    except StreamlitSecretNotFoundError as error:
        # Streamlit raises the same error for a file that it cannot parse.
        if error.error_id == "no-secrets-found" and not config.is_manually_set("secrets.files"):
            return {}
        raise BccoreError("The secrets file cannot be used.", str(error)) from None
    except (OSError, UnicodeError) as error:
        raise BccoreError(
            f"{_secrets_files()}: The secrets file cannot be read.", str(error)
        ) from None


def _secrets_files() -> str:
    paths = (Path(name).absolute() for name in config.get_option("secrets.files"))
    return " or ".join(str(path) for path in paths if os.access(path, os.F_OK)) or "Secrets"


def _model(path: str) -> Model:
    from bccore.store.models import load_model

    try:
        return load_model(path)
    except OSError as error:
        raise BccoreError(f"The model {path} cannot be opened: {error.strerror}.") from None
