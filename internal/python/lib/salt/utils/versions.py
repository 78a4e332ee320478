"""Comparing versions."""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Callable
from typing import Any


@functools.total_ordering
class LooseVersion:
    """Runs of digits compare as numbers, and runs of letters as text."""

    def __init__(self, vstring: Any) -> None:
        self.vstring = str(vstring)
        self.version = [int(part) if part.isdigit() else part for part in re.findall(r"\d+|[^\d.]+", self.vstring)]

    def _key(self) -> list[tuple[bool, Any]]:
        return [(isinstance(part, int), part) for part in self.version]

    def __eq__(self, other: object) -> bool:
        return self._key() == LooseVersion(other)._key()

    def __lt__(self, other: object) -> bool:
        return self._key() < LooseVersion(other)._key()

    def __hash__(self) -> int:
        return hash(tuple(self.version))

    def __str__(self) -> str:
        return self.vstring


Version = StrictVersion = parse = LooseVersion


def version_cmp(pkg1: str, pkg2: str, ignore_epoch: bool = False) -> int:
    first, second = (LooseVersion(str(each).rpartition(":")[2] if ignore_epoch else each) for each in (pkg1, pkg2))
    return (second < first) - (first < second)


def compare(ver1: str = "", oper: str = "==", ver2: str = "", cmp_func: Callable[..., int] = version_cmp, ignore_epoch: bool = False) -> bool:
    tests = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne, ">=": operator.ge, ">": operator.gt}
    return bool(tests[oper](cmp_func(ver1, ver2, ignore_epoch=ignore_epoch), 0))
