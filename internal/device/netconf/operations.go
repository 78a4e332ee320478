package netconf

import (
	"cmp"
	"context"
	"encoding/xml"
	"regexp"
	"strconv"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/diag"
)

// A Datastore is running, candidate, startup, or one of a vendor's.
type Datastore struct{ name string }

// Running is the configuration in force.
func Running() Datastore { return Datastore{"running"} }

// Candidate is the configuration that a commit puts in force.
func Candidate() Datastore { return Datastore{"candidate"} }

// DatastoreNamed checks a user's name for a datastore.
func DatastoreNamed(name string) (Datastore, error) {
	if !regexp.MustCompile(`^[A-Za-z][\w-]*$`).MatchString(name) {
		return Datastore{}, diag.Errorf(diag.Argument, diag.Pos{}, "'%s' is no datastore", name).WithHint("use running, candidate or startup")
	}
	return Datastore{name}, nil
}

func (d Datastore) as(role string) string { return element(role, "<"+d.name+"/>") }

// A Filter chooses part of the data. The zero Filter chooses all.
type Filter struct{ text string }

// NewFilter makes a filter of the kind subtree or xpath.
func NewFilter(kind, text string) (Filter, error) {
	if err := device.OneOf("the filter's type", kind, "subtree", "xpath"); err != nil || text == "" {
		return Filter{}, err
	}
	if kind == "xpath" {
		return Filter{`<filter type="xpath" select="` + escape(text) + `"/>`}, nil
	}
	subtree, err := ParseFragment("the filter", text)
	return Filter{subtree.within("filter", ` type="subtree"`)}, err
}

// A Query says what to read.
type Query struct {
	Filter Filter
	// WithDefaults is a mode of RFC 6243, or "".
	WithDefaults string
}

func (q Query) String() string {
	if q.WithDefaults == "" {
		return q.Filter.text
	}
	return q.Filter.text + `<with-defaults xmlns="urn:ietf:params:xml:ns:yang:ietf-netconf-with-defaults">` + escape(q.WithDefaults) + "</with-defaults>"
}

// An Edit is the arguments of edit-config.
type Edit struct {
	// Target is by default the candidate, if the device has one.
	Target                                    Datastore
	Config                                    Fragment
	DefaultOperation, TestOption, ErrorOption string
}

// A Commit is the arguments of commit.
type Commit struct {
	Confirmed bool
	// Timeout is in seconds, or 0 for the device's own.
	Timeout            int
	Persist, PersistID string
}

// call returns the reply indented, as all the operations do.
func (s *Session) call(ctx context.Context, name, arguments string) (string, error) {
	return s.RPC(ctx, Fragment{element(name, arguments), name})
}

// RPC sends any operation.
func (s *Session) RPC(ctx context.Context, operation Fragment) (string, error) {
	message, err := s.exchange(ctx, operation.root, operation.text)
	if err != nil {
		return "", err
	}
	var p printer
	err = p.print(message)
	return p.out.String(), err
}

// Get reads state and configuration.
func (s *Session) Get(ctx context.Context, q Query) (string, error) {
	return s.call(ctx, "get", q.String())
}

// GetConfig reads a datastore.
func (s *Session) GetConfig(ctx context.Context, source Datastore, q Query) (string, error) {
	return s.call(ctx, "get-config", source.as("source")+q.String())
}

// GetSchema reads a YANG module (RFC 6022).
func (s *Session) GetSchema(ctx context.Context, identifier, version, format string) (string, error) {
	arguments := leaf("identifier", identifier) + leaf("version", version) + leaf("format", format)
	return s.RPC(ctx, Fragment{`<get-schema xmlns="urn:ietf:params:xml:ns:yang:ietf-netconf-monitoring">` + arguments + "</get-schema>", "get-schema"})
}

// Lock keeps other sessions from changing a datastore.
func (s *Session) Lock(ctx context.Context, target Datastore) (string, error) {
	return s.call(ctx, "lock", target.as("target"))
}

// Unlock undoes Lock.
func (s *Session) Unlock(ctx context.Context, target Datastore) (string, error) {
	return s.call(ctx, "unlock", target.as("target"))
}

// Validate has the device check a datastore.
func (s *Session) Validate(ctx context.Context, source Datastore) (string, error) {
	return s.call(ctx, "validate", source.as("source"))
}

// Discard makes the candidate the same as the running configuration.
func (s *Session) Discard(ctx context.Context) (string, error) {
	return s.call(ctx, "discard-changes", "")
}

// EditConfig changes a datastore, and says how.
func (s *Session) EditConfig(ctx context.Context, e Edit) (string, device.Effect, error) {
	target := s.target(e)
	return s.observed(ctx, target, "edit-config", target.as("target")+leaf("default-operation", e.DefaultOperation)+
		leaf("test-option", e.TestOption)+leaf("error-option", e.ErrorOption)+e.Config.within("config", ""))
}

// Commit puts the candidate in force, and says how the running configuration changed.
func (s *Session) Commit(ctx context.Context, c Commit) (string, device.Effect, error) {
	return s.observed(ctx, Running(), "commit", c.arguments())
}

// CopyConfig replaces one datastore with another, and says how it changed.
func (s *Session) CopyConfig(ctx context.Context, source, target Datastore) (string, device.Effect, error) {
	return s.observed(ctx, target, "copy-config", target.as("target")+source.as("source"))
}

func (c Commit) arguments() (text string) {
	if c.Confirmed {
		text = "<confirmed/>"
	}
	if c.Timeout > 0 {
		text += leaf("confirm-timeout", strconv.Itoa(c.Timeout))
	}
	return text + leaf("persist", c.Persist) + leaf("persist-id", c.PersistID)
}

func (s *Session) target(e Edit) Datastore {
	if s.can("candidate") {
		return cmp.Or(e.Target, Candidate())
	}
	return cmp.Or(e.Target, Running())
}

func (s *Session) observed(ctx context.Context, target Datastore, name, arguments string) (reply string, effect device.Effect, err error) {
	effect, err = device.Observe(func() (string, error) { return s.snapshot(ctx, target) }, func() (err error) {
		reply, err = s.call(ctx, name, arguments)
		return err
	})
	return reply, effect, err
}

// snapshot is a datastore without what differs from one reading to the next: the reply's own attributes, and Junos's time stamps.
func (s *Session) snapshot(ctx context.Context, source Datastore) (string, error) {
	message, err := s.exchange(ctx, "get-config", element("get-config", source.as("source")))
	if err != nil {
		return "", err
	}
	p := printer{omit: func(depth int, name xml.Name) bool { return depth == 0 || name.Space == "junos" }}
	err = p.print(message)
	return p.out.String(), err
}
