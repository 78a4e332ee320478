"""Merging dicts."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any


def update(dest: Any, upd: Mapping[Any, Any], recursive_update: bool = True, merge_lists: bool = False) -> Any:
    for key, item in upd.items():
        old = dest.get(key) if recursive_update else None
        if isinstance(old, Mapping) and isinstance(item, Mapping):
            update(old, item, merge_lists=merge_lists)
        elif merge_lists and isinstance(old, list) and isinstance(item, list):
            dest[key] = old + [each for each in item if each not in old]
        else:
            dest[key] = item
    return dest


def merge(obj_a: Any, obj_b: Any, strategy: str = "smart", renderer: str = "yaml", merge_lists: bool = False) -> Any:
    if strategy == "list":
        return {key: [item, obj_b[key]] if key in obj_b else item for key, item in obj_a.items()}
    return update(copy.deepcopy(obj_a), obj_b, recursive_update=strategy != "overwrite", merge_lists=merge_lists)


def merge_recurse(obj_a: Any, obj_b: Any, merge_lists: bool = False) -> Any:
    return merge(obj_a, obj_b, merge_lists=merge_lists)
