package advice

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/history"
	"github.com/brine-project/brine/internal/history/historytest"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

func result(id string, failed bool) history.Result {
	r := history.Result{State: history.State{SLS: "site", ID: id, Function: "cmd.run"}, Outcome: history.Changed}
	if failed {
		r.Outcome = history.Failed
	}
	return r
}

func report(t testing.TB, h *historytest.History) *Report {
	r, err := Read(t.Context(), h, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestTimeIsSummedOverRealRuns(t *testing.T) {
	h, quick, slow := historytest.New(t), result("quick", false), result("slow", false)
	quick.Milliseconds, slow.Milliseconds = 500, 1500
	h.Add(map[string]*value.Dict{"a": historytest.Highstate(quick, slow), "b": historytest.Highstate(quick, slow)})
	quick.Outcome, quick.Milliseconds = history.Pending, 9000
	h.Add(map[string]*value.Dict{"a": historytest.Highstate(quick)})
	if got := report(t, h).Slow; len(got) != 2 || got[0] != (Slow{slow.State, 2, 3, 0.75}) {
		t.Errorf("got %#v", got)
	}
}

// Each run is F for a failure or P for a pass, and a space is a new commit.
func TestWhatCountsAsFlaky(t *testing.T) {
	for runs, want := range map[string]bool{"FPFPF": true, "PFFPPFPF": true, "FFFFF": false, "PFFFP": false, "FPFFFP": false, "F P F P F": false, "FP FP FP": false} {
		states := tallies{}
		for commit, letters := range strings.Fields(runs) {
			for _, letter := range letters {
				states.add(history.Run{Minion: "a", Commit: fmt.Sprint(commit), Results: []history.Result{result("x", letter == 'F')}})
			}
		}
		if got := len(states.flaky()) > 0; got != want {
			t.Errorf("%s: flaky is %v", runs, got)
		}
	}
}

func TestCommandsThatAStateWouldDoBetter(t *testing.T) {
	for command, want := range map[string]string{
		"apt-get update && DEBIAN_FRONTEND=noninteractive apt-get -y install nginx": "pkg.installed",
		"sudo /usr/bin/systemctl restart nginx":                                     "service.running",
		"mkdir -p /srv/app; ln -sfn /srv/app /app":                                  "file.directory file.symlink",
		"sed -i 's/a;rm b/c/' /etc/x":                                               "file.replace",
		`echo "a; b" >> /etc/x`:                                                     "file.append",
		"curl -sLo /tmp/x http://localhost/x":                                       "file.managed",
		"rm -f /etc/nologin":                                                        "file.absent",
		"rm /tmp/*.log":                                                             "",
		"curl -f http://localhost/health":                                           "",
		"systemctl daemon-reload":                                                   "",
		"crontab -l":                                                                "",
		"echo 'now; mkdir x'":                                                       "",
		"./configure --with mkdir x":                                                "",
	} {
		got := ""
		for _, c := range (tallies{{}: {command: command}}).commands() {
			got = strings.Join(c.Instead, " ")
		}
		if got != want {
			t.Errorf("%s: %q", command, got)
		}
	}
}

func TestTheGrainThatTellsFailingMinionsFromPassingOnes(t *testing.T) {
	h, loads := historytest.New(t), map[string]*value.Dict{}
	for i := range 40 {
		id, system, roles := fmt.Sprint("m", i), "Debian", value.NewList("base")
		if i < 10 {
			system = "Rocky"
		}
		if i%4 == 0 {
			roles.Append("db")
		}
		grains := value.DictOf("id", id, "os", system, "osfinger", system+"-9", "kernel", "Linux", "site", value.DictOf("roles", roles, "rack", i%3))
		if err := h.SetMinionData(t.Context(), id, store.MinionData{Grains: grains}); err != nil {
			t.Fatal(err)
		}
		loads[id] = historytest.Highstate(result("by os", i < 9), result("by role", i%4 == 0), result("by luck", i == 13 || i == 32), result("everywhere", true), result("once", i == 0))
	}
	loads["without grains"] = historytest.Highstate(result("by os", true))
	h.Add(loads)
	var got []string
	for _, s := range report(t, h).Splits {
		if s.Chance > 0.05 {
			got = append(got, s.ID)
		} else {
			got = append(got, fmt.Sprintf("%s %s %v %d/%d %d/%d", s.ID, s.Grain, s.Alike, s.FailingWith, s.Failing, s.PassingWith, s.Passing))
		}
	}
	if want := "by os os:Rocky [osfinger:Rocky-9] 9/9 1/31, by role site:roles:db [] 10/10 0/30, by luck"; strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
}

// With four cups of each kind there are 70 draws: 1, 16, 36, 16 and 1 with none to all of them right.
func TestFishersTeaTasting(t *testing.T) {
	for right, want := range []float64{2, 34, 70, 34, 2} {
		if got := (Split{Failing: 4, Passing: 4, FailingWith: right, PassingWith: 4 - right}).fisher(); math.Abs(got-want/70) > 1e-9 {
			t.Errorf("with %d right, p is %v", right, got)
		}
	}
}
