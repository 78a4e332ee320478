"""Opening and removing files."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from typing import IO, Any


def fopen(path: Any, mode: str = "r", *args: Any, **kwargs: Any) -> IO[Any]:
    if "b" not in mode:
        kwargs.setdefault("encoding", "utf-8")
    return open(path, mode, *args, **kwargs)


def mkstemp(*args: Any, prefix: str = "__salt.tmp.", **kwargs: Any) -> str:
    descriptor, path = tempfile.mkstemp(*args, **{"prefix": prefix, **kwargs})
    os.close(descriptor)
    return str(path)


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)


safe_rm = remove


def rm_rf(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    else:
        os.remove(path)
