"""Lines of JSON to and from Brine, with tags for the values that JSON lacks."""

from __future__ import annotations

import base64
import datetime
import json
import os
from collections import OrderedDict
from collections.abc import Iterator, KeysView, Mapping, ValuesView
from typing import Any

TAG = "\0"


def encode(value: Any) -> Any:
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, (bytes, bytearray)):
        return {TAG: "bytes", "v": base64.b64encode(value).decode()}
    if isinstance(value, Mapping):
        if type(value) is dict and all(isinstance(key, str) and key != TAG for key in value):
            return {key: encode(item) for key, item in value.items()}
        kind = "ordered" if isinstance(value, OrderedDict) else "pairs"
        return {TAG: kind, "v": [encode(half) for pair in value.items() for half in pair]}
    if isinstance(value, tuple):
        return {TAG: "tuple", "v": [encode(item) for item in value]}
    if isinstance(value, (list, set, frozenset, KeysView, ValuesView, Iterator)):
        return [encode(item) for item in value]
    if isinstance(value, datetime.datetime):
        return {TAG: "datetime", "v": value.replace(tzinfo=None).isoformat(timespec="microseconds")}
    return str(value)


def _decode(fields: dict[str, Any]) -> Any:
    kind, payload = fields.get(TAG), fields.get("v", "")
    if kind == "bytes":
        return base64.b64decode(payload)
    if kind == "pairs":
        return dict(zip(payload[::2], payload[1::2]))
    if kind == "tuple":
        return tuple(payload)
    if kind == "datetime":
        return datetime.datetime.fromisoformat(payload)
    return fields


def decode(line: bytes) -> dict[str, Any]:
    message: dict[str, Any] = json.loads(line, object_hook=_decode)
    return message


class Channel:
    """Takes over standard input and output, so that what a module prints cannot pass for a message."""

    def __init__(self) -> None:
        self._incoming = os.fdopen(os.dup(0), "rb")
        self._outgoing = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def send(self, message: dict[str, Any]) -> None:
        self._outgoing.write(json.dumps(encode(message)).encode() + b"\n")
        self._outgoing.flush()

    def receive(self) -> dict[str, Any]:
        line = self._incoming.readline()
        if not line:
            os._exit(0)  # Brine has gone; a module's threads must not keep us
        return decode(line)
