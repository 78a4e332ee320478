"""What RunnerClient and WheelClient share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from . import program


class OfficeClient:
    """Has the master run one kind of its own functions."""

    kind: ClassVar[str]

    def __init__(self, opts: Mapping[str, Any], context: Any = None) -> None:
        self.opts = opts

    def cmd(
        self,
        fun: str,
        arg: Sequence[Any] | None = None,
        pub_data: Mapping[str, Any] | None = None,
        kwarg: Mapping[str, Any] | None = None,
        print_event: bool = True,
        full_return: bool = False,
    ) -> Any:
        """Give a function's result, or the text of its error. Nothing is printed."""
        data = self._finish({"fun": fun, "arg": arg or [], "kwarg": kwarg or {}}, 0)["data"]
        return data if full_return else data["return"]

    def cmd_async(self, low: Mapping[str, Any]) -> Any:
        """Start the function that low describes, and give its tag and jid."""
        return program.ask(self.kind + "_async", opts=program.settings(self.opts), low=low)

    def _finish(self, low: Mapping[str, Any], wait: float) -> Any:
        return program.ask(self.kind, opts=program.settings(self.opts), low=low, wait=float(wait))
