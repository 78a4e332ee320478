// Package returners writes returns, events and jobs to other systems, in the shapes that Salt's returners do.
// It has those that need only the standard library. The databases are in a subpackage, which the minion does not link.
package returners

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// A Driver is one of the built-in returners.
type Driver struct {
	// Section is what the names of its options begin with.
	Section string
	Kinds   []Kind
	// Database says that a master writes to it for its minions.
	Database bool
	// Open is nil in a program that does not link the driver.
	Open Opener
}

// An Opener connects to a destination. The job lasts as long as the Sink.
type Opener func(ctx context.Context, job *fn.Job, options *value.Dict) (Sink, error)

// A Catalog has drivers by name.
type Catalog map[string]Driver

// Standard returns every built-in returner, the databases without a way to open them.
func Standard() Catalog {
	all := []Kind{Return, Event, Job}
	return Catalog{
		"rawfile_json":  {Section: "rawfile_json", Kinds: []Kind{Return, Event}, Open: openFile},
		"syslog":        {Section: "syslog", Kinds: []Kind{Return}, Open: syslogAt("/dev/log", "/var/run/syslog", "/var/run/log")},
		"smtp":          {Section: "smtp", Kinds: []Kind{Return, Event}, Open: openMail},
		"slack_webhook": {Section: "slack_webhook", Kinds: []Kind{Return, Event}, Open: openSlack},
		"elasticsearch": {Section: "elasticsearch", Kinds: all, Open: openElasticsearch},
		"postgres":      {Section: "returner.postgres", Kinds: all, Database: true},
		"pgjsonb":       {Section: "returner.pgjsonb", Kinds: all, Database: true},
		"mysql":         {Section: "mysql", Kinds: all, Database: true},
		"redis":         {Section: "redis", Kinds: []Kind{Return, Job}, Database: true},
		"mongo":         {Section: "mongo", Kinds: all, Database: true},
	}
}

// Names splits a list of returners as --return takes it, and names each once.
func Names(list string) (names []string) {
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Check refuses a name that is neither the tree's own nor that of a driver which takes this kind of record.
func (c Catalog) Check(plugins fn.Plugins, name string, kind Kind) error {
	driver, known := c[name]
	switch {
	case plugins.Provides(pluginKind, name):
		return nil
	case !known:
		names := slices.Sorted(maps.Keys(c))
		return diag.Errorf(diag.Argument, diag.Pos{}, "there is no returner '%s'", name).
			WithHint("Brine has %s, and those that were synced from the tree's _returners", strings.Join(names, ", ")).Suggest(name, names)
	case !slices.Contains(driver.Kinds, kind):
		return diag.Errorf(diag.Config, diag.Pos{}, "the returner '%s' has no %s, here or in Salt", name, kind)
	}
	return nil
}

// Open connects to a destination. The tree's own returner takes the place of a built-in one of its name.
func (c Catalog) Open(ctx context.Context, job *fn.Job, to Destination) (Sink, error) {
	if job.Plugins.Provides(pluginKind, to.Name) {
		return openOwn(job, to.Name), nil
	}
	if err := c.Check(job.Plugins, to.Name, Return); err != nil {
		return Sink{}, err
	}
	driver := c[to.Name]
	options, err := to.options(ctx, job, driver.Section)
	if err != nil {
		return Sink{}, err
	}
	if driver.Open == nil {
		return openProgram(ctx, job, to.Name, options)
	}
	ctx, cancel := context.WithTimeout(ctx, openPatience)
	defer cancel()
	return driver.Open(ctx, job, options)
}

// A Sink is an open destination.
type Sink struct {
	// Write fails with a Refusal if no later try could succeed. With a Batch, it
	// writes all of the records or none, or else knows those that it has already.
	Write func(ctx context.Context, records []Record) error
	// Batch is the most records that Write takes. 0 means one.
	Batch int
	// Release, if set, ends the connection.
	Release func()
	// Own says that it is the tree's own, which has python_timeout for a limit, and is tried only once.
	Own bool
}

// Close ends the connection.
func (s Sink) Close() {
	if s.Release != nil {
		s.Release()
	}
}

// Deliver writes records in order, and tells settled of each: with nil, or with its Refusal.
// It stops at a failure that is the destination's, and not the record's.
func (s Sink) Deliver(ctx context.Context, records []Record, settled func(Record, error)) error {
	for batch := range slices.Chunk(records, cmp.Or(s.Batch, 1)) {
		err := s.write(ctx, batch)
		switch {
		case err != nil && !Refused(err):
			return err
		case err != nil && len(batch) > 1 && !s.Own: // one record must not take the others with it
			singly := s
			singly.Batch = 1
			if err := singly.Deliver(ctx, batch, settled); err != nil {
				return err
			}
		default:
			for _, record := range batch {
				settled(record, err)
			}
		}
	}
	return nil
}

func (s Sink) write(ctx context.Context, batch []Record) error {
	if s.Own {
		return s.Write(ctx, batch)
	}
	ctx, cancel := context.WithTimeout(ctx, writePatience)
	defer cancel()
	return s.Write(ctx, batch)
}

// A Refusal is a failure that lies with the record.
type Refusal struct{ Err error }

func (r Refusal) Error() string { return r.Err.Error() }
func (r Refusal) Unwrap() error { return r.Err }

// Refused reports whether err is a Refusal.
func Refused(err error) bool { return errors.As(err, new(Refusal)) }
