"""The event bus of the daemon on this host, which Brine reads and writes on Python's behalf."""

from __future__ import annotations

import fnmatch
import re
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from brine.bridge import Bridge
from brine.program import Program
from salt.exceptions import SaltClientError

_MATCHERS: dict[str, Callable[[str, str], object]] = {
    "startswith": str.startswith,
    "endswith": str.endswith,
    "find": str.__contains__,
    "regex": lambda tag, wanted: re.match(wanted, tag),
    "fnmatch": fnmatch.fnmatch,
}


class SaltEvent:
    def __init__(self, node: str, sock_dir: str | None = None, opts: Mapping[str, Any] | None = None, listen: bool = True, **_: Any) -> None:
        opts = opts or {}
        self._bridge = Bridge.running or Program()  # a plug-in has Brine at hand, and a script starts it
        self._bus = {"node": node, "sock_dir": sock_dir or opts["sock_dir"], "id": opts.get("id", "")}
        if listen:
            self._bridge.ask("next_event", wait=0.0, **self._bus)

    def fire_event(self, data: dict[str, Any], tag: str, timeout: float = 1000) -> bool:
        self._bridge.ask("fire_event", tag=tag, data=data, **self._bus)
        return True

    def fire_master(self, data: dict[str, Any], tag: str, timeout: float = 1000) -> bool:
        return self.fire_event({"tag": tag, "data": data, "events": None, "pretag": None}, "fire_master")

    def get_event(
        self,
        wait: float = 5,
        tag: str = "",
        full: bool = False,
        match_type: str | None = None,
        no_block: bool = False,
        auto_reconnect: bool = False,
        **_: Any,
    ) -> Any:
        """Give the next event whose tag matches, or None after wait seconds. 0 waits for ever."""
        matches = _MATCHERS[match_type or "startswith"]
        deadline = time.monotonic() + (0.01 if no_block else wait or float("inf"))
        while (left := deadline - time.monotonic()) > 0:
            try:
                event = self._bridge.ask("next_event", wait=min(left, 1.0), **self._bus)  # briefly, as other threads wait their turn
            except SaltClientError:
                if not auto_reconnect:
                    raise
                time.sleep(min(left, 0.25))
                continue
            if event is not None and matches(event["tag"], tag):
                return event if full else event["data"]
        return None

    def iter_events(self, tag: str = "", full: bool = False, match_type: str | None = None, auto_reconnect: bool = False, **_: Any) -> Iterator[Any]:
        while True:
            yield self.get_event(0, tag, full, match_type, auto_reconnect=auto_reconnect)

    def destroy(self) -> None:
        """End a script's connection. A plug-in's ends with its job."""
        if isinstance(self._bridge, Program):
            self._bridge.close()

    def __enter__(self) -> SaltEvent:  # noqa: PYI034 (Python 3.9 has no Self)
        return self

    def __exit__(self, *_: object) -> None:
        self.destroy()


class MasterEvent(SaltEvent):
    def __init__(self, sock_dir: str, opts: Mapping[str, Any] | None = None, listen: bool = True, **_: Any) -> None:
        super().__init__("master", sock_dir, opts, listen)


def get_event(node: str, sock_dir: str | None = None, opts: Mapping[str, Any] | None = None, listen: bool = True, **_: Any) -> SaltEvent:
    return SaltEvent(node, sock_dir, opts, listen)


def get_master_event(opts: Mapping[str, Any], sock_dir: str, listen: bool = True, **_: Any) -> SaltEvent:
    return SaltEvent("master", sock_dir, opts, listen)


def tagify(suffix: Any = "", prefix: str = "", base: str = "salt") -> str:
    parts = [base, prefix, *(suffix if isinstance(suffix, list) else [suffix])]
    return "/".join(str(part) for part in parts if part)
