package auth

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

func load(text string) value.Value {
	v, err := yaml.LoadPlain(text, nil, yaml.Limits{})
	if err != nil {
		panic(err)
	}
	return v
}

func policyOf(t *testing.T, config string) *Policy {
	p, err := NewPolicy(load(config).(*value.Dict))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// jobOf reads "IDS FUNCTION ARGS; FUNCTION ARGS". Keywords stay words, as the API's clients send them.
func jobOf(line string) Job {
	ids, calls, _ := strings.Cut(line, " ")
	job := Job{Minions: target.IDs(strings.Trim(ids, "-")), Data: func(id string) (target.Minion, bool) {
		return target.Minion{ID: id, Grains: value.DictOf("role", strings.TrimRight(id, "12"))}, id != "new"
	}}
	for call := range strings.SplitSeq(calls, ";") {
		words := strings.Fields(call)
		job.Calls = append(job.Calls, jobs.Call{Function: words[0], Args: value.Strings(words[1:]).Items})
	}
	return job
}

func TestJobs(t *testing.T) {
	const conditional = `[{'*': [{cmd.run: {args: ['ls$', null], kwargs: {runas: 'app$'}}}]}]`
	for _, c := range []struct{ options, rules, allowed, refused string }{
		{"", `[test.*]`, "web1 test.ping|- test.ping|web1 saltutil.find_job 1", "web1 cmd.run|web1 x.test.y|web1 test.ping; cmd.run|web1 saltutil.find_job; cmd.run"},
		{"", `[]`, "", "web1 test.ping|web1 saltutil.find_job 1"},
		{"", `['*', '(', '@runner', {'@wheel': ['.*']}, {a: ['.*'], b: ['.*']}, {'': ['.*']}, 5, null]`, "", "web1 test.ping|a test.ping|- test.ping"},
		{"", `[{'web*': cmd.run}, {'db*': [cmd.run]}]`, "web1,web2 cmd.run|db1 cmd.run|- cmd.run", "web1,db1 cmd.run|web1 pkg.install|- pkg.install"},
		{"auth.enable_expanded_auth_matching: true", `[{'web*': cmd.run}, {'db*': [cmd.run]}]`, "web1,db1 cmd.run", "web1,db1,new cmd.run"},
		{"order_masters: true", `[{'web*': [cmd.run]}, test.ping]`, "web1 cmd.run|- test.ping", "- cmd.run"},
		{"", `[{'not G@role:db': ['.*']}]`, "web1 cmd.run", "db1 cmd.run|new cmd.run"},
		{"nodegroups: {front: 'L@web1,web2'}", `[{'N@front': ['.*']}, {'N@none': ['.*']}]`, "web2 cmd.run", "db1 cmd.run"},
		{"", conditional, "web1 cmd.run ls /tmp runas=app", "web1 cmd.run ls runas=app|web1 cmd.run rm /tmp runas=app|web1 cmd.run ls /tmp|web1 cmd.run ls /tmp runas=app runas=root"},
		{"", `[{'*': [{test.echo: [{args: [a]}, {args: [b]}]}]}]`, "web1 test.echo a|web1 test.echo b", "web1 test.echo c|web1 test.echo a=1 c"},
		{"", `[{'*': [{test.echo: {arg: [a]}}, {test.arg: {args: ['(']}}, {test.fib: null}]}]`, "", "web1 test.echo a|web1 test.arg a|web1 test.fib 1"},
		{"publisher_acl_blacklist: {modules: ['cmd.*', 'test\\.fi.']}", `['.*']`, "web1 test.ping", "web1 cmd.run|web1 test.ping; test.fib"},
		{"publisher_acl_blacklist: {users: ['ANA ']}", `['.*']`, "", "web1 test.ping"},
		{"publisher_acl_blacklist: {users: ['^(?!sudo_).*$']}", `['.*']`, "", "web1 test.ping"},
	} {
		p, caller := policyOf(t, "{"+c.options+"}"), Caller{Name: "ana", Rules: value.Listed(load(c.rules))}
		for wanted, lines := range map[bool]string{true: c.allowed, false: c.refused} {
			for line := range strings.FieldsFuncSeq(lines, func(r rune) bool { return r == '|' }) {
				if _, err := p.MayPublish(caller, jobOf(line)); (err == nil) != wanted {
					t.Errorf("%s under %s %s: %v", line, c.rules, c.options, err)
				}
			}
		}
	}
}

func TestOnlyAJobThatRestsOnItsTargetIsNarrowed(t *testing.T) {
	caller := Caller{Rules: value.Listed(load(`[test.ping, {'web*': [cmd.run]}]`))}
	for line, want := range map[string]Reach{"web1 test.ping": Anywhere, "web1 cmd.run; test.ping": OnlyExpected} {
		if got, err := policyOf(t, "{}").MayPublish(caller, jobOf(line)); got != want || err != nil {
			t.Errorf("%s: %v, %v", line, got, err)
		}
	}
}

func TestRunnersAndTheWheel(t *testing.T) {
	for rules, verdicts := range map[string]map[string]bool{
		`['.*', {'*': ['.*']}, '@']`:                 {"runner jobs.active": false, "wheel key.list_all": false},
		`['@runner']`:                                {"runner jobs.active": true, "wheel key.list_all": false},
		`['@wheels', '@jobs']`:                       {"runner jobs.active": true, "wheel key.delete": true, "runner manage.up": false},
		`[{'@key': [list.*]}]`:                       {"wheel key.list_all": true, "wheel key.delete": false},
		`[{'@wheel': [key.list.*]}]`:                 {"wheel key.list_all": true, "runner key.list_all": false},
		`[{'@runner': [{state.o: {args: ['a$']}}]}]`: {"runner state.orch a": true, "runner state.orch b": false, "runner state.orch mods=b": false},
	} {
		for line, wanted := range verdicts {
			words := strings.Fields(line)
			err := policyOf(t, "{}").MayCall(Caller{Rules: value.Listed(load(rules))}, words[0], words[1], args.Parse(words[2:], nil))
			if (err == nil) != wanted {
				t.Errorf("%s under %s: %v", line, rules, err)
			}
		}
	}
}

func TestWhoseRulesApply(t *testing.T) {
	const section = `external_auth: {x: {^url: u, ana: [a], 'adm_*': [b], 'ops%': [c], '*': [d]}}`
	p, permissive := policyOf(t, section), policyOf(t, section+"\npermissive_acl: true")
	peers := policyOf(t, `{peer: {'web.*': [test.ping, '@wheel']}, peer_run: {web1: [manage.up]}, publisher_acl: {'dev\d': [a], 'de*': [b], dev: [c]}}`)
	for want, got := range map[string]Rules{
		"[a]": p.rulesOf("x", "ana", nil), "[b c]": p.rulesOf("x", "adm_1", []string{"ops"}), "[a d]": permissive.rulesOf("x", "ana", nil),
		"[d d d d]":   append(append(append(p.rulesOf("x", "*", nil), p.rulesOf("x", ".*", nil)...), p.rulesOf("x", "ops%", nil)...), p.rulesOf("x", "^url", nil)...),
		"[a b]":       peers.Publisher("dev1").Rules,
		"[test.ping]": peers.Peer("web2").Rules[:len(peers.Peer("web2").Rules)-1],
	} {
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	got := fmt.Sprint(policyOf(t, `{external_auth: {file: {^filename: '(', ana: ['*'], bo: ['.*']}}, peer: {'*': [{'G@a and': [x]}]}}`).Faults())
	if !strings.Contains(got, "external_auth: file: ana: '*' is no regular expression") || !strings.Contains(got, "peer: *:") || strings.Contains(got, "bo:") || strings.Contains(got, "filename") {
		t.Error(got)
	}
	if _, err := NewPolicy(load(`publisher_acl_blacklist: {module: [cmd.*]}`).(*value.Dict)); err == nil {
		t.Error("a misspelt blacklist was taken")
	}
}
