package drift

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/history"
	"github.com/brine-project/brine/internal/history/historytest"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

// read makes a report on one state of one minion. Each word is a run, on a commit of its own: a
// letter for how the state ended, and then :SLS if the run was not the highstate, or @ if it was scheduled.
func read(t *testing.T, runs string) *Report {
	h := historytest.New(t)
	for i, word := range strings.Fields(runs) {
		result := history.Result{
			State:   history.State{SLS: "web", ID: "motd", Function: "file.managed"},
			Outcome: map[byte]history.Outcome{'S': history.Settled, 'C': history.Changed, 'P': history.Pending, 'N': history.Pending, 'B': history.Blocked, 'F': history.Failed}[word[0]],
		}
		if word[0] == 'N' { // pending, with new text
			result.Changes = value.DictOf("diff", files.DiffText("old\n", fmt.Sprintln(i)))
		}
		load := historytest.Highstate(result)
		switch word[0] {
		case '-':
			load = historytest.Highstate()
		case 'E':
			load.Set("return", value.NewList("Rendering SLS 'base:web' failed"))
		case 'Q':
			load.Set("return", value.NewList(`The function "state.apply" is running as PID 7`))
		}
		if _, sls, named := strings.Cut(word, ":"); named {
			load.Set("fun_args", value.NewList(sls))
		}
		if strings.HasSuffix(word, "@") {
			load.Set("schedule", "audit")
		}
		load.Set("brine_commits", value.DictOf("base", value.DictOf("states", fmt.Sprint("c", i+1))))
		h.Add(map[string]*value.Dict{"web1": load})
	}
	report, err := Read(t.Context(), h, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestSinceWhenAMinionIsOutOfLine(t *testing.T) {
	for runs, want := range map[string]string{
		"S C":       "",
		"S P P":     "would change since 2 on c2, latest c3",
		"P C P":     "would change since 3 on c3, latest c3",
		"P F B":     "blocked since 1 on c1, latest c3",
		"P S:web":   "",
		"P -":       "",
		"P P:web -": "",
		"P -:db":    "would change since 1 on c1, latest c2",
		"S E E":     "failed since 2 on c2, latest c3",
		"P E":       "would change since 1 on c1, latest c2",
		"E S":       "",
		"S E:typo":  "",
		"S Q":       "",
	} {
		got := ""
		for _, m := range read(t, runs).OutOfLine {
			d := m.Deviations[0]
			got = fmt.Sprintf("%s since %s on %s, latest %s", d.Outcome, d.Since.JID, d.Since.Commit, m.Latest.Commit)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", runs, got, want)
		}
	}
}

func TestWhatCountsAsNeverSettling(t *testing.T) {
	for runs, want := range map[string]int{
		"C C": 0, "C C C": 3, "S C C C C": 4, "C C C S": 0, "C C F C": 0, "C C -:db C": 3, "C C C -": 0,
		"P C P C": 0, "P C P C P": 3, "P@ P@ P@ P@": 0, "N N N": 0, "N@ N@ N@": 3,
	} {
		got := 0
		for _, r := range read(t, runs).Restless {
			got = r.Runs
		}
		if got != want {
			t.Errorf("%s: a row of %d, not %d", runs, got, want)
		}
	}
}

func TestTheLinesThatKeepChanging(t *testing.T) {
	for name, c := range map[string]struct{ first, second, third, want string }{
		"a token beside an edit": {"a\nkey=x\n", "a\nkey=y\n", "b\nkey=z\n", "-key=y +key=z"},
		"a growing file":         {"a\n", "a\nat=9\n", "b\na\nat=9\nat=10\n", "+at=10"},
		"lines like a header":    {"--x\n", "++y\n", "--z\n", "-++y +--z"},
		"CRLF":                   {"t=1\r\n", "t=2\r\n", "t=3\r\n", "-t=2 +t=3"},
		"nothing in common":      {"a\n\nb\n", "c\n\nb\n", "c\n\nd\n", "-b +d"},
	} {
		edits := func(from, to string) []edit {
			return editsIn(value.DictOf("/etc/file", value.DictOf("diff", files.DiffText(from, to))))
		}
		if got := recurring(edits(c.first, c.second), edits(c.second, c.third)); !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%s: %q", name, got)
		}
	}
	long := editsOf(files.DiffText("", strings.Repeat(strings.Repeat("x", 1000)+"\n", 500)))
	if shown := recurring(long, long); len(long) != mostEdits || len(shown) != mostShown || len(shown[0]) > 400 {
		t.Errorf("of a long diff, %d edits are kept and %d lines shown", len(long), len(shown))
	}
}
