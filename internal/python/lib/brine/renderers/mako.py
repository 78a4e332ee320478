"""Mako templates, where Python has that library."""

from __future__ import annotations

from typing import Any, TextIO

from mako.template import Template

from brine import templating


def render(source: TextIO, saltenv: str, sls: str, tmplpath: str, context: dict[str, Any] | None = None) -> str:
    names = templating.variables(globals(), saltenv, sls, context)
    return str(Template(templating.read(source, tmplpath), strict_undefined=True).render(**names))
