"""A file that is Python, whose run() gives the data or the text."""

from __future__ import annotations

from typing import Any, TextIO

from brine import templating
from salt.exceptions import SaltRenderError


def render(source: TextIO, saltenv: str, sls: str, tmplpath: str, context: dict[str, Any] | None = None) -> Any:
    names = templating.variables(globals(), saltenv, sls, context)
    dunders = {f"__{name}__": item for name, item in names.items()}
    module = {**names, **dunders, "__env__": saltenv, "__utils__": globals()["__utils__"], "context": names}
    module.update(__name__="salt.template", __file__=tmplpath)
    exec(compile(templating.read(source, tmplpath), tmplpath, "exec"), module)
    if "run" not in module:
        raise SaltRenderError("a Python template needs a function run()")
    return module["run"]()
