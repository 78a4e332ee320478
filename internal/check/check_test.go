package check_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/check"
	"github.com/brine-project/brine/internal/value"
)

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestFindsWhatIsMarkedAndNothingElse(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.txt")
	found := map[check.Kind]bool{check.Policy: true, check.Differs: true} // these have tests of their own
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			for _, f := range expect(t, sample(t, name), nil).Findings {
				found[f.Kind] = true
			}
		})
	}
	for kind := range check.Kinds() {
		if !found[kind] {
			t.Errorf("no sample has a fault of the kind %s", kind)
		}
	}
}

func TestKnowsTheModulesOfOtherSystems(t *testing.T) {
	expect(t, `
-- a.sls --
{% set flags = salt['sysrc.get']() %}
git: chocolatey.installed
sshd_enable:
  sysrc.managed:
    - value: "YES"
alice:
  user.present:
    - shell: /bin/sh
HKLM\Software:
  reg.present:
    - vnam: Level  <= argument
`, nil)
}

func TestSaysWhereItHadToStop(t *testing.T) {
	got := run(t, treeOf("-- a.sls --\n#!py\n-- b.sls --\n{{ salt['cmd.run']('states') }}\n"), nil).Skipped
	if len(got) != 2 || !strings.HasPrefix(got[0], "a.sls:1: it needs Python") || got[1] != "b.sls:1: what follows depends on the host" {
		t.Errorf("skipped %q", got)
	}
}

func TestSaysWhichRequisiteItCannotFollow(t *testing.T) {
	got := expect(t, `
-- a.sls --
{{ grains.id }}: pkg.installed
a:
  test.nop:
    - require:
      - pkg: any
      - file: any  <= requisite
`, nil).Skipped
	if len(got) != 1 || !strings.HasPrefix(got[0], "a.sls:5: no state is known to be pkg: any") {
		t.Errorf("skipped %q", got)
	}
}

func TestFilesSavedOnWindowsGiveTheSameFindings(t *testing.T) {
	for _, name := range []string{"testdata/faults.txt", "testdata/silence.txt", "testdata/formula.txt"} {
		tree := treeOf(sample(t, name))
		takeMarks(tree)
		want := fmt.Sprint(run(t, tree, nil).Findings)
		for _, file := range tree {
			file.Data = append([]byte("\ufeff"), bytes.ReplaceAll(file.Data, []byte("\n"), []byte("\r\n"))...)
		}
		if got := fmt.Sprint(run(t, tree, nil).Findings); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
		}
	}
}

func TestNamedFilesAreOneWholeRun(t *testing.T) {
	expect(t, `
-- a.sls --
a:
  test.nop:
    - require: [test: b]  <= requisite
-- b.sls --
b:
  test.nop: [nmae: x]
`, func(req *check.Request) { req.SLS = []string{"a"} })
}

func TestAnIDSelectsItsHighstate(t *testing.T) {
	expect(t, `
-- top.sls --
base:
  'web*': [web]
  'db*': [db]
-- web.sls --
{{ grains.id }}:
  cmd.run: []  <= unguarded-command
-- db.sls --
{% broken
`, func(req *check.Request) { req.ID = "web1" })
}

func TestAMinionsPillarHasWhatItsTargetsMayGive(t *testing.T) {
	const tree = `
-- pillar/top.sls --
base:
  'G@role:web': [role]
  'G@os_family:Windows': [windows]
  'db*': [db]
-- pillar/role.sls --
port: 80
-- pillar/windows.sls --
drive: C
-- pillar/db.sls --
dsn: x
-- salt/top.sls --
base: {'*': [a, b, c]}
-- salt/a.sls --
{% do pillar.port + 1 %}
-- salt/b.sls --
{% do pillar.drive.lower() %}  <= undefined
-- salt/c.sls --
{% do pillar.dsn.lower() %}  <= undefined
`
	expect(t, tree, func(req *check.Request) { req.ID = "web1" })
	expect(t, strings.TrimSuffix(tree, "  <= undefined\n"), nil)
	expect(t, strings.ReplaceAll(tree, "  <= undefined", ""), func(req *check.Request) { req.ID, req.PillarIsPartial = "web1", true })
}

func TestAFindingNamesItsSystemsUnlessAllHaveIt(t *testing.T) {
	report := expect(t, `
-- a.sls --
{{ {'Debian': 'apache2'}[grains.os_family] }}: pkg.installed  <= undefined
-- b.sls --
b: cmd.run  <= unguarded-command
`, func(req *check.Request) { req.Systems = []string{"debian-12", "rocky-9", "rhel-9"} })
	if got := fmt.Sprint(report.Findings[0].Systems, report.Findings[1].Systems); got != "[rocky-9 rhel-9] []" {
		t.Errorf("the systems are %s", got)
	}
}

func TestEachEnvironmentHasItsFolder(t *testing.T) {
	expect(t, `
-- salt/base/top.sls --
prod:
  '*': [app]
-- salt/base/only-in-base --
-- salt/prod/app.sls --
/a:
  file.managed: [source: salt://only-in-base]  <= missing-source
/b:
  file.managed: [source: 'salt://only-in-base?saltenv=base']
`, nil)
}

func TestAPolicyIsHeardOnlyOnWhatIsKnown(t *testing.T) {
	expect(t, `
-- a.sls --
/a:
  file.managed: [user: ann]  <= policy
/b:
  file.managed: [user: root]
/c:
  file.managed: [user: {{ salt['file.get_user']('/') }}]
`, func(req *check.Request) {
		req.Judge = func(_ context.Context, _ *value.Dict, states []*value.Dict) (reasons [][]string, _ error) {
			for _, state := range states {
				var against []string
				if args := state.Dict("args"); args.Text("user") != "root" {
					against = []string{"root must own it"}
				}
				reasons = append(reasons, against)
			}
			return reasons, nil
		}
	})
}

func TestAPeersFailureCountsOnlyWhenAllWasKnown(t *testing.T) {
	report := expect(t, `
-- known.sls --
a: test.nop  <= differs
-- unknown.sls --
b:
  test.nop: [name: {{ pillar.name }}]
`, func(req *check.Request) {
		req.Peer = func(context.Context, check.PeerRun) (value.Value, error) {
			return value.NewList("Rendering failed"), nil
		}
	})
	if got := fmt.Sprint(report.Skipped); got != "[unknown.sls:1: Salt could not compile it: Rendering failed]" {
		t.Errorf("skipped %s", got)
	}
}

func TestTheGraphHasEachRequisiteOnce(t *testing.T) {
	g := run(t, treeOf(`
-- a.sls --
conf:
  test.nop:
    - names: [x, y]
    - watch_in: [test: service]
service:
  test.nop:
    - require: [test: package]
package: test.nop
`), nil).Graph
	var got []string
	for _, e := range g.Edges {
		got = append(got, g.Nodes[e.From].ID+" "+e.Kind+" "+g.Nodes[e.To].ID)
	}
	if slices.Sort(got); len(g.Nodes) != 3 || strings.Join(got, ", ") != "conf watch service, package require service" {
		t.Errorf("%d nodes, and the edges %q", len(g.Nodes), got)
	}
}

func BenchmarkRun(b *testing.B) {
	for _, count := range []int{100, 1000} {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, "-- app%[1]d/init.sls --\n/etc/app%[1]d:\n  file.managed: [source: salt://app%[1]d/conf, template: jinja]\n", i)
			fmt.Fprintf(&text, "-- app%d/conf --\n{{ grains.os }}\n", i)
		}
		tree := treeOf(text.String())
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				run(b, tree, nil)
			}
		})
	}
}
