// Package roster finds the hosts that a target of salt-ssh means, and how to log in to each.
package roster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/ssh/config"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// The kinds of roster.
const (
	Flat      = "flat"
	Scan      = "scan"
	SSHConfig = "sshconfig"
)

// A Roster is those that the option roster names.
type Roster struct {
	Opts *value.Dict
	// Render turns the flat roster's file into data.
	Render func(ctx context.Context, source *diag.Source) (value.Value, error)
	Log    *slog.Logger
}

// File returns the flat roster's file.
func (r Roster) File() string {
	return config.ExpandHome(cmp.Or(r.Opts.Text("roster_file"), filepath.Join(r.Opts.Text("config_dir"), "roster")))
}

func (r Roster) kinds() []string { return target.IDs(cmp.Or(r.Opts.Text("roster"), Flat)) }

// Match returns the hosts that a target means. Only their entries need be sound.
func (r Roster) Match(ctx context.Context, expression value.Value, kind string) ([]Host, error) {
	entries, err := r.Entries(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := r.Select(ctx, entries, expression, kind)
	if err != nil || !slices.Contains(r.kinds(), Scan) {
		return listed, err
	}
	found, err := r.scan(ctx, expression)
	if err != nil {
		return nil, err
	}
	for _, h := range listed {
		found.Delete(h.ID)
	}
	scanned, err := r.Select(ctx, found, "*", "glob")
	return append(listed, scanned...), err
}

// Entries returns, by id, all that the rosters list. A scan lists nothing.
func (r Roster) Entries(ctx context.Context) (*value.Dict, error) {
	all := value.NewDict(0)
	for _, kind := range r.kinds() {
		var entries *value.Dict
		var err error
		switch kind {
		case Flat:
			entries, err = r.flat(ctx)
		case SSHConfig:
			entries, err = r.sshConfig()
		case Scan:
		default:
			err = diag.Errorf(diag.Config, r.Opts.Pos("roster"), "Brine has no roster '%s'", kind).
				WithHint("it has flat, scan and sshconfig; a flat roster may be a template that reads another source")
		}
		if err != nil {
			return nil, err
		}
		all.Update(entries)
	}
	return all, nil
}

// Select returns the hosts among entries that a target means.
func (r Roster) Select(ctx context.Context, entries *value.Dict, expression value.Value, kind string) (hosts []Host, err error) {
	if kind == "nodegroup" {
		group, known := r.Opts.Dict("ssh_list_nodegroups").Lookup(value.Str(expression))
		if !known {
			return nil, fmt.Errorf("ssh_list_nodegroups has no group '%s'", value.Str(expression))
		}
		expression, kind = group, "list"
	}
	matcher, err := target.Compile(cmp.Or(kind, "glob"), expression, target.Options{Delimiter: r.Opts.Text("delimiter")})
	if err != nil {
		return nil, err
	} else if matcher.ReadsPillar {
		return nil, errors.New("a roster cannot be searched by pillar")
	}
	for e := range entries.Entries() {
		fields, _ := e.Value.(*value.Dict)
		grains := cmp.Or(fields.Dict("grains"), r.Opts.Dict("roster_defaults").Dict("grains"))
		if matcher.Matches(target.Minion{ID: value.Str(e.Key), Grains: grains}) {
			host, err := r.hostOf(ctx, e)
			if err != nil {
				return nil, err
			}
			hosts = append(hosts, host)
		}
	}
	return hosts, nil
}

func (r Roster) flat(ctx context.Context) (*value.Dict, error) {
	data, err := os.ReadFile(r.File())
	if errors.Is(err, fs.ErrNotExist) && r.Opts.Text("roster_file") == "" { // a target may still be a host's name
		r.Log.Warn("There is no roster in " + r.File())
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the roster: %w", err)
	}
	source, err := diag.NewSource(r.File(), data)
	if err != nil {
		return nil, err
	}
	rendered, err := r.Render(ctx, source)
	entries, ok := rendered.(*value.Dict)
	if err == nil && !ok {
		err = diag.Errorf(diag.Config, source.Locate(1, 0), "a roster maps each id to a host's settings, and this is %s", value.TypeName(rendered))
	}
	return entries, err
}

// sshConfig leaves all but the user, the port and the first key to be read when the host is dialled.
func (r Roster) sshConfig() (*value.Dict, error) {
	var file config.File
	if err := file.Read(config.ExpandHome(r.Opts.Text("ssh_config_file"))); err != nil {
		return nil, fmt.Errorf("reading the roster: %w", err)
	}
	entries := value.NewDict(0)
	for _, name := range file.Hosts() {
		options, _ := file.For(name, nil)
		entry := value.DictOf("host", name)
		for setting, keyword := range map[string]string{"user": "user", "port": "port", "priv": "identityfile"} {
			if text := options.Get(keyword); text != "" {
				entry.Put(value.Entry{Key: setting, Value: text, Pos: options.Find(keyword).Pos})
			}
		}
		entries.Set(name, entry)
	}
	return entries, nil
}

// Unlisted returns the host for a target that is an address, which may begin with user@.
func (r Roster) Unlisted(ctx context.Context, address string) (Host, error) {
	entry := value.NewDict(0)
	if user, rest, found := strings.Cut(address, "@"); found {
		entry.Set("user", user)
		address = rest
	}
	entry.Set("host", address)
	return r.hostOf(ctx, value.Entry{Key: address, Value: entry})
}
