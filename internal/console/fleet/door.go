package fleet

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/console/work"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

const (
	maxPendingMasters = 1000
	maxKeySize        = 16 << 10
	longPoll          = 25 * time.Second
	// glance is how often a waiter looks without news.
	glance = 2 * time.Second
)

func fingerprintOf(master, publicKey string) (string, error) {
	if pki.CheckID(master) != nil || master == allMasters || len(publicKey) > maxKeySize {
		return "", errors.New("a master's id has 1 to 255 bytes, without a leading dot, slashes or control characters, and its key at most 16 KiB")
	}
	return pki.Fingerprint(publicKey, "sha256")
}

// Admit implements uplink.Door.
func (f *Fleet) Admit(ctx context.Context, master, publicKey string) (uplink.Console, error) {
	fingerprint, err := fingerprintOf(master, publicKey)
	if err != nil {
		return nil, err
	}
	l := &link{f, master, fingerprint}
	if err = l.check(ctx, f.DB.Handle); errors.Is(err, uplink.ErrNotAccepted) {
		if failure := l.file(ctx, publicKey); failure != nil {
			return nil, failure
		}
	}
	if err != nil {
		return nil, err
	}
	return l, nil
}

// Embed accepts a key at once, in place of any other for that id, and returns what Admit would.
func (f *Fleet) Embed(ctx context.Context, master, publicKey string) (uplink.Console, error) {
	fingerprint, err := fingerprintOf(master, publicKey)
	if err != nil {
		return nil, err
	}
	err = f.DB.Exec(ctx, `INSERT INTO console_masters (id, key_state, public_key, fingerprint, last_seen) VALUES (?, ?, ?, ?, ?) ON CONFLICT (id)
		DO UPDATE SET key_state = excluded.key_state, public_key = excluded.public_key, fingerprint = excluded.fingerprint`,
		master, accepted, publicKey, fingerprint, time.Now())
	return &link{f, master, fingerprint}, err
}

// A link is the console as one master sees it. Each call checks the key, which may have been rejected since.
type link struct {
	fleet               *Fleet
	master, fingerprint string
}

func (l *link) check(ctx context.Context, h db.Handle) error {
	_, err := db.One[int](ctx, h, "SELECT 1 FROM console_masters WHERE id = ? AND fingerprint = ? AND key_state = ?", l.master, l.fingerprint, accepted)
	if errors.Is(err, db.ErrNoRow) {
		return uplink.ErrNotAccepted
	}
	return err
}

// file keeps an unknown master's key as pending, and notes another key that claims a known one's id.
func (l *link) file(ctx context.Context, publicKey string) error {
	h := l.fleet.DB
	record := audit.Record{Kind: audit.Key, User: l.master, Via: "master key", Action: "pend", Target: l.master, Outcome: audit.Succeeded, Detail: l.fingerprint}
	changed, err := h.Change(ctx, `INSERT INTO console_masters (id, key_state, public_key, fingerprint, last_seen)
		SELECT CAST(? AS TEXT), 'pending', CAST(? AS TEXT), CAST(? AS TEXT), CAST(? AS BIGINT)
		WHERE (SELECT COUNT(*) FROM console_masters WHERE key_state = 'pending') < ? ON CONFLICT DO NOTHING`,
		l.master, publicKey, l.fingerprint, time.Now(), maxPendingMasters)
	if err == nil && changed == 0 {
		record.Action, record.Outcome = "deny", audit.Refused
		changed, err = h.Change(ctx, "UPDATE console_masters SET refused_fingerprint = ? WHERE id = ? AND ? NOT IN (fingerprint, refused_fingerprint)",
			l.fingerprint, l.master, l.fingerprint)
	}
	if changed > 0 {
		l.fleet.Trail.AddStranger(record)
	}
	return err
}

func (l *link) write(ctx context.Context, change func(db.Handle) error) error {
	defer l.fleet.Hub.Announce(FromMasters)
	return l.fleet.DB.Write(ctx, lock, func(tx db.Handle) error {
		if err := l.check(ctx, tx); err != nil {
			return err
		}
		return change(tx)
	})
}

func (l *link) cursor(ctx context.Context, tx db.Handle, journal string) (time.Time, error) {
	nanoseconds, err := db.One[int64](ctx, tx, "SELECT nanoseconds FROM console_cursors WHERE master = ? AND journal = ?", l.master, journal)
	if errors.Is(err, db.ErrNoRow) {
		return time.Time{}, nil
	}
	return time.Unix(0, nanoseconds).UTC(), err
}

// Greet implements uplink.Console.
func (l *link) Greet(ctx context.Context, hello uplink.Hello) (w uplink.Welcome, err error) {
	w.Minions = map[string]string{}
	err = l.write(ctx, func(tx db.Handle) error {
		err := tx.Exec(ctx, "UPDATE console_masters SET version = ?, brine = ?, nodegroups = ?, last_seen = ? WHERE id = ?",
			clip(hello.Version, 100), hello.Brine, hello.Nodegroups, time.Now(), l.master)
		if err != nil {
			return err
		}
		if err := rescope(ctx, tx, l.master, []target.Minion{{}}, nil); err != nil {
			return err
		}
		if w.Cursor, err = l.cursor(ctx, tx, hello.Journal); err != nil {
			return err
		}
		return db.Each(ctx, tx, func(m struct{ ID, Digest string }) { w.Minions[m.ID] = m.Digest },
			"SELECT minion, digest FROM console_minions WHERE master = ?", l.master)
	})
	return w, err
}

// Census implements uplink.Console.
func (l *link) Census(ctx context.Context, census uplink.Census) error {
	return l.write(ctx, func(tx db.Handle) error { return takeCensus(ctx, tx, l.master, census) })
}

// Report implements uplink.Console.
func (l *link) Report(ctx context.Context, journal string, pages []store.Page) error {
	return l.write(ctx, func(tx db.Handle) error {
		cursor, err := l.cursor(ctx, tx, journal)
		if err != nil {
			return err
		}
		b := &batch{master: l.master}
		for _, page := range pages {
			if page.At.After(cursor) {
				cursor = page.At
				for _, e := range page.Events {
					b.hear(e)
				}
			}
		}
		if err := b.write(ctx, tx); err != nil || cursor.IsZero() {
			return err
		}
		return tx.Exec(ctx, "INSERT INTO console_cursors VALUES (?, ?, ?) ON CONFLICT (master, journal) DO UPDATE SET nanoseconds = excluded.nanoseconds",
			l.master, journal, cursor.UnixNano())
	})
}

// Answer implements uplink.Console.
func (l *link) Answer(ctx context.Context, answer uplink.Answer) error {
	return l.write(ctx, func(tx db.Handle) error { return settle(ctx, tx, l.master, answer, answered) })
}

// Await implements uplink.Console.
func (l *link) Await(ctx context.Context, held []string, contentVersion string) (uplink.News, error) {
	now := time.Now()
	err := l.fleet.DB.Exec(ctx, "UPDATE console_masters SET last_seen = ? WHERE id = ? AND fingerprint = ? AND last_seen < ?",
		now, l.master, l.fingerprint, now.Add(-10*time.Second))
	if err != nil {
		return uplink.News{}, err
	}
	waiting, cancel := context.WithTimeout(ctx, longPoll)
	defer cancel()
	announced := l.fleet.Hub.Listen(waiting, ToMasters)
	for {
		news, err := l.news(ctx, held)
		if err != nil || len(news.Commands) > 0 || news.ContentVersion != contentVersion {
			return news, err
		}
		if !work.Pause(waiting, announced, glance) {
			return news, ctx.Err()
		}
	}
}

func (l *link) news(ctx context.Context, held []string) (news uplink.News, err error) {
	if err = l.check(ctx, l.fleet.DB.Handle); err == nil && l.fleet.Content != nil {
		news.ContentVersion, err = l.fleet.Content.Version(ctx, l.master)
	}
	if err != nil {
		return news, err
	}
	const open = " FROM console_commands c JOIN console_jobs j ON j.jid = c.jid WHERE master = ? AND stage IN ('waiting', 'taken') AND c.jid NOT IN LIST(?)"
	if due, err := db.One[int](ctx, l.fleet.DB.Handle, "SELECT COUNT(*)"+open, l.master, held); err != nil || due == 0 {
		return news, err
	}
	type row struct {
		JID, Kind, User, Target, TargetType, Function string
		Args                                          value.Value
		Kwargs                                        *value.Dict
		Expires                                       time.Time
	}
	err = l.fleet.DB.Write(ctx, lock, func(tx db.Handle) error { // so that a command is either stopped or taken
		var jids []string
		err := db.Each(ctx, tx, func(r row) {
			jids = append(jids, r.JID)
			news.Commands = append(news.Commands, uplink.Command{
				JID: r.JID, Kind: uplink.Kind(r.Kind), User: r.User, Target: r.Target, TargetType: r.TargetType,
				Function: r.Function, Args: value.Listed(r.Args), Kwargs: r.Kwargs, Expires: r.Expires,
			})
		}, "SELECT c.jid, kind, user_name, c.target, target_type, fun, args, kwargs, expires"+open+" ORDER BY c.jid LIMIT 100", l.master, held)
		if err != nil {
			return err
		}
		return tx.Exec(ctx, "UPDATE console_commands SET stage = 'taken' WHERE master = ? AND jid IN LIST(?)", l.master, jids)
	})
	return news, err
}

// Content implements uplink.Console.
func (l *link) Content(ctx context.Context) (uplink.Content, error) {
	if err := l.check(ctx, l.fleet.DB.Handle); err != nil || l.fleet.Content == nil {
		return uplink.Content{}, err
	}
	return l.fleet.Content.For(ctx, l.master)
}

// File implements uplink.Console.
func (l *link) File(ctx context.Context, digest string) ([]byte, error) {
	if err := l.check(ctx, l.fleet.DB.Handle); err != nil {
		return nil, err
	}
	if l.fleet.Content == nil {
		return nil, fs.ErrNotExist
	}
	return l.fleet.Content.File(ctx, l.master, digest)
}
