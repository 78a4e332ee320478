"""Runner functions, which the master on this host runs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from brine.office import OfficeClient


class RunnerClient(OfficeClient):
    kind = "runner"

    def cmd_sync(self, low: Mapping[str, Any], timeout: float | None = None, full_return: bool = False) -> Any:
        """Run the function that low describes, under any credentials in it."""
        ended = self._finish(low, timeout or self.opts.get("rest_timeout", 300))
        return {**ended, "tag": ended["tag"] + "/ret"} if full_return else ended["data"]["return"]
