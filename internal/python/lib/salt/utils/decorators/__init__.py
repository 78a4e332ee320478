"""Decorators for modules' functions."""

from __future__ import annotations

import functools
import importlib.util
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]


def memoize(function: Function) -> Function:
    known: dict[str, Any] = {}

    @functools.wraps(function)
    def remembering(*args: Any, **kwargs: Any) -> Any:
        key = repr((args, sorted(kwargs.items())))
        if key not in known:
            known[key] = function(*args, **kwargs)
        return known[key]

    return remembering


def depends(*needs: str | bool, fallback_function: Function | None = None) -> Callable[[Function], Function | None]:
    """Leave a function out of its module unless each need is true, or names a library that is there."""
    met = all(importlib.util.find_spec(need.partition(".")[0]) if isinstance(need, str) else need for need in needs)
    return lambda function: function if met else fallback_function
