"""What one job has loaded, and the requests that it can make."""

from __future__ import annotations

import importlib
import inspect
import io
import os
import sys
from collections.abc import Callable
from typing import Any

from salt.exceptions import SaltInvocationError

from .bridge import Bridge
from .loader import Loader
from .proxies import Functions, JobEvents, Runners


def _signature(function: Callable[..., Any]) -> dict[str, Any]:
    described: dict[str, Any] = {"doc": inspect.getdoc(function) or "", "params": []}
    for p in inspect.signature(function).parameters.values():
        if p.kind is p.VAR_POSITIONAL:
            described["rest"] = True
        elif p.kind is p.VAR_KEYWORD:
            described["extra"] = True
        else:
            required = p.default is p.empty
            described["params"].append({"name": p.name, "required": required, "default": None if required else p.default})
    return described


def _invoke(name: str, function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any], offered: dict[str, Any]) -> Any:
    """Call a function, with those of the offered keywords that it has room for."""
    signature = inspect.signature(function)
    open_ended = any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values())
    kwargs = {**{key: item for key, item in offered.items() if open_ended or key in signature.parameters}, **kwargs}
    try:
        signature.bind(*args, **kwargs)
    except TypeError as misfit:
        raise SaltInvocationError(f"{name}: {misfit}") from None
    return function(*args, **kwargs)


class Session:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._own_path = list(sys.path)
        self._folders: dict[str, list[str]] = {}
        self._loaders: dict[str, Loader] = {}
        self._dunders: dict[str, Any] = {}
        self._device: Loader | None = None  # once it is connected, it outlives each job

    def begin(self, folders: dict[str, list[str]], sites: list[str], patience: float, callable_kind: str) -> None:
        """Forget the last job, and all that it imported from the tree."""
        self._bridge.patience = patience
        self._folders, self._loaders = folders, {}
        importable = [*folders.get("utils", []), *folders.get("modules", [])]
        for name, module in list(sys.modules.items()):
            if (getattr(module, "__file__", None) or "").startswith(tuple(folder + os.sep for folder in importable)):
                del sys.modules[name]
        sys.path[:] = [*self._own_path, *importable, *sites]
        importlib.invalidate_caches()
        context: dict[str, Any] = {}
        self._dunders = {"__opts__": {}, "__grains__": {}, "__pillar__": {}, "__context__": context}
        for dunder, kind in (("__salt__", callable_kind), ("__states__", "states")):
            self._dunders[dunder] = self._functions(kind, context)
        self._dunders["__utils__"] = self._loader("utils")
        self._dunders["__runners__"] = Runners(self._dunders["__salt__"])
        self._dunders["__jid_event__"] = JobEvents(self._bridge)
        if self._device is None:
            self._dunders["__proxy__"] = self._loader("proxy")
        else:
            self._dunders["__proxy__"] = self._loaders["proxy"] = self._device
            self._device.inject({name: item for name, item in self._dunders.items() if name != "__context__"})

    def _functions(self, kind: str, context: dict[str, Any]) -> Functions:
        return Functions(self._bridge, kind, lambda: self._loader(kind), context)

    def _loader(self, kind: str) -> Loader:
        if kind not in self._loaders:
            shipped = os.path.join(os.path.dirname(__file__), kind)
            self._loaders[kind] = Loader(kind, [*self._folders.get(kind, []), shipped], self._dunders)
        return self._loaders[kind]

    def update(self, data: dict[str, dict[str, Any]], test: bool) -> None:
        for dunder, fresh in data.items():
            self._dunders[dunder].clear()
            self._dunders[dunder].update(fresh)
        self._dunders["__opts__"].update(test=test, grains=self._dunders["__grains__"], pillar=self._dunders["__pillar__"])
        self._bridge.for_proxy = bool(self._dunders["__opts__"].get("__proxy"))

    def describe(self, kind: str) -> dict[str, Any]:
        loader = self._loader(kind)
        return {"functions": {name: _signature(function) for name, function in loader.items()}, "failures": loader.failures}

    def _connect(self, proxy_type: str) -> None:
        loader = self._loader("proxy")
        loader.inject({"__context__": {}})
        self._device = loader  # already, as init may call functions that come back here
        try:
            loader[f"{proxy_type}.init"](dict(self._dunders["__opts__"]))
        except BaseException:
            self._device = None
            raise

    def call(
        self, kind: str, name: str, args: list[Any], kwargs: dict[str, Any], offered: dict[str, Any], names: dict[str, Any], device: str = ""
    ) -> Any:
        """Call a function. With a proxy's type as device, its init runs first, if it has not yet."""
        if device and self._device is None:
            if (kind, name) == ("proxy", f"{device}.shutdown"):
                return {"result": None}
            self._connect(device)
        if (kind, name) == ("proxy", f"{device}.init"):
            return {"result": None}
        if device and kind == "grains":
            offered["proxy"] = self._device
        loader, context = self._loader(kind), self._dunders["__context__"]
        loader.inject(names)
        context.pop("retcode", None)
        if kind == "renderers" and isinstance(args[0], str):  # text passes between renderers as a file
            args[0] = io.StringIO(args[0])
        result = _invoke(name, loader[name], args, kwargs, offered)
        return {"result": result.read() if isinstance(result, io.IOBase) else result, "retcode": context.get("retcode", 0)}
