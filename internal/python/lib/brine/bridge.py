"""Serves Brine's requests, and makes requests of Brine while it does. Either may nest in the other."""

from __future__ import annotations

import contextlib
import linecache
import os
import signal
import sysconfig
import threading
import traceback
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

from salt import exceptions

from .channel import Channel

_NOT_THE_USERS = (os.path.dirname(os.path.dirname(__file__)), sysconfig.get_path("stdlib"), "<frozen")


class Timeout(BaseException):
    """Not an Exception, so that a module's own handlers let it through."""


def describe(error: BaseException) -> dict[str, Any]:
    """Say what went wrong, and at which of the user's own lines, the innermost first."""
    places = [
        [frame.filename, frame.lineno, linecache.getline(frame.filename, frame.lineno or 0)]
        for frame in reversed(traceback.extract_tb(error.__traceback__))
        if not frame.filename.startswith(_NOT_THE_USERS)
    ]
    message = str(error)
    if isinstance(error, SyntaxError):
        places.insert(0, [error.filename, error.lineno, error.text])
        message = error.msg
    if not isinstance(error, (exceptions.SaltException, Timeout)):
        message = f"{type(error).__name__}: {message}"
    return {"message": message, "places": places, "argument": isinstance(error, exceptions.SaltInvocationError)}


class Bridge:
    #: A process that Brine started has one, as it has one standard input, and all its threads share it. A script has none.
    running: ClassVar[Bridge | None] = None

    def __init__(self) -> None:
        self.handlers: dict[str, Callable[..., Any]] = {}
        self.patience = 0.0
        self.for_proxy = False
        self._channel = Channel()
        self._turn = threading.RLock()
        if hasattr(signal, "SIGALRM"):
            signal.signal(signal.SIGALRM, self._time_out)

    def serve(self) -> None:
        while True:
            self._answer(self._channel.receive())

    def ask(self, op: str, **fields: Any) -> Any:
        with self._turn, self._alarm(0):
            self._channel.send({"op": op, **fields})
            while "op" in (message := self._channel.receive()):
                self._answer(message)
        if "error" in message:
            raise (exceptions.SaltInvocationError if message["argument"] else exceptions.CommandExecutionError)(message["error"])
        return message["ok"]

    def tell(self, op: str, **fields: Any) -> None:
        with self._turn:
            self._channel.send({"op": op, **fields})

    def _answer(self, request: dict[str, Any]) -> None:
        try:
            with self._alarm(self.patience):
                result = self.handlers[request.pop("op")](**request)
            with self._turn:
                self._channel.send({"ok": result})
        except BaseException as error:  # sys.exit too must cost only the one call
            with self._turn:
                self._channel.send({"error": describe(error)})

    @contextlib.contextmanager
    def _alarm(self, seconds: float) -> Iterator[None]:
        """Give the block its own time limit, or none, and then let the one before it run on."""
        if not hasattr(signal, "setitimer"):
            yield
            return
        left, _ = signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, left)

    def _time_out(self, *_: object) -> None:
        raise Timeout(f"it was still running after {self.patience:g} seconds, which is the option python_timeout")


def ask(op: str, **fields: Any) -> Any:
    """Make a request for one of the helpers in the salt package that leave their work to Brine."""
    if Bridge.running is None:
        raise NotImplementedError("this helper works only in a tree's own modules; in a script, use a library such as PyYAML or requests")
    return Bridge.running.ask(op, **fields)
