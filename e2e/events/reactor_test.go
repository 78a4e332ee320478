package events

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestAReactionRecordsItsCauseAndKeepsDataAsText(t *testing.T) {
	f := newFleet(t, "reactor: [shop/*: [salt://broken.sls, salt://echo.sls]]")
	f.Write("salt/broken.sls", "never:\n  local.test.ping:\n    - tgt: {{ data.absent.target }}\n")
	f.Write("salt/echo.sls", "wrong:\n  remote.test.ping: []\necho:\n  local.test.echo:\n    - tgt: m\n    - args: [text: {{ data.data.text | json }}]\n")
	f.AddMinion("m", "")
	has(t, run(f, "reactor.test", "shop/note", "data={data: {text: tried}}"), `"kwarg": {"text": "tried"}`, "broken.sls:3", "echo.sls:2", "is no reaction")
	call(f, "m", "event.send", "shop/note", "text=a {{ 6 * 7 }}")
	awaitEvents(f, "salt/job/*/ret/m", `"return": "a {{ 6 * 7 }}"`, 1)
	has(t, run(f, "jobs.list_jobs", "search_function=test.echo"), `"brine_cause": {"tag": "shop/note"`, `"reaction": "echo.sls: echo"`, "!tried")
	has(t, awaitEvents(f, "brine/reactor/failed", `"error"`, 2), "broken.sls:3", "echo.sls:2")
}

func TestAReactionThatFeedsItselfIsStoppedAndNamed(t *testing.T) {
	f := newFleet(t, "reactor_loop_limit: 3\nreactor: [ping: salt://ping.sls, pong: salt://pong.sls, salt/job/*/ret/*: salt://again.sls]")
	f.Write("salt/ping.sls", "serve:\n  runner.event.send: [tag: pong]")
	f.Write("salt/pong.sls", "return:\n  local.event.send: [tgt: a, arg: [ping]]")
	f.Write("salt/again.sls", "{% if data.fun == 'test.echo' %}\nagain:\n  local.test.echo: [tgt: '*', arg: [more]]\n{% endif %}")
	f.AddMinion("a", "")
	f.AddMinion("b", "")
	run(f, "event.send", "ping")
	has(t, awaitEvents(f, "brine/reactor/failed", "feeds itself", 1), "ping.sls: serve -> pong.sls: return -> ping.sls: serve")
	f.Run("salt", "a", "test.echo", "once")
	// Each job has two returns, so a limit on depth alone would let this double at every turn. Of 1 + 3 jobs, five returns are refused.
	awaitEvents(f, "brine/reactor/failed", "'again' feeds itself", 5)
	if jobs := run(f, "jobs.list_jobs", "search_function=test.echo"); strings.Count(jobs, `["more"]`) != 4 {
		t.Errorf("the jobs are %s", jobs)
	}
}

func TestRulesCanBeChangedAndCallerRunsOnTheMaster(t *testing.T) {
	f := newFleet(t, "")
	f.Write("touch.sls", "mark:\n  caller.file.touch:\n    - args: [name: {{ data.path }}]")
	has(t, run(f, "reactor.add", "shop/*", f.Path("touch.sls")), `"status": true`)
	has(t, run(f, "reactor.list"), "touch.sls")
	run(f, "event.send", "shop/x", "{path: "+f.Path("marked")+"}")
	f.Await("the file", func() bool { _, err := os.Stat(f.Path("marked")); return err == nil })
	has(t, run(f, "reactor.delete", "shop/*"), `"status": true`)
	has(t, run(f, "reactor.test", "shop/x"), `"reactions": []`)
}

func TestOneSendersReactionsArePublishedInOrder(t *testing.T) {
	f := newFleet(t, "reactor: [count: salt://count.sls]")
	f.Write("salt/count.sls", "{% for n in range(300) %}\nn{{ n }}: {local.test.echo: [tgt: m, arg: [{{ n }}]]}\n{% endfor %}")
	f.AddMinion("m", "")
	run(f, "event.send", "count")
	announced := regexp.MustCompile(`"arg": \[(\d+)\]`).FindAllStringSubmatch(awaitEvents(f, "salt/job/*/new", "test.echo", 300), -1)
	for n := range 300 {
		if announced[n][1] != strconv.Itoa(n) {
			t.Fatalf("job %d is that of reaction %s", n, announced[n][1])
		}
	}
}
