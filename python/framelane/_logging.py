"""The engine's messages as records of the logger `framelane`."""

import logging

from . import _native
from ._errors import Diagnostic

_LEVELS = {"info": logging.INFO, "warning": logging.WARNING, "error": logging.ERROR}
_LOGGER = logging.getLogger("framelane")


def log(diagnostic: Diagnostic) -> None:
    _LOGGER.log(_LEVELS[diagnostic.severity], "%s", diagnostic, extra={"diagnostic": diagnostic})


_native.log_to(log)
