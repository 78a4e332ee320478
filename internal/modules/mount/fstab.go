package mount

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
)

// Entry is a file system, as fstab(5) describes it. Its texts are not escaped.
type Entry struct {
	Device, Point, Type string
	Options             []string
	Dump, Pass          string
}

// Options splits texts at their commas.
func Options(texts []string) []string {
	return strings.FieldsFunc(strings.Join(texts, ","), func(r rune) bool { return r == ',' })
}

func escape(field string) string {
	return strings.NewReplacer(`\ `, `\040`, " ", `\040`, "\t", `\011`, "\n", `\012`).Replace(field)
}

func unescape(field string) string {
	if !strings.Contains(field, `\`) {
		return field
	}
	return strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace(field)
}

func parseEntry(line string) (Entry, bool) {
	f := strings.Fields(line)
	if len(f) < 4 || f[0][0] == '#' {
		return Entry{}, false
	}
	f = append(f, "0", "0")
	return Entry{unescape(f[0]), unescape(f[1]), f[2], Options([]string{unescape(f[3])}), f[4], f[5]}, true
}

func (e Entry) String() string {
	options := cmp.Or(strings.Join(e.Options, ","), "defaults")
	return fmt.Sprintf("%s\t\t%s\t%s\t%s\t%s %s", escape(e.Device), escape(e.Point), escape(e.Type), escape(options), e.Dump, e.Pass)
}

// fields gives each field in the form in which it is compared, by the name that match_on has for it.
func (e Entry) fields() map[string]string {
	return map[string]string{
		"device": e.Device, "name": path.Clean(e.Point), "fstype": e.Type, "dump": e.Dump, "pass_num": e.Pass,
		"opts": strings.Join(slices.Sorted(slices.Values(e.Options)), ","),
	}
}

func (e Entry) agrees(other Entry, names ...string) bool {
	mine, theirs := e.fields(), other.fields()
	return !slices.ContainsFunc(names, func(name string) bool { return mine[name] != theirs[name] })
}

// identity names the fields by which an entry is found again.
func (e Entry) identity(matchOn []string) ([]string, error) {
	if len(matchOn) == 0 || matchOn[0] == "auto" {
		switch e.Type { // one such device may be mounted in many places
		case "none", "tmpfs", "sysfs", "proc", "fusectl", "debugfs", "securityfs", "devtmpfs", "cgroup", "nfs", "nfs4", "glusterfs", "btrfs":
			return []string{"name"}, nil
		}
		return []string{"device"}, nil
	}
	for _, name := range matchOn {
		if _, ok := e.fields()[name]; !ok {
			return nil, fmt.Errorf("match_on takes device, name, fstype, opts, dump and pass_num, not '%s'", name)
		}
	}
	return matchOn, nil
}

// Fstab is a table of file systems.
type Fstab struct{ *machine.File }

// Fstab reads the table at path.
func (m Mounts) Fstab(path string) (Fstab, error) {
	file, err := m.Host.Read(path)
	return Fstab{file}, err
}

// Entries returns the table's entries in order.
func (t Fstab) Entries() (entries []Entry) {
	for _, line := range t.Lines {
		if e, ok := parseEntry(line); ok {
			entries = append(entries, e)
		}
	}
	return entries
}

// Set adds an entry, or unless keep is set rewrites those that match it. It returns "new", "change" or "present".
func (t Fstab) Set(given Entry, matchOn []string, keep bool) (outcome string, _ error) {
	want, ok := parseEntry(given.String()) // as the next run will read it
	if !ok || len(strings.Fields(given.String())) != 6 {
		return "", fmt.Errorf("%q is not a line for %s: it needs a device, a mount point and a type", given.String(), t.Path)
	}
	identity, err := want.identity(matchOn)
	if err != nil {
		return "", err
	}
	for i, line := range t.Lines {
		switch have, ok := parseEntry(line); {
		case !ok || !have.agrees(want, identity...):
		case keep || have.agrees(want, "device", "name", "fstype", "opts", "dump", "pass_num"):
			outcome = cmp.Or(outcome, "present")
		default:
			t.Lines[i], outcome = want.String(), "change"
		}
	}
	if outcome == "" {
		t.Lines, outcome = append(t.Lines, want.String()), "new"
	}
	return outcome, nil
}

// Remove takes out the entries for a mount point: those of one device, unless that is "".
func (t Fstab) Remove(point, device string) {
	t.Lines = slices.DeleteFunc(t.Lines, func(line string) bool {
		have, ok := parseEntry(line)
		return ok && have.agrees(Entry{Point: point}, "name") && (device == "" || have.Device == device)
	})
}
