"""Wheel functions, which manage the keys, files and options of the master on this host."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from brine.office import OfficeClient


class WheelClient(OfficeClient):
    kind = "wheel"

    def cmd_sync(self, low: Mapping[str, Any], timeout: float | None = None, full_return: bool = False) -> Any:
        """Run the function that low describes, under any credentials in it, and give its tag and data."""
        return self._finish(low, timeout or 0)


Wheel = WheelClient
