package salt

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/client"
)

func TestTheBoardFitsTheScreenAndLeavesNoTrace(t *testing.T) {
	var screen strings.Builder
	b := newBoard(&screen)
	b.plan([]string{"a", "b", "c", "d", "e", "f"})
	b.start(client.Job{Minions: []string{"a", "b", "c", "d"}})
	b.end(client.Return{Minion: "a", Outcome: client.Returned})
	b.end(client.Return{Minion: "e", Outcome: client.NotConnected, Retcode: 1})
	b.advance(client.Progress{Minion: "b", State: "evil\x1b[2J\n" + strings.Repeat("x", 99), Number: 2, Total: 7})
	b.draw(41, 5)
	rows := strings.Split(screen.String(), "\n")
	if len(rows) != 5 || !strings.Contains(rows[0], "1 done, 3 running, 1 silent, 1 waiting") ||
		rows[1] != "  b  2/7  evil [2J "+strings.Repeat("x", 21) || rows[2] != "  c" || rows[3] != "  and 1 more" {
		t.Errorf("got %q", rows)
	}
	screen.Reset()
	b.aside(func() { screen.WriteString("result") })
	if want := "\r" + strings.Repeat("\x1b[A", 4) + "\x1b[Jresult"; screen.String() != want {
		t.Errorf("got %q", screen.String())
	}
}
