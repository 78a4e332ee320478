// Package agenda holds the named things that a minion does unasked: its schedule,
// and its beacons. Each comes from the configuration, where jobs can change it, or
// from pillar. The daemon keeps a Book of each kind, and jobs reach that as a Remote.
package agenda

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// A Section is one kind of entry. Its text is the option's name, and pillar's key.
type Section string

// The sections.
const (
	Schedule Section = "schedule"
	Beacons  Section = "beacons"
)

func (s Section) tag() string { return "brine/agenda/" + string(s) }

// File returns where a section is saved, under Salt's name for it.
func (s Section) File(opts *value.Dict) string {
	name := "beacons.conf"
	if s == Schedule {
		name = "_schedule.conf"
	}
	return filepath.Join(opts.Text("config_dir"), filepath.Dir(cmp.Or(opts.Text("default_include"), "minion.d/*")), name)
}

// YAML returns entries as they are saved and shown.
func (s Section) YAML(entries *value.Dict) (string, error) {
	return yaml.Dump(value.DictOf(string(s), entries.Clone()), yaml.Style{Flow: yaml.FlowNever})
}

func (s Section) save(opts, entries *value.Dict) error {
	text, err := s.YAML(entries)
	if err != nil {
		return err
	}
	path := s.File(opts)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return draft.Replace(path, func(file *os.File) error {
		_, err := file.WriteString(text)
		return errors.Join(err, file.Sync())
	})
}

// Entries is a section at one moment. Its dicts are never changed.
type Entries struct {
	Own, Pillar *value.Dict
	// Status is what the daemon knows of each entry's runs.
	Status *value.Dict
}

// All returns both kinds together. The configuration wins.
func (e Entries) All() *value.Dict {
	all := e.Pillar.Clone()
	all.Update(e.Own)
	return all
}

// A Change is what a job asks of a section.
type Change struct {
	Set  *value.Dict // by name; None removes an entry
	Save bool        // the section is written to its file afterwards
	Run  string      // names an entry to run now
}

func (c Change) applyTo(own *value.Dict) *value.Dict {
	own = own.Clone()
	for name, entry := range c.Set.All() {
		if entry == nil {
			own.Delete(name)
		} else {
			own.Set(name, entry)
		}
	}
	return own
}
