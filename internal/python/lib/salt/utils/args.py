"""Arguments as the command line gives them."""

from __future__ import annotations

import shlex
from typing import Any


def clean_kwargs(**kwargs: Any) -> dict[str, Any]:
    return {key: item for key, item in kwargs.items() if not key.startswith("__")}


def shlex_split(text: Any, **kwargs: Any) -> Any:
    return shlex.split(text, **kwargs) if isinstance(text, str) else text


def split_input(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [part.strip() for part in str(given).split(",")]
