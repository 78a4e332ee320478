"""Looking into nested data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from brine import bridge


def traverse_dict_and_list(data: Any, key: Any, default: Any = None, delimiter: str = ":") -> Any:
    for step in key.split(delimiter) if isinstance(key, str) else [key] if isinstance(key, int) else key:
        number = int(step) if str(step).lstrip("-").isdigit() else None
        holders = [data] if isinstance(data, Mapping) else data if isinstance(data, (list, tuple)) else []
        found = [d[k] for d in holders if isinstance(d, Mapping) for k in (step, number) if k is not None and k in d]
        if not found and isinstance(data, (list, tuple)) and number is not None and -len(data) <= number < len(data):
            found = [data[number]]
        if not found:
            return default
        data = found[0]
    return data


traverse_dict = traverse_dict_and_list


def compare_dicts(old: Mapping[Any, Any] | None = None, new: Mapping[Any, Any] | None = None) -> dict[Any, Any]:
    old, new = old or {}, new or {}
    differing = (key for key in {**old, **new} if key not in old or key not in new or old[key] != new[key])
    return {key: {"old": old.get(key, ""), "new": new.get(key, "")} for key in differing}


def compare_lists(old: list[Any] | None = None, new: list[Any] | None = None) -> dict[str, list[Any]]:
    old, new = old or [], new or []
    sides = {"new": [item for item in new if item not in old], "old": [item for item in old if item not in new]}
    return {side: items for side, items in sides.items() if items}


def repack_dictlist(data: Any) -> dict[Any, Any]:
    packed: dict[Any, Any] = {}
    for item in bridge.ask("yaml_load", text=data) if isinstance(data, str) else data:
        packed.update(item if isinstance(item, Mapping) else {item: None})
    return packed


def is_true(value: Any = None) -> bool:
    try:
        return float(value) > 0
    except (TypeError, ValueError):
        return value.lower() == "true" if isinstance(value, str) else bool(value)


def decode(data: Any, encoding: str | None = None, errors: str = "strict") -> Any:
    if isinstance(data, bytes):
        return data.decode(encoding or "utf-8", errors)
    if isinstance(data, Mapping):
        return {decode(key, encoding, errors): decode(item, encoding, errors) for key, item in data.items()}
    return [decode(item, encoding, errors) for item in data] if isinstance(data, (list, tuple)) else data
