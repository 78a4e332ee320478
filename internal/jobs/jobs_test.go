package jobs_test

import (
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

func TestIDs(t *testing.T) {
	var ids jobs.IDs
	last := ""
	for range 1000 {
		id := ids.Next()
		if len(id) != 20 || id <= last || jobs.CheckID(id) != nil {
			t.Fatalf("%s follows %s", id, last)
		}
		last = id
	}
	for _, bad := range []string{"", "..", "1/../2", "1\n\n2", strings.Repeat("1", 129)} {
		if jobs.CheckID(bad) == nil {
			t.Errorf("%q passes for an id", bad)
		}
	}
}

func TestKeywordsTravelAsAMarkedMapOrAsText(t *testing.T) {
	packed := jobs.Pack(bind.Args{Positional: []value.Value{"a", value.DictOf("k", 1), "x=1"}, Keywords: value.DictOf("y", 2)})
	got := jobs.Unpack(packed.Items, func(word string) *value.Dict {
		if name, text, ok := strings.Cut(word, "="); ok {
			return value.DictOf(name, text)
		}
		return nil
	})
	if shown, want := value.Repr(value.NewList(value.NewList(got.Positional...), got.Keywords)), "[['a', {'k': 1}], {'x': '1', 'y': 2}]"; shown != want {
		t.Errorf("got %s, want %s", shown, want)
	}
}

func TestFaultyCallsAreRefused(t *testing.T) {
	for _, load := range []*value.Dict{
		nil, value.DictOf("fun", 1), value.DictOf("fun", value.NewList("a", "b"), "arg", value.NewList(value.NewList())),
		value.DictOf("fun", value.NewList(1), "arg", value.NewList(value.NewList())),
	} {
		if _, _, err := jobs.Calls(load); err == nil {
			t.Errorf("%s passes for a job", value.Repr(load.Clone()))
		}
	}
}

func TestRetcode(t *testing.T) {
	for want, ret := range []*value.Dict{
		value.DictOf("retcode", 0, "success", true),
		value.DictOf("retcode", value.DictOf("a", 0), "success", value.DictOf("a", true, "b", false)),
		value.DictOf("retcode", value.NewList(0, 2)),
		value.DictOf("retcode", 3, "success", false),
	} {
		if got := jobs.Retcode(ret); got != want {
			t.Errorf("%s gives %d, want %d", value.Repr(ret), got, want)
		}
	}
}

func TestTableShowsOnlyLiveJobs(t *testing.T) {
	dir := t.TempDir()
	table := jobs.NewTable(dir)
	done := table.AddInside(value.DictOf("jid", "3"), nil)
	for jid, pid := range map[string]int{"1": os.Getpid(), "2": 1 << 30} {
		if err := table.AddProcess(value.DictOf("jid", jid), pid); err != nil {
			t.Fatal(err)
		}
	}
	if running, err := table.Running(); len(running) != 2 || running[0].Get("pid") != os.Getpid() || running[1].Text("jid") != "3" {
		t.Errorf("running: %s, %v", value.Repr(value.From(running)), err)
	}
	for _, jid := range []string{"2", "3", "../1"} {
		if pid, err := table.Signal(jid, 0); pid != 0 || err != nil {
			t.Errorf("signalled job %s at %d: %v", jid, pid, err)
		}
	}
	done()
	if running, _ := table.Running(); len(running) != 1 || running[0].Len() != 2 {
		t.Errorf("running: %s", value.Repr(value.From(running)))
	}
}
