"""Jobs for the minions of the master on this host, and functions run on this host itself."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Union

from brine import program
from salt import config

#: A target or a function; or a list of ids, or of functions.
Names = Union[str, Sequence[str]]
Keywords = Union[Mapping[str, Any], None]


class LocalClient:
    """Further keywords are the fields of the HTTP API's commands, such as metadata, failhard or the credentials of a login."""

    def __init__(self, c_path: str | None = None, mopts: Keywords = None, **_: Any) -> None:
        self.opts = mopts or config.client_config(c_path)

    def cmd(
        self,
        tgt: Names,
        fun: Names,
        arg: Sequence[Any] = (),
        timeout: float | None = None,
        tgt_type: str = "glob",
        ret: str = "",
        jid: str = "",
        full_return: bool = False,
        kwarg: Keywords = None,
        **kwargs: Any,
    ) -> dict[str, Any]:
        """Give each minion's result, or False for one that did not return."""
        news = self._follow(tgt=tgt, fun=fun, arg=arg, timeout=timeout, tgt_type=tgt_type, ret=ret, jid=jid, kwarg=kwarg, **kwargs)
        return {item["id"]: _returned(item) and (item["full"] if full_return else item["full"]["ret"]) for item in news if "id" in item}

    def cmd_subset(
        self,
        tgt: Names,
        fun: Names,
        arg: Sequence[Any] = (),
        tgt_type: str = "glob",
        ret: str = "",
        kwarg: Keywords = None,
        subset: int = 3,
        **kwargs: Any,
    ) -> dict[str, Any]:
        """Run cmd on so many minions, picked at random."""
        return self.cmd(tgt, fun, arg, tgt_type=tgt_type, ret=ret, kwarg=kwarg, subset=subset, **kwargs)

    def run_job(
        self,
        tgt: Names,
        fun: Names,
        arg: Sequence[Any] = (),
        tgt_type: str = "glob",
        ret: str = "",
        timeout: float | None = None,
        jid: str = "",
        kwarg: Keywords = None,
        **kwargs: Any,
    ) -> dict[str, Any]:
        """Publish a job, and give its jid and minions; or {} if none matches."""
        low = dict(kwargs, tgt=tgt, fun=fun, arg=arg, tgt_type=tgt_type, ret=ret, timeout=timeout, jid=jid, kwarg=kwarg)
        job: dict[str, Any] = program.ask("local_async", opts=program.settings(self.opts), low=low)
        return job

    def cmd_async(
        self,
        tgt: Names,
        fun: Names,
        arg: Sequence[Any] = (),
        tgt_type: str = "glob",
        ret: str = "",
        jid: str = "",
        kwarg: Keywords = None,
        **kwargs: Any,
    ) -> Any:
        """Publish a job, and give its jid; or 0 if no minion matches."""
        return self.run_job(tgt, fun, arg, tgt_type, ret, jid=jid, kwarg=kwarg, **kwargs).get("jid", 0)

    def cmd_iter(
        self,
        tgt: Names,
        fun: Names,
        arg: Sequence[Any] = (),
        timeout: float | None = None,
        tgt_type: str = "glob",
        ret: str = "",
        kwarg: Keywords = None,
        **kwargs: Any,
    ) -> Iterator[dict[str, Any]]:
        """Give {id: {ret, retcode, jid, outcome}} for each return as it comes. With expect_minions, the others are failed."""
        matched = False
        for item in self._follow(tgt=tgt, fun=fun, arg=arg, timeout=timeout, tgt_type=tgt_type, ret=ret, kwarg=kwarg, **kwargs):
            matched = True
            if "job" in item:
                if kwargs.get("yield_pub_data"):
                    yield item["job"]
            elif _returned(item):
                yield _raw(item) if kwargs.get("raw") else {item["id"]: item["full"]}
            elif kwargs.get("expect_minions"):
                yield {item["id"]: {"failed": True, "outcome": item["full"]["outcome"]}}
        if not matched:
            yield {}

    def cmd_batch(
        self,
        tgt: Names,
        fun: Names,
        arg: Sequence[Any] = (),
        tgt_type: str = "glob",
        ret: str = "",
        kwarg: Keywords = None,
        batch: str | int = "10%",
        **kwargs: Any,
    ) -> Iterator[dict[str, Any]]:
        """Keep so many minions at work at a time, and give {id: result} for each. One that is sent the job and does not return has {}."""
        for item in self._follow(tgt=tgt, fun=fun, arg=arg, tgt_type=tgt_type, ret=ret, kwarg=kwarg, batch=batch, **kwargs):
            if "job" in item or not item["full"]["jid"]:
                continue
            if _returned(item):
                yield _raw(item) if kwargs.get("raw") else {item["id"]: item["full"]["ret"]}
            else:
                yield {item["id"]: {}}

    def _follow(self, **low: Any) -> Iterator[dict[str, Any]]:
        return program.stream("local", opts=program.settings(self.opts), low=low)

    def destroy(self) -> None:
        """Do nothing: no connection outlasts a call."""

    def __enter__(self) -> LocalClient:  # noqa: PYI034 (Python 3.9 has no Self)
        return self

    def __exit__(self, *_: object) -> None:
        self.destroy()


def _returned(item: dict[str, Any]) -> bool:
    return bool(item["full"]["outcome"] == "returned")


def _raw(item: dict[str, Any]) -> dict[str, Any]:
    return {"tag": f"salt/job/{item['full']['jid']}/ret/{item['id']}", "data": item["event"]}


def get_local_client(c_path: str | None = None, mopts: Keywords = None, **_: Any) -> LocalClient:
    return LocalClient(c_path, mopts)


class Caller:
    """Runs functions on this host, as salt-call does."""

    def __init__(self, c_path: str | None = None, mopts: Keywords = None) -> None:
        self.opts = mopts or config.minion_config(c_path)

    def cmd(self, fun: str, /, *args: Any, **kwargs: Any) -> Any:
        return program.ask("call", opts=program.settings(self.opts), fun=fun, arg=args, kwarg=kwargs)
