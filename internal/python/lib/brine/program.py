"""Starts Brine as a child, to do the work of the client classes."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import threading
import weakref
from collections.abc import Generator, Mapping
from pathlib import Path
from typing import Any

from salt import exceptions

from .channel import decode, encode


def _find() -> str:
    mark = Path(__file__).with_name("program.txt")
    for name in (os.environ.get("BRINE_PROGRAM"), mark.exists() and mark.read_text(), "brine", "brine-minion"):
        if name and (found := shutil.which(name)):
            return found
    raise exceptions.SaltClientError("Brine's program was not found: put it on the PATH, or name it in BRINE_PROGRAM")


def _end(child: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:  # a fork leaves its parent's child alone
        child.terminate()
        child.communicate()


def settings(opts: Mapping[str, Any]) -> dict[str, Any]:
    """Give options as Brine reads them. A plug-in's also hold its pillar."""
    return {name: setting for name, setting in opts.items() if name != "pillar"}


class Program:
    """One child, which takes one request at a time."""

    def __init__(self) -> None:
        self._child = subprocess.Popen(["brine", "python", "--serve"], executable=_find(), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._turn = threading.Lock()
        self.close = weakref.finalize(self, _end, self._child, os.getpid())

    def ask(self, op: str, **fields: Any) -> Any:
        with self._turn:
            self.send(op, **fields)
            return self.receive()["ok"]

    def send(self, op: str, **fields: Any) -> None:
        assert self._child.stdin
        self._child.stdin.write(json.dumps(encode({"op": op, **fields})).encode() + b"\n")
        self._child.stdin.flush()

    def receive(self) -> dict[str, Any]:
        assert self._child.stdout
        line = self._child.stdout.readline()
        if not line:
            raise exceptions.SaltClientError(f"Brine's program ended with status {self._child.wait()}")
        message = decode(line)
        if "error" in message:
            raise getattr(exceptions, message["class"], exceptions.SaltClientError)(message["error"])
        return message


def ask(op: str, **fields: Any) -> Any:
    """Make one request of a child of its own, so that threads and forks share nothing."""
    program = Program()
    try:
        return program.ask(op, **fields)
    finally:
        program.close()


def stream(op: str, **fields: Any) -> Generator[Any, None, None]:
    """Give the items of one request as they come. Closing the generator ends the request."""
    program = Program()
    try:
        program.send(op, **fields)
        while "item" in (message := program.receive()):
            yield message["item"]
    finally:
        program.close()
