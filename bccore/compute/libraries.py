"""Model libraries take seconds to import, so each is imported when a fit first needs it."""

import importlib
import sys
import threading
from types import ModuleType

# They import one another in circles, which fails when two threads start at once.
_IMPORTING = threading.Lock()
_ready: set[str] = set()


def library(name: str) -> ModuleType:
    if name not in _ready:
        with _IMPORTING:
            importlib.import_module(name)
            _ready.add(name)
    return sys.modules[name]
