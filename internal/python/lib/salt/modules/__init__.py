"""Lets `import salt.modules.file` reach Brine's own functions, as custom grains often do."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from brine import bridge

# Salt's file names, where they are not the modules' names, and the private functions that grains borrow.
_MODULES = {"cmdmod": "cmd", "aptpkg": "pkg", "yumpkg": "pkg", "useradd": "user", "groupadd": "group"}
_FUNCTIONS = {"_run_quiet": "run", "_run_all_quiet": "run_all", "_retcode_quiet": "retcode"}


def _member(module: str, name: str) -> Callable[..., Any]:
    function = f"{_MODULES.get(module, module)}.{_FUNCTIONS.get(name, name)}"
    if function not in bridge.ask("names", kind="modules"):
        raise AttributeError(f"Brine has no function {function}")
    return lambda *args, **kwargs: bridge.ask("modules", name=function, args=list(args), kwargs=kwargs)["result"]


class _Finder(MetaPathFinder, Loader):
    def find_spec(self, fullname: str, *_: Any, **__: Any) -> ModuleSpec | None:
        return ModuleSpec(fullname, self) if fullname.rpartition(".")[0] == __name__ else None

    def exec_module(self, module: ModuleType) -> None:
        short = module.__name__.rpartition(".")[2]
        vars(module).update(__file__=None, __getattr__=lambda name: _member(short, name))


sys.meta_path.append(_Finder())
