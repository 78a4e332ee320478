"""Genshi templates, where Python has that library. The shebang may name a method: xml, text or oldtext."""

from __future__ import annotations

from typing import Any, TextIO

from genshi.template import MarkupTemplate, NewTextTemplate, OldTextTemplate

from brine import templating


def render(source: TextIO, saltenv: str, sls: str, tmplpath: str, context: dict[str, Any] | None = None, argline: str = "") -> str:
    names = templating.variables(globals(), saltenv, sls, context)
    method = argline or names.get("method", "xml")
    language = {"text": NewTextTemplate, "newtext": NewTextTemplate, "oldtext": OldTextTemplate}.get(method, MarkupTemplate)
    return str(language(templating.read(source, tmplpath)).generate(**names).render())
