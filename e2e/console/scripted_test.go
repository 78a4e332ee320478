package console

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/remote"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/store"
)

// A scripted console stands behind the real transport. It says what a test wants, which the real one would not, and keeps all that it is told.
type scripted struct {
	// config is the line that has a master dial it.
	config string
	ids    jobs.IDs

	mu       sync.Mutex
	away     bool
	deaf     bool // to answers
	cursors  map[string]time.Time
	events   []store.Event
	digests  map[string]string
	censuses []uplink.Census
	commands []uplink.Command
	answers  map[string]uplink.Answer
	content  uplink.Content
	files    map[string][]byte
}

func newScripted(t *testing.T) *scripted {
	s := &scripted{cursors: map[string]time.Time{}, digests: map[string]string{}, answers: map[string]uplink.Answer{}, files: map[string][]byte{}}
	database := must(db.OpenSQLite(filepath.Join(t.TempDir(), "nonces.db")))
	server := httptest.NewTLSServer(must(remote.NewHandler(t.Context(), s, database, slog.New(slog.DiscardHandler))))
	t.Cleanup(func() {
		server.Close()
		database.Close()
	})
	s.config = fmt.Sprintf("console: {url: %q, fingerprint: '%x'}\n", server.URL, sha256.Sum256(server.Certificate().Raw))
	return s
}

func (s *scripted) do(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *scripted) await(f *fleettest.Fleet, what string, done func() bool) {
	f.Await(what, func() (ok bool) {
		s.do(func() { ok = done() })
		return ok
	})
}

func (s *scripted) send(command uplink.Command) (jid string) {
	command.JID, command.User = s.ids.Next(), "alice"
	s.do(func() { s.commands = append(s.commands, command) })
	return command.JID
}

func (s *scripted) answerTo(f *fleettest.Fleet, jid string) (a uplink.Answer) {
	s.await(f, "the answer to "+jid, func() bool { a = s.answers[jid]; return a.JID != "" })
	return a
}

// heard waits for an event, and returns all with its tag.
func (s *scripted) heard(f *fleettest.Fleet, tag string) (found []store.Event) {
	s.await(f, "the event "+tag, func() bool {
		found = slices.DeleteFunc(slices.Clone(s.events), func(e store.Event) bool { return e.Tag != tag })
		return len(found) > 0
	})
	return found
}

// serve replaces the content with files in the environment base, and pillars.
func (s *scripted) serve(version string, files map[string]string, pillars ...uplink.Pillar) {
	s.do(func() {
		s.content = uplink.Content{Version: version, Pillars: pillars}
		for path, text := range files {
			digest := fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
			s.content.Files, s.files[digest] = append(s.content.Files, uplink.File{Saltenv: "base", Path: path, Digest: digest}), []byte(text)
		}
	})
}

func (s *scripted) Admit(context.Context, string, string) (c uplink.Console, err error) {
	s.do(func() {
		if s.away {
			err = errors.New("away")
		}
	})
	return s, err
}

func (s *scripted) Greet(_ context.Context, hello uplink.Hello) (w uplink.Welcome, _ error) {
	s.do(func() { w = uplink.Welcome{Cursor: s.cursors[hello.Journal], Minions: maps.Clone(s.digests)} })
	return w, nil
}

func (s *scripted) Report(_ context.Context, journal string, pages []store.Page) error {
	s.do(func() {
		for _, page := range pages {
			if page.At.After(s.cursors[journal]) {
				s.cursors[journal], s.events = page.At, append(s.events, page.Events...)
			}
		}
	})
	return nil
}

func (s *scripted) Census(_ context.Context, census uplink.Census) error {
	s.do(func() {
		s.censuses = append(s.censuses, census)
		for _, m := range census.Changed {
			s.digests[m.ID] = m.Digest
		}
	})
	return nil
}

func (s *scripted) Await(_ context.Context, held []string, _ string) (news uplink.News, _ error) {
	time.Sleep(20 * time.Millisecond)
	s.do(func() {
		news.ContentVersion = s.content.Version
		news.Commands = slices.DeleteFunc(slices.Clone(s.commands), func(c uplink.Command) bool { return s.answers[c.JID].JID != "" || slices.Contains(held, c.JID) })
	})
	return news, nil
}

func (s *scripted) Answer(_ context.Context, answer uplink.Answer) (err error) {
	s.do(func() {
		if s.deaf {
			err = errors.New("deaf")
		} else {
			s.answers[answer.JID] = answer
		}
	})
	return err
}

func (s *scripted) Content(context.Context) (content uplink.Content, _ error) {
	s.do(func() { content = s.content })
	return content, nil
}

func (s *scripted) File(_ context.Context, digest string) (data []byte, _ error) {
	s.do(func() { data = s.files[digest] })
	return data, nil
}
