"""What the renderers that ship with the bridge have in common."""

from __future__ import annotations

import linecache
from typing import Any, TextIO


def variables(dunders: dict[str, Any], saltenv: str, sls: str, context: dict[str, Any] | None) -> dict[str, Any]:
    """The names that a template sees."""
    names = {name: dunders[f"__{name}__"] for name in ("salt", "grains", "pillar", "opts")}
    return {**names, "saltenv": saltenv, "sls": sls, **(context or {})}


def read(source: TextIO, path: str) -> str:
    """Return a template's text, and let tracebacks quote it."""
    text = source.read()
    linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)
    return text
