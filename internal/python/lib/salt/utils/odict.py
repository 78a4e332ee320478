"""Ordered dicts."""

from __future__ import annotations

from collections import OrderedDict

__all__ = ["OrderedDict"]
