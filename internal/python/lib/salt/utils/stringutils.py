"""Text and bytes."""

from __future__ import annotations

from typing import Any


def to_bytes(s: str | bytes, encoding: str | None = None, errors: str = "strict") -> bytes:
    return s.encode(encoding or "utf-8", errors) if isinstance(s, str) else bytes(s)


def to_str(s: str | bytes, encoding: str | None = None, errors: str = "strict") -> str:
    return s if isinstance(s, str) else s.decode(encoding or "utf-8", errors)


to_unicode = to_str


def to_num(text: Any) -> Any:
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return text


def dequote(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
