package salt

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/brine-project/brine/client"
)

const (
	redrawEvery = 250 * time.Millisecond
	quietFor    = time.Second // a job that ends sooner shows no board
	mostRows    = 10
)

// A board shows how far a run has come, below what has been printed. It is safe for concurrent use.
type board struct {
	out   io.Writer
	began time.Time

	mu           sync.Mutex
	waiting      map[string]bool            // minions that have not been sent the job
	running      map[string]client.Progress // the zero value until a minion names a state
	done, silent int
	rows         int // on the screen
}

func newBoard(out io.Writer) *board {
	return &board{out: out, began: time.Now(), waiting: map[string]bool{}, running: map[string]client.Progress{}}
}

// screenOf returns the size of the terminal that w is, or zeros.
func screenOf(w io.Writer) (width, height int) {
	if file, ok := w.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		width, height, _ = term.GetSize(int(file.Fd()))
	}
	return width, height
}

// keepDrawn redraws the board until stop is called.
func (b *board) keepDrawn() (stop func()) {
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for wait := quietFor; ; wait = redrawEvery {
			select {
			case <-time.After(wait):
				b.draw(screenOf(b.out))
			case <-stopped:
				b.aside(func() {})
				return
			}
		}
	})
	return func() {
		close(stopped)
		drawing.Wait()
	}
}

// aside takes the board off the screen while show runs.
func (b *board) aside(show func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.rows > 0 {
		fmt.Fprint(b.out, b.eraser())
		b.rows = 0
	}
	show()
}

// eraser moves up over the board, and clears to the end of the screen.
func (b *board) eraser() string { return "\r" + strings.Repeat("\x1b[A", b.rows) + "\x1b[J" }

func (b *board) draw(width, height int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	const noWrap, wrap = "\x1b[?7l", "\x1b[?7h" // a wide letter must not add a row
	text, lines := b.eraser()+noWrap, b.lines(max(min(mostRows, height-3), 0))
	for _, line := range lines {
		text += fmt.Sprintf("%.*s\n", max(width-1, 1), strings.Map(printable, line))
	}
	b.rows = len(lines)
	fmt.Fprint(b.out, text+wrap)
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}

func (b *board) lines(most int) []string {
	heading := fmt.Sprintf("%d done, %d running, %d silent", b.done, len(b.running), b.silent)
	if len(b.waiting) > 0 {
		heading += fmt.Sprintf(", %d waiting", len(b.waiting))
	}
	lines := []string{fmt.Sprintf("%s (%s)", heading, time.Since(b.began).Truncate(time.Second))}
	ids := slices.Sorted(maps.Keys(b.running))
	for _, id := range ids[:min(most, len(ids))] {
		if p := b.running[id]; p.Total > 0 {
			id += fmt.Sprintf("  %d/%d  %s (%s)", p.Number, p.Total, p.State, p.Function)
		}
		lines = append(lines, "  "+id)
	}
	if len(ids) > most {
		lines = append(lines, fmt.Sprintf("  and %d more", len(ids)-most))
	}
	return lines
}

func (b *board) plan(minions []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range minions {
		if _, sent := b.running[id]; !sent {
			b.waiting[id] = true
		}
	}
}

func (b *board) start(job client.Job) {
	for _, id := range job.Minions {
		b.advance(client.Progress{Minion: id})
	}
}

func (b *board) advance(p client.Progress) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.waiting, p.Minion)
	b.running[p.Minion] = p
}

func (b *board) end(ret client.Return) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.waiting, ret.Minion)
	delete(b.running, ret.Minion)
	if ret.Outcome == client.Returned {
		b.done++
	} else if ret.Failed() {
		b.silent++
	}
}
