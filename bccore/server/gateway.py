"""Stands between browsers and Streamlit, which neither tells them apart nor guards files."""

import re
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from bccore.server.deployment import deployment
from bccore.server.sessions import BROWSER_HEADER, Visits

_SIGN_OUT = "auth/logout"
_SIGN_IN_COOKIE = "_streamlit_user"
_MEDIA = "/media/"
_UPLOAD = "/_stcore/upload_file/"  # then the session, and the file


@dataclass(eq=False)
class Tab:
    """An open connection, and the downloads that it has been offered."""

    browser: str
    sign_in: str | None
    send: Send
    files: set[str] = field(default_factory=set)

    async def load(self, url: str) -> None:
        """Load a page afresh, which also empties the tab's own memory."""
        message = ForwardMsg()
        message.auth_redirect.url = url
        with suppress(OSError, RuntimeError):  # the tab has just been closed
            await self.send({"type": "websocket.send", "bytes": message.SerializeToString()})


@dataclass(frozen=True)
class Gateway:
    """ASGI middleware. It knows a browser by a random cookie that no script or link can carry."""

    app: ASGIApp
    tabs: set[Tab]
    visits: Visits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        token = request.cookies.get(_cookie_name(), "")
        browser = token if re.fullmatch(r"[0-9a-f]{64}", token) else ""
        sign_in = request.cookies.get(_SIGN_IN_COOKIE)
        MutableHeaders(scope=scope)[BROWSER_HEADER] = browser
        if scope["type"] == "websocket":
            return await self._connect(Tab(browser, sign_in, send), scope, receive)

        app, is_download = self.app, scope["path"].startswith(base_path() + _MEDIA[1:])
        if is_download and not any(
            (tab.browser, tab.sign_in) == (browser, sign_in) and _file(scope["path"]) in tab.files
            for tab in self.tabs
        ):
            app = PlainTextResponse("A download opens only where it was asked for.", 404)
        elif is_download and request.headers.get("sec-fetch-mode") == "cors":
            # Streamlit's script fetches each download too, as a check, and never reads it. A large
            # one would tie up one of the browser's six connections, and six would freeze the page.
            app = Response(status_code=204)
        if _UPLOAD in scope["path"] and not self._may_upload(scope["path"]):
            app = PlainTextResponse("Sign in, or reload the page, before uploading.", 403)
        # Streamlit knows the first page only as "/", and would call its own name "not found".
        if scope["path"] == base_path() + ("patient" if deployment().clinic_model else "data"):
            app = RedirectResponse(base_path())

        async def reply(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                is_page = headers.get("content-type", "").startswith("text/html")
                if is_download or is_page:
                    headers["cache-control"] = "no-store"
                if is_page and not browser:
                    headers.append("set-cookie", _new_cookie(request))
            await send(message)

        await app(scope, receive, reply)
        # Streamlit signs out one tab only. A link on another site must not cost anyone's work.
        signed_out = sign_in and scope["path"] == base_path() + _SIGN_OUT
        if signed_out and request.headers.get("sec-fetch-site") != "cross-site":
            for visit in self.visits.of(browser):
                visit.clear()
        return None

    async def _connect(self, tab: Tab, scope: Scope, receive: Receive) -> None:
        async def hear() -> Message:
            message = await receive()
            if _is_gesture(message.get("bytes") or b""):
                for visit in self.visits.of(tab.browser):
                    visit.used = time.monotonic()
            return message

        async def tell(message: Message) -> None:
            self._note(tab, message.get("bytes") or b"")
            await tab.send(message)
            if message["type"] == "websocket.accept" and self._is_stale(tab, scope):
                await tab.load("?")

        self.tabs.add(tab)
        try:
            await self.app(scope, hear, tell)
        finally:
            self.tabs.discard(tab)

    def _note(self, tab: Tab, payload: bytes) -> None:
        if _MEDIA.encode() not in payload and _SIGN_OUT.encode() not in payload:
            return  # nearly every message, and so worth not parsing
        message = ForwardMsg.FromString(payload)
        prepared = message.backend_operation_response.deferred_file.url
        if url := prepared or message.delta.new_element.download_button.url:
            tab.files.add(_file(url))
        if message.auth_redirect.url.endswith(_SIGN_OUT):
            self.tabs.discard(tab)  # sending it elsewhere now would cut its signing out short

    def _may_upload(self, path: str) -> bool:
        """Streamlit takes files for any session. Only one that was admitted is part of a visit."""
        session = path.partition(_UPLOAD)[2].partition("/")[0]
        return any(session in visit.sessions for visit in self.visits.all())

    def _is_stale(self, tab: Tab, scope: Scope) -> bool:
        """Whether a tab returns to a session that has ended. It would go on showing that one."""
        resumed = scope["subprotocols"][2:]
        visits = self.visits.of(tab.browser)
        return bool(resumed) and not any(resumed[0] in visit.sessions for visit in visits)


def base_path() -> str:
    return f"/{st.get_option('server.baseUrlPath').strip('/')}/".replace("//", "/")


def _cookie_name() -> str:
    # Browsers share cookies between the ports of one host.
    return f"bccore_{st.get_option('server.port')}"


def _new_cookie(request: HTTPConnection) -> str:
    scheme = request.headers.get("x-forwarded-proto", request.scope["scheme"])
    secure = "; Secure" if scheme == "https" else ""
    return f"{_cookie_name()}={secrets.token_hex(32)}; Path=/; HttpOnly; SameSite=Lax{secure}"


def _file(url: str) -> str:
    return url.partition(_MEDIA)[2]


def _is_gesture(payload: bytes) -> bool:
    """Whether a person caused this message, rather than a timer that polls for progress."""
    message = BackMsg.FromString(payload)
    return message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun
