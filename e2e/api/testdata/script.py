"""Uses each client class as Salt's manual does. Its argument is the fleet's folder."""

import sys
from concurrent.futures import ThreadPoolExecutor

import salt.client
import salt.config
import salt.runner
import salt.utils.event
import salt.wheel
from salt import exceptions


def check(got, want):
    assert got == want, got


def raises(kind, function, *args, **kwargs):
    try:
        result = function(*args, **kwargs)
    except kind:
        return
    raise AssertionError(result)


local = salt.client.LocalClient()
check(local.cmd("*", "test.ping"), {"web1": True, "db1": True, "gone": False})
check(local.cmd("nobody", "test.ping"), {})
odd = ["é\n#", b"\xff", {1: None}]
check(local.cmd("role:web", "test.arg_clean", odd, tgt_type="grain", kwarg={"k": "1"}), {"web1": {"args": odd, "kwargs": {"k": "1"}}})
check(local.cmd(["db1"], "test.retcode", [3], tgt_type="list", full_return=True)["db1"]["retcode"], 3)
check(len(local.cmd_subset("*1", "test.ping", subset=1)), 1)
check(sorted((name, ret["ret"]) for item in local.cmd_iter("*", "test.echo", ["x"]) for name, ret in item.items()), [("db1", "x"), ("web1", "x")])
check(list(local.cmd_iter("gone", "test.ping", expect_minions=True)), [{"gone": {"failed": True, "outcome": "not connected"}}])
check(list(local.cmd_batch("*", "test.ping", batch=1)), [{"db1": True}, {"web1": True}])
check(local.cmd_async("nobody", "test.ping"), 0)
with ThreadPoolExecutor() as threads:
    check(list(threads.map(lambda text: local.cmd("db1", "test.echo", [text])["db1"], "abc")), list("abc"))

dev = {"eauth": "sharedsecret", "username": "dev", "password": "sesame"}
check(local.cmd("db1", "test.ping", **dev), {"db1": True})
raises(exceptions.AuthorizationError, local.cmd, "db1", "test.echo", ["x"], **dev)
raises(exceptions.EauthAuthenticationError, local.cmd, "db1", "test.ping", token="wrong")
raises(exceptions.SaltInvocationError, list, local.cmd_batch("*", "test.ping", batch="some"))
raises(exceptions.SaltConfigurationError, salt.config.master_config, sys.argv[1] + "/master/other")

opts = salt.config.client_config(sys.argv[1] + "/master/master")
with salt.utils.event.get_event("master", sock_dir=opts["sock_dir"], opts=opts) as bus:
    jid = local.cmd_async("web1", "test.echo", ["later"])
    check(bus.get_event(wait=60, tag=f"salt/job/{jid}/ret/web1")["return"], "later")
    bus.fire_event({"n": 1}, "my/tag")
    check(next(bus.iter_events(tag="my/", full=True))["data"]["n"], 1)

runner, wheel = salt.runner.RunnerClient(opts), salt.wheel.WheelClient(opts)
check(runner.cmd("test.arg", ["1", "a=2"]), {"args": [1], "kwargs": {"a": 2}})
check(runner.cmd_sync({"fun": "jobs.lookup_jid", "jid": jid}), {"web1": "later"})
check(sorted(runner.cmd_async({"fun": "test.arg"})), ["jid", "tag"])
raises(exceptions.AuthorizationError, runner.cmd_sync, {"fun": "test.arg", **dev})
raises(exceptions.SaltClientTimeout, runner.cmd_sync, {"fun": "test.sleep", "arg": [30]}, timeout=1)
check(list(wheel.cmd("key.finger", ["web1"])["minions"]), ["web1"])
check(wheel.cmd_sync({"fun": "key.list_all"})["data"]["success"], True)

caller = salt.client.Caller(sys.argv[1] + "/web1/minion")
check(caller.cmd("grains.get", "role"), "web")
check(caller.cmd("test.arg_clean", "a=1", fun="2"), {"args": ("a=1",), "kwargs": {"fun": "2"}})
raises(exceptions.SaltInvocationError, caller.cmd, "test.echo")
raises(exceptions.CommandExecutionError, caller.cmd, "no.such")
masterless = salt.config.minion_config(sys.argv[1] + "/db1/minion")
masterless["file_client"] = "local"
check(salt.client.Caller(mopts=masterless).cmd("config.get", "file_client"), "local")
print("passed")
