"""On a test server's path, this notes each address it contacts and each file it opens to write."""

import json
import os
import sys

_NOTES = os.open(os.environ["WATCH_NOTES"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def _note(kind, what):
    os.write(_NOTES, (json.dumps([kind, str(what)]) + "\n").encode())


def _watch(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        _note("host", arguments[1][0])
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        _note("host", arguments[0])
    elif event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        # A temporary file can be nameless, or gone by the time that anyone looks.
        _note("file", arguments[0])


sys.addaudithook(_watch)
