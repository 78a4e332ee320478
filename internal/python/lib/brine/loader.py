"""Loads one kind of plug-in as Salt does: __virtual__, aliases, and the dunder dictionaries."""

from __future__ import annotations

import importlib.util
import inspect
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

from .bridge import describe

Function = Callable[..., Any]


def _sources(folder: str) -> Iterator[tuple[str, str]]:
    for entry in sorted(os.listdir(folder)) if os.path.isdir(folder) else []:
        name, ending = os.path.splitext(entry)
        path = os.path.join(folder, entry) if ending == ".py" else os.path.join(folder, entry, "__init__.py")
        if not name.startswith(("_", ".")) and os.path.isfile(path):
            yield name, path


def _public_functions(module: ModuleType) -> Iterator[tuple[str, Function]]:
    aliases = getattr(module, "__func_alias__", {})
    chosen = getattr(module, "__load__", None)
    for name, member in vars(module).items():
        imported = getattr(member, "__module__", None) != module.__name__ and not hasattr(member, "__wrapped__")
        if inspect.isfunction(member) and (name in chosen if chosen else not name.startswith("_") and not imported):
            yield aliases.get(name, name), member


class Loader(Mapping[str, Function]):
    """The functions of one kind, by dotted name. A file that fails to load harms no other."""

    def __init__(self, kind: str, folders: list[str], dunders: dict[str, Any]) -> None:
        self.failures: dict[str, dict[str, Any]] = {}
        self._kind, self._folders, self._dunders = kind, folders, dunders
        self._modules: list[ModuleType] = []
        self._functions: dict[str, Function] | None = None

    def __getitem__(self, name: str) -> Function:
        return self._loaded()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._loaded())

    def __len__(self) -> int:
        return len(self._loaded())

    def inject(self, names: dict[str, Any]) -> None:
        self._loaded()
        for module in self._modules:
            vars(module).update(names)

    def _loaded(self) -> dict[str, Function]:
        if self._functions is None:
            self._functions = {}  # a module that calls out while it loads sees those before it
            seen = set()
            for folder in self._folders:
                for name, path in _sources(folder):
                    if name not in seen:
                        seen.add(name)
                        self._load(name, path, self._functions)
        return self._functions

    def _load(self, name: str, path: str, functions: dict[str, Function]) -> None:
        module = None
        try:
            module = self._execute(name, path)
            if self._is_for_hosts(module):
                return
            names = self._names_of(name, module)
        except (Exception, SystemExit) as error:
            for known_as in (name, getattr(module, "__virtualname__", name)):
                self.failures[known_as] = describe(error)
            return
        self._modules.append(module)
        for function_name, function in _public_functions(module):
            for module_name in names:
                functions.setdefault(f"{module_name}.{function_name}", function)

    def _is_for_hosts(self, module: ModuleType) -> bool:
        """Report whether a proxy must pass over these grains, which would describe its host."""
        opts = self._dunders["__opts__"]
        if self._kind != "grains" or not opts.get("__proxy"):
            return False
        enabled = getattr(module, "__proxyenabled__", ())
        return "*" not in enabled and opts.get("proxy", {}).get("proxytype", "*") not in enabled

    def _execute(self, name: str, path: str) -> ModuleType:
        spec = importlib.util.spec_from_file_location(f"salt.loaded.ext.{self._kind}.{name}", path)
        if spec is None:
            raise ImportError(path)
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        vars(module).update(self._dunders)
        with open(path, "rb") as source:  # never from cached bytecode, which can miss an edit within the second
            exec(compile(source.read(), path, "exec"), vars(module))
        vars(module).update(self._dunders)  # a module may have declared its own defaults for them
        if callable(init := vars(module).get("__init__")):
            init(self._dunders["__opts__"])
        return module

    def _names_of(self, name: str, module: ModuleType) -> list[str]:
        answer = module.__virtual__() if hasattr(module, "__virtual__") else True
        answer, reason = answer if isinstance(answer, tuple) else (answer, "it gave no reason")
        if not answer:
            raise ImportError(f"__virtual__ returned False: {reason}")
        own = getattr(module, "__virtualname__", name) if answer is True else answer
        return [own, *getattr(module, "__virtual_aliases__", ())]
