"""How two dicts differ."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def _unshared(own: Mapping[Any, Any], other: Mapping[Any, Any], ignore: list[Any]) -> dict[Any, Any]:
    unshared = {}
    for key, item in own.items():
        if key in ignore or (key in other and other[key] == item):
            continue
        nested = isinstance(item, Mapping) and isinstance(other.get(key), Mapping)
        unshared[key] = _unshared(item, other[key], ignore) if nested else item
    return unshared


def deep_diff(old: Mapping[Any, Any] | None, new: Mapping[Any, Any] | None, ignore: list[Any] | None = None) -> dict[str, Any]:
    old, new = old or {}, new or {}
    sides = {"old": _unshared(old, new, ignore or []), "new": _unshared(new, old, ignore or [])}
    return {side: items for side, items in sides.items() if items}


class DictDiffer:
    def __init__(self, current_dict: Mapping[Any, Any], past_dict: Mapping[Any, Any]) -> None:
        self.current_dict, self.past_dict = current_dict, past_dict

    def added(self) -> set[Any]:
        return self.current_dict.keys() - self.past_dict.keys()

    def removed(self) -> set[Any]:
        return self.past_dict.keys() - self.current_dict.keys()

    def unchanged(self) -> set[Any]:
        return {key for key, item in self.current_dict.items() if key in self.past_dict and self.past_dict[key] == item}

    def changed(self) -> set[Any]:
        return self.current_dict.keys() - self.added() - self.unchanged()


diff = DictDiffer
