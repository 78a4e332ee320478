"""Started by Brine, with requests on standard input."""

from __future__ import annotations

import faulthandler
import logging
import signal

from .bridge import Bridge
from .session import Session


class _Forward(logging.Handler):
    """Sends modules' log records to Brine's log."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge

    def emit(self, record: logging.LogRecord) -> None:
        self._bridge.tell("log", level=record.levelno, message=self.format(record))


def _add_salts_levels() -> None:
    for name, level in (("garbage", 1), ("trace", 5), ("profile", 15)):
        setattr(logging.Logger, name, lambda self, *args, _level=level, **kwargs: self.log(_level, *args, **kwargs))


def main() -> None:
    faulthandler.enable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Brine hears Ctrl-C too, and ends us
    bridge = Bridge.running = Bridge()
    _add_salts_levels()
    logging.basicConfig(level=logging.DEBUG, format="%(message)s", handlers=[_Forward(bridge)])
    session = Session(bridge)
    bridge.handlers.update(begin=session.begin, update=session.update, describe=session.describe, call=session.call)
    bridge.serve()


main()
