"""A small OpenID Connect provider on loopback, which signs in whoever types an address."""

import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlparse

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT = "bccore"
FORM = '<form method="post"><label>E-mail <input name="email"></label></form>'


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, path = self.server.url, urlparse(self.path).path
        if path == "/authorize":
            self._reply(FORM, "text/html")
        elif path == "/keys":
            self._reply(json.dumps({"keys": [self.server.key.as_dict(private=False)]}))
        else:
            places = {"authorization_endpoint": "authorize", "token_endpoint": "token"}
            places = {name: f"{url}/{path}" for name, path in places.items()}
            self._reply(json.dumps({"issuer": url, "jwks_uri": f"{url}/keys", **places}))

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        if self.path == "/token":
            header = {"alg": "RS256", "kid": "only"}
            token = jwt.encode(header, self.server.codes.pop(form["code"]), self.server.key)
            self._reply(
                json.dumps({"access_token": "-", "token_type": "Bearer", "id_token": token})
            )
            return
        asked, code, now = (
            dict(parse_qsl(urlparse(self.path).query)),
            secrets.token_hex(),
            time.time(),
        )
        self.server.codes[code] = {
            **{"iss": self.server.url, "aud": CLIENT, "nonce": asked["nonce"]},
            **{"sub": form["email"], "email": form["email"], "email_verified": True},
            **{"iat": int(now - self.server.seconds_ago), "exp": int(now + 600)},
        }
        self.send_response(303)
        answer = urlencode({"code": code, "state": asked["state"]})
        self.send_header("location", f"{asked['redirect_uri']}?{answer}")
        self.end_headers()

    def _reply(self, text, kind="application/json"):
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def provide():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.key = RSAKey.generate_key(2048, {"kid": "only"})
        server.codes, server.seconds_ago = {}, 0
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
