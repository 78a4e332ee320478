"""YAML, read and written by Brine, so that it needs no library and types values as SLS files do."""

from __future__ import annotations

from typing import IO, Any

from brine import bridge
from salt.exceptions import CommandExecutionError

from .stringutils import to_str

YAMLError = CommandExecutionError


def safe_load(stream: Any) -> Any:
    return bridge.ask("yaml_load", text=to_str(stream.read() if hasattr(stream, "read") else stream))


def safe_dump(data: Any, stream: IO[str] | None = None, default_flow_style: bool | None = None, indent: int = 2, width: int = 80) -> Any:
    text = bridge.ask("yaml_dump", data=data, flow=default_flow_style, indent=indent, width=width)
    if stream is None:
        return text
    stream.write(text)
    return None


load, dump = safe_load, safe_dump
