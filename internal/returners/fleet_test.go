package returners_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/brine"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/returners"
	"github.com/brine-project/brine/internal/value"
)

func TestMain(m *testing.M) {
	if fleettest.ServeJobs(); filepath.Base(os.Args[0]) == "brine" {
		os.Exit(brine.Main(context.Background(), os.Args, os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

const open = "auto_accept: true\n"

func run(t *testing.T, f *fleettest.Fleet, command string, words ...string) string {
	t.Helper()
	result := f.Run(command, words...)
	if result.Status != 0 {
		t.Fatalf("%s %v: %+v", command, words, result)
	}
	return result.Stdout
}

func parse(t *testing.T, text string) *value.Dict {
	t.Helper()
	parsed, err := json.Load(text, nil)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.(*value.Dict)
}

// awaitLines returns the documents in a file, once it has so many.
func awaitLines(t *testing.T, f *fleettest.Fleet, path string, count int) (documents []*value.Dict) {
	t.Helper()
	var text []byte
	f.Await(fmt.Sprint(count, " lines in ", path), func() bool {
		text, _ = os.ReadFile(path)
		return strings.Count(string(text), "\n") >= count
	})
	for line := range strings.Lines(string(text)) {
		documents = append(documents, parse(t, line))
	}
	return documents
}

// at lists what each document has at a path.
func at(path string, documents ...*value.Dict) string {
	var found []string
	for _, document := range documents {
		v, _ := value.Traverse(document, path, ":")
		found = append(found, value.Str(v))
	}
	return strings.Join(found, " ")
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func expectIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestOptionsComeFromConfigurationPillarProfileAndKeywords(t *testing.T) {
	f := fleettest.New(t, open)
	f.Write("pillar/top.sls", "base: {'*': [files]}")
	f.Write("pillar/files.sls", "audit.rawfile_json: {filename: "+f.Path("audit")+"}")
	f.AddMinion("web1", "rawfile_json.filename: "+f.Path("plain")+"\ndisable_returners: [syslog]")
	run(t, f, "salt", "web1", "test.echo", "one", "--return", "rawfile_jsn,syslog,rawfile_json")
	expect(t, "the option", at("return", awaitLines(t, f, f.Path("plain"), 1)...), "one")
	run(t, f, "salt", "web1", "test.echo", "two", "--return", "rawfile_json", "--return_config", "unknown")
	expect(t, "a profile that is not set", at("return", awaitLines(t, f, f.Path("plain"), 2)...), "one two")
	run(t, f, "salt", "web1", "test.echo", "three", "--return", "rawfile_json", "--return_config", "audit")
	expect(t, "the pillar's profile", at("return", awaitLines(t, f, f.Path("audit"), 1)...), "three")
	run(t, f, "salt", "web1", "test.echo", "four", "--return", "rawfile_json", "--return_config", "audit", "--return_kwargs", "{filename: "+f.Path("once")+"}")
	expect(t, "ret_kwargs", at("return", awaitLines(t, f, f.Path("once"), 1)...), "four")
	expectIn(t, f.RunAt("web1", "", "salt-call", "test.ping", "--return", "rawfile_jsn").Stderr, "no returner 'rawfile_jsn'", "'rawfile_json'")
	expectIn(t, f.RunAt("web1", "", "salt-call", "test.ping", "--return", "syslog").Stderr, "disable_returners")
}

func TestAMinionKeepsAReturnUntilItsReturnerIsBack(t *testing.T) {
	f := fleettest.New(t, open)
	config := "return: rawfile_json\nrawfile_json.filename: " + f.Path("later/returns")
	minion := f.AddMinion("web1", config)
	run(t, f, "salt", "web1", "test.echo", "kept")
	minion.AwaitLog("will try again", 2) // the first is for the ping
	minion.Stop()
	f.Write("later/returns", "")
	f.StartMinion("web1", config)
	expect(t, "returns", at("return", awaitLines(t, f, f.Path("later/returns"), 2)...), "True kept")
	f.Await("an empty outbox", returners.OutboxOf(f.Options("web1")).Empty)
}

func TestAnIdleMinionTakesUpWhatSaltCallLeft(t *testing.T) {
	f := fleettest.New(t, open)
	f.AddMinion("web1", "rawfile_json.filename: "+f.Path("later/returns"))
	expectIn(t, f.RunAt("web1", "", "salt-call", "test.echo", "left", "--return", "rawfile_json").Stderr, "will try again")
	f.Write("later/returns", "")
	expect(t, "returns", at("return", awaitLines(t, f, f.Path("later/returns"), 1)...), "left")
}

func TestEventsWaitInTheStoreAcrossARestart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "later", "events")
	config := "{event_return: rawfile_json, event_return_whitelist: [shop/*], event_return_blacklist: [shop/secret], rawfile_json.filename: " + path + "}"
	f := fleettest.New(t, config)
	for _, tag := range []string{"shop/a", "shop/secret", "other", "shop/b"} {
		run(t, f, "salt-run", "event.send", tag, "{n: 1}")
	}
	f.Daemon(fleettest.Master).AwaitLog("Events are waiting", 1)
	f.Stop()
	f.Check(os.Mkdir(filepath.Dir(path), 0o755))
	f.StartMaster(config)
	awaitLines(t, f, path, 2)
	run(t, f, "salt-run", "event.send", "shop/c", "{n: 2}")
	events := awaitLines(t, f, path, 3)
	expect(t, "events", at("tag", events...)+" "+at("data:n", events...), "shop/a shop/b shop/c 1 1 2")
}

func TestReturnsAreForwardedMaskedWithOrWithoutAHistory(t *testing.T) {
	for _, history := range []string{"", "job_cache: false\nkeep_events: false\n"} {
		path := filepath.Join(t.TempDir(), "events")
		f := fleettest.New(t, open+history+"pillar_secrets: [password]\nevent_return: [rawfile_json]\nevent_return_whitelist: ['salt/*/ret*']\nrawfile_json.filename: "+path)
		f.Write("pillar/top.sls", "base: {'*': [db]}")
		f.Write("pillar/db.sls", "{password: open-sesame-42, port: 5432}")
		f.AddMinion("web1", "")
		run(t, f, "salt", "web1", "pillar.item", "password", "port")
		run(t, f, "salt-run", "pillar.show_pillar", "web1")
		run(t, f, "salt-run", "test.arg", "open-sesame-42", "plain")
		events := awaitLines(t, f, path, 4)
		expect(t, "a minion's", at("data:return:port", events[1]), "5432")
		expect(t, "a runner's", at("data:return:args:1", events[3]), "plain")
		if text := at("data", events[1:3]...); strings.Contains(text, "sesame") {
			t.Errorf("a secret was forwarded: %s", text)
		}
		f.Stop()
	}
}

func TestTheMastersScheduleHasReturners(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ticks")
	f := fleettest.New(t, "schedule: {tick: {function: test.arg, args: [7], hours: 1, run_on_start: true, returner: rawfile_json, return_kwargs: {filename: "+path+"}}}")
	ret := awaitLines(t, f, path, 1)[0]
	expect(t, "the return", at("schedule", ret)+at("fun", ret)+at("return:args:0", ret)+at("success", ret), "ticktest.arg7True")
}

func TestAMasterRefusesAReturnerThatLacksItsRole(t *testing.T) {
	f := fleettest.New(t, "")
	f.Stop()
	f.Write("master/master.d/test.conf", "master_job_cache: smtp")
	expectIn(t, f.Run("salt-master").Stderr, "test.conf:1", "'smtp' has no save_load")
}
