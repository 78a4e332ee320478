"""Runs a Nornir task from the tree on one host, with stand-ins for what the task imports from Nornir and its plug-ins."""

from __future__ import annotations

import builtins
import functools
import inspect
import types
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from brine.bridge import describe

__salt__: Mapping[str, Callable[..., Any]] = {}  # the loader replaces it
__load__ = ["check", "run"]

_LIBRARIES = ("nornir", "nornir_napalm", "nornir_netmiko", "nornir_salt", "nornir_scrapli")
_ATTRIBUTES = ("name", "hostname", "port", "username", "password", "platform", "groups", "data", "connection_options")


class Host(Mapping[str, Any]):
    """Its attributes, and as a mapping its data. What a task changes here lasts as long as the task."""

    name: str
    data: dict[str, Any]

    def __init__(self, fields: dict[str, Any]) -> None:
        vars(self).update({name: fields[name] for name in _ATTRIBUTES})
        self._all_data: ChainMap[str, Any] = ChainMap(self.data, fields["inherited"])
        self._ancestors: list[str] = fields["ancestors"]

    def __getitem__(self, key: str) -> Any:
        return self._all_data[key]

    def __setitem__(self, key: str, item: Any) -> None:
        self.data[key] = item

    def __iter__(self) -> Iterator[str]:
        return iter(self._all_data)

    def __len__(self) -> int:
        return len(self._all_data)

    def __str__(self) -> str:
        return self.name

    def get(self, key: str, default: Any = None, /) -> Any:
        return getattr(self, key) if key in _ATTRIBUTES else self._all_data.get(key, default)

    def has_parent_group(self, group: str) -> bool:
        return group in self._ancestors

    def get_connection(self, connection: str, _configuration: object = None) -> None:
        raise NotImplementedError(f"Brine keeps the {connection} connection itself; reach the device with task.run")


class Result:
    def __init__(
        self,
        host: Host | None,
        result: Any = None,
        changed: bool = False,
        diff: str = "",
        failed: bool = False,
        exception: object = None,
        **more: Any,
    ) -> None:
        self.host, self.result, self.changed, self.diff, self.failed, self.exception = host, result, changed, diff, failed, exception
        self.name: str | None = None
        self.skip_results = False
        vars(self).update(more)

    def __str__(self) -> str:
        return str(self.exception or self.result)


class MultiResult(list[Result]):
    """A task's own result, whose attributes it has, and then its subtasks'."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self[0], name)

    @property
    def failed(self) -> bool:
        return any(result.failed for result in self)

    @property
    def changed(self) -> bool:
        return any(result.changed for result in self)


class NornirSubTaskError(Exception):
    def __init__(self, name: str, result: MultiResult) -> None:
        super().__init__(f"Subtask: {name} (failed)")
        self.result = result


class _Path:
    """An imported name of Nornir's or a plug-in's. As a task, it is run by Brine."""

    def __init__(self, path: str) -> None:
        self._path = path
        self.__name__ = path.rpartition(".")[2]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        stand_ins = {kind.__name__: kind for kind in (Host, Result, MultiResult, NornirSubTaskError, Task)}
        return stand_ins.get(name) or _Path(f"{self._path}.{name}")

    def __call__(self, task: Task, **params: Any) -> Result:
        params.update(task.imposed)
        rows = __salt__["nr.task"](self._path, **params, FL=[task.host.name], render=[], to_dict=False, add_details=True, event_progress=False)
        results = [Result(**{**row, "host": task.host}) for row in rows]
        if len(results) == 1 and results[0].name == self._path:
            return results[0]
        task.results.extend(results)
        return Result(task.host, skip_results=True)


class Task:
    nornir = types.SimpleNamespace(config=None)  # only so that a call of get_connection gets as far as its refusal

    def __init__(self, host: Host, name: str, params: dict[str, Any], imposed: dict[str, Any]) -> None:
        self.host, self.name, self.params = host, name, params
        self.imposed = imposed  # the job's arguments for each task that Brine runs
        self.global_dry_run = bool(imposed.get("dry_run"))
        self.results = MultiResult()

    def is_dry_run(self, override: bool | None = None) -> bool:
        return self.global_dry_run if override is None else override

    def start(self, function: Callable[..., Any]) -> MultiResult:
        try:
            returned = function(self, **self.params)
            result = returned if isinstance(returned, Result) else Result(self.host, returned)
        except Exception as error:
            fault = describe(error)
            place = "".join(f"{file}:{line}: " for file, line, _ in fault["places"][:1])
            result = Result(self.host, failed=True, exception=place + fault["message"])
        result.name = self.name
        self.results.insert(0, result)
        return self.results

    def run(self, task: Callable[..., Any], name: str | None = None, severity_level: int = 0, **params: Any) -> MultiResult:
        subtask = Task(self.host, name or task.__name__, params, self.imposed)
        results = subtask.start(task)
        self.results.extend(results)
        if results.failed:
            raise NornirSubTaskError(subtask.name, results)
        return results


def _import(name: str, outer: Any = None, inner: Any = None, fromlist: Sequence[str] = (), level: int = 0) -> Any:
    library = name.partition(".")[0]
    if library not in _LIBRARIES:
        return builtins.__import__(name, outer, inner, fromlist, level)
    return _Path(name if fromlist else library)


@functools.lru_cache(maxsize=1)
def _load(url: str, text: str) -> Callable[..., Any]:
    names: dict[str, Any] = {"__name__": "task", "__builtins__": {**vars(builtins), "__import__": _import}}
    exec(compile(text, url, "exec"), names)
    function: Callable[..., Any] | None = names.get("task")
    if not callable(function):
        raise TypeError(f"{url} defines no function named task")
    return function


def _row(result: Result) -> dict[str, Any]:
    more = {key: item for key, item in vars(result).items() if key not in ("host", "skip_results", "severity_level")}
    row = {key: more.pop(key) for key in ("name", "result", "changed", "diff", "failed", "exception")}
    return {**row, "failed": bool(result.failed or result.exception), "exception": str(result.exception or ""), "more": more}


def check(url: str, text: str) -> None:
    _load(url, text)


def run(url: str, text: str, host: dict[str, Any], params: dict[str, Any], retries: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the results, without those that the task hides: by skip_results, or by an underscore before the name."""
    function = _load(url, text)
    imposed = {name: given for name, given in retries.items() if given is not None}
    if params.get("dry_run"):
        imposed["dry_run"] = True
    if "dry_run" not in inspect.signature(function).parameters:
        params.pop("dry_run", None)
    results = Task(Host(host), url, params, imposed).start(function)
    return [_row(r) for r in results if r.failed or r.exception or not (r.skip_results or str(r.name).startswith("_"))]
