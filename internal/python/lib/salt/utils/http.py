"""HTTP requests, made by Brine's http.query."""

from __future__ import annotations

from typing import Any

from brine import bridge


def query(url: str, method: str = "GET", **kwargs: Any) -> Any:
    kwargs.pop("opts", None)  # Brine has the options already
    return bridge.ask("modules", name="http.query", args=[url], kwargs={"method": method, **kwargs})["result"]
