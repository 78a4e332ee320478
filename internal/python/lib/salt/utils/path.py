"""Finding programs and walking folders."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable

os_walk = os.walk
islink = os.path.islink
readlink = os.readlink


def which(exe: str | None = None) -> str | None:
    folders = [os.environ.get("PATH", ""), "/sbin", "/bin", "/usr/sbin", "/usr/bin", "/usr/local/sbin", "/usr/local/bin"]
    return shutil.which(exe, path=os.pathsep.join(filter(None, folders))) if exe else None


def which_bin(exes: Iterable[str]) -> str | None:
    return next(filter(None, map(which, exes)), None)


def join(*parts: str) -> str:
    return os.path.normpath(os.sep.join(parts))
