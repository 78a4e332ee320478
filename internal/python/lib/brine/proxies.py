"""__salt__ and __states__: the tree's own functions, over those that Brine has."""

from __future__ import annotations

import types
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from .bridge import Bridge

Function = Callable[..., Any]


class Functions(Mapping[str, Function]):
    def __init__(self, bridge: Bridge, kind: str, own: Callable[[], Mapping[str, Function]], context: dict[str, Any]) -> None:
        self._bridge, self._kind, self._own, self._context = bridge, kind, own, context
        self._builtin: set[str] | None = None

    def __getitem__(self, name: str) -> Function:
        if name in self._own():
            return self._own()[name]
        if name not in self._builtins():
            raise KeyError(name)

        def call(*args: Any, **kwargs: Any) -> Any:
            keywords = {key: item for key, item in kwargs.items() if not key.startswith("__")}
            answer = self._bridge.ask(self._kind, name=name, args=list(args), kwargs=keywords)
            if answer.get("retcode"):
                self._context["retcode"] = answer["retcode"]
            return answer["result"]

        return call

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._builtins().union(self._own())))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getattr__(self, module: str) -> Any:
        """Allow __salt__.pkg.version."""
        prefix = module + "."
        members = {} if module.startswith("_") else {name[len(prefix) :]: self[name] for name in self if name.startswith(prefix)}
        if not members:
            raise AttributeError(module)
        return types.SimpleNamespace(**members)

    def _builtins(self) -> set[str]:
        if self._builtin is None:
            self._builtin = set(self._bridge.ask("names", kind=self._kind))
        return self._builtin


class Runners:
    """__runners__, by which an engine calls the runners of the master on this host."""

    def __init__(self, functions: Functions) -> None:
        self._functions = functions

    def __getitem__(self, name: str) -> Function:
        return lambda *args, **kwargs: self._functions["saltutil.runner"](name, arg=list(args), kwarg=kwargs)


class JobEvents:
    """__jid_event__, by which a runner tells of its progress."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge

    def fire_event(self, data: dict[str, Any], tag: str) -> None:
        self._bridge.ask("progress", suffix=tag, data=data)
