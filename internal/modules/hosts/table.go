package hosts

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/config"
)

// Table is the hosts file. An edit leaves the lines of other addresses as they are.
type Table struct{ *machine.File }

// Entry is an address with its names.
type Entry struct {
	IP      string
	Names   []string
	Comment string
}

// Read returns the job's hosts file.
func Read(ctx context.Context, job *fn.Job, host *machine.View) (Table, error) {
	path, err := config.Text(ctx, job, "hosts.file")
	if err != nil {
		return Table{}, err
	}
	file, err := host.Read(cmp.Or(path, host.Path(filepath.Join(files.Etc(), "hosts"))))
	return Table{file}, err
}

func parse(line string) Entry {
	text, comment, _ := strings.Cut(strings.TrimPrefix(line, "\uFEFF"), "#") // Notepad's byte order mark
	fields := strings.Fields(text)
	if len(fields) == 0 {
		return Entry{}
	}
	return Entry{fields[0], fields[1:], strings.TrimSpace(comment)}
}

// lines gives none for an entry without names.
func (e Entry) lines() []string {
	if len(e.Names) == 0 {
		return nil
	}
	line := e.IP + "\t\t" + strings.Join(e.Names, " ")
	if e.Comment != "" {
		line += "\t\t# " + e.Comment
	}
	return []string{line}
}

// Entries returns each address once, with the names from all its lines.
func (t Table) Entries() (entries []Entry) {
	seen := map[string]int{}
	for _, line := range t.Lines {
		e := parse(line)
		if at, ok := seen[e.IP]; ok {
			entries[at].Names, entries[at].Comment = append(entries[at].Names, e.Names...), cmp.Or(e.Comment, entries[at].Comment)
		} else if e.IP != "" {
			seen[e.IP], entries = len(entries), append(entries, e)
		}
	}
	return entries
}

// Entry returns an address's entry, which has no names if the file lacks it.
func (t Table) Entry(ip string) Entry {
	for _, e := range t.Entries() {
		if e.IP == ip {
			return e
		}
	}
	return Entry{IP: ip}
}

// Set makes e the only line for its address.
func (t Table) Set(e Entry) error {
	if _, err := netip.ParseAddr(e.IP); err != nil || machine.Word("an address", e.IP) != nil {
		return fmt.Errorf("'%s' is not an IP address", e.IP)
	}
	if names := strings.Join(e.Names, " "); strings.Contains(names, "#") {
		return fmt.Errorf("'%s' cannot be the names of a host, as '#' begins a comment", names)
	}
	if err := machine.OneLine(e.Comment); err != nil {
		return err
	}
	t.Put(func(line string) bool { return parse(line).IP == e.IP }, e.lines()...)
	return nil
}

// Add gives an address the names, separated by spaces, that it lacks, and reports whether there were any.
func (t Table) Add(ip, names string) (bool, error) {
	e := t.Entry(ip)
	count := len(e.Names)
	for name := range strings.FieldsSeq(names) {
		if !slices.Contains(e.Names, name) {
			e.Names = append(e.Names, name)
		}
	}
	if len(e.Names) == count {
		return false, nil
	}
	return true, t.Set(e)
}

// Remove takes a name from an address, and reports whether it had it.
func (t Table) Remove(ip, name string) (removed bool) {
	for i, line := range slices.Backward(t.Lines) {
		if e := parse(line); e.IP == ip && slices.Contains(e.Names, name) {
			e.Names = slices.DeleteFunc(e.Names, func(have string) bool { return have == name })
			t.Lines, removed = slices.Replace(t.Lines, i, i+1, e.lines()...), true
		}
	}
	return removed
}
