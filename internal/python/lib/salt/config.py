"""The options of a master or a minion, as Brine reads them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from brine import program


def _load(role: str, path: str | os.PathLike[str] | None, env_var: str | None, defaults: Mapping[str, Any] | None) -> dict[str, Any]:
    if defaults:
        raise NotImplementedError("Brine has its own defaults: change the options that it returns")
    named = os.environ.get(env_var or "", "")
    opts: dict[str, Any] = program.ask("config", role=role, path=named if os.path.isfile(named) else os.fspath(path or ""))
    return opts


def master_config(
    path: str | os.PathLike[str] | None, env_var: str | None = "SALT_MASTER_CONFIG", defaults: Mapping[str, Any] | None = None, **_: Any
) -> dict[str, Any]:
    """Read a file called master, with all that it includes. None means the one in $SALT_CONFIG_DIR, or /etc/salt."""
    return _load("master", path, env_var, defaults)


def client_config(
    path: str | os.PathLike[str] | None, env_var: str | None = "SALT_CLIENT_CONFIG", defaults: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    return master_config(path, env_var if os.environ.get(env_var or "") else "SALT_MASTER_CONFIG", defaults)


def minion_config(
    path: str | os.PathLike[str] | None, env_var: str | None = "SALT_MINION_CONFIG", defaults: Mapping[str, Any] | None = None, **_: Any
) -> dict[str, Any]:
    """Read a file called minion, with all that it includes."""
    return _load("minion", path, env_var, defaults)
