package ip

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
)

const (
	interfacesFile   = "/etc/network/interfaces"
	interfacesFolder = "/etc/network/interfaces.d"
)

func startsStanza(word string) bool {
	return slices.Contains([]string{"iface", "auto", "mapping", "rename", "source", "source-directory", "no-auto-down", "no-scripts"}, word) || strings.HasPrefix(word, "allow-")
}

// takeOut removes what a file says of an interface. It returns that as Salt would write it, and where it began, or -1.
func takeOut(file *machine.File, name string) (said []string, at int) {
	var kept, stanzas []string
	at, inside := -1, false
	for _, line := range file.Lines {
		words := append(strings.Fields(line), "")
		if startsStanza(words[0]) {
			inside = words[0] == "iface" && words[1] == name
		}
		listed := (words[0] == "auto" || words[0] == "allow-hotplug") && slices.Contains(words[1:], name)
		if at < 0 && (inside || listed) {
			at = len(kept)
		}
		switch {
		case listed:
			said = append(said, words[0]+" "+name)
			if others := slices.DeleteFunc(words, func(word string) bool { return word == name || word == "" }); len(others) > 1 {
				kept = append(kept, strings.Join(others, " "))
			}
		case !inside || words[0] == "" || words[0][0] == '#':
			kept = append(kept, line)
		case words[0] == "iface":
			stanzas = append(stanzas, strings.Join(words[:len(words)-1], " "))
		default:
			stanzas = append(stanzas, "    "+strings.TrimSpace(line))
		}
	}
	file.Lines = kept
	slices.SortFunc(said, func(a, b string) int { return strings.Compare(b, a) }) // auto comes first
	return append(said, stanzas...), at
}

// interfaceFiles returns the main file, those in its folder, and own if that is another.
func (h Host) interfaceFiles(own string) (all []*machine.File, _ error) {
	paths := []string{h.View.Path(interfacesFile)}
	folder, err := h.View.FS.Stat(h.View.Path(interfacesFolder))
	var entries []files.Info
	if err == nil && folder.Kind == files.Dir {
		entries, err = h.View.FS.List(folder)
	}
	for _, entry := range entries {
		if entry.Kind != files.Dir {
			paths = append(paths, entry.Path)
		}
	}
	for _, path := range append(paths, cmp.Or(own, paths[0])) {
		file, readErr := h.View.Read(path)
		if err = cmp.Or(err, readErr); !slices.ContainsFunc(all, func(f *machine.File) bool { return f.Path == file.Path }) {
			all = append(all, file)
		}
	}
	return all, err
}

// placeStanzas puts an interface's lines in the file called own, or else where the old ones were, or else in the main file.
// With no lines, it only reads.
func (h Host) placeStanzas(name, own string, lines []string) (r Revision, _ error) {
	if own != "" && !filepath.IsAbs(own) {
		own = h.View.Path(interfacesFolder + "/" + own)
	}
	all, err := h.interfaceFiles(own)
	wanted, statErr := h.View.FS.Stat(cmp.Or(own, "/"))
	if err = cmp.Or(err, statErr); err != nil {
		return r, err
	}
	home, place := all[0], -1
	for _, file := range all {
		said, at := takeOut(file, name)
		r.Old = append(r.Old, said...)
		if own == "" && at >= 0 && place < 0 || file.Path == wanted.Path {
			home, place = file, at
		}
	}
	if r.New = lines; slices.Equal(r.Old, r.New) && place >= 0 {
		return r, nil
	}
	if place < 0 {
		place = len(home.Lines)
	}
	home.Lines = slices.Insert(home.Lines, place, lines...)
	for _, file := range all {
		r.Effects = append(r.Effects, file.Save()...)
	}
	return r, nil
}

func (h Host) debianInterface(ctx context.Context, i Interface, s *settings) (Revision, error) {
	if i.Type == "source" {
		return h.debianSource(s)
	}
	if !slices.Contains([]string{"eth", "bond", "bridge", "slave", "vlan"}, i.Type) {
		s.fail("on Debian the type is eth, bond, bridge, slave, vlan or source, not '%s'", i.Type)
	}
	r, err := h.placeStanzas(i.Name, s.text("filename"), debianLines(i, s, h.ubuntu()))
	if err = cmp.Or(s.err, err); err != nil || len(r.Effects) == 0 {
		return r, err
	}
	return r, h.needs(ctx, &r, map[string]string{"vlan": "vlan", "bridge": "bridge-utils", "bond": "ifenslave"}[i.Type])
}

func (h Host) debianSource(s *settings) (Revision, error) {
	line := "source " + s.require("source", "the type source")
	file, err := h.View.Read(h.View.Path(interfacesFile))
	if err != nil || slices.Contains(file.Lines, line) {
		return Revision{Old: []string{line}, New: []string{line}}, err
	}
	file.Lines = append(file.Lines, line)
	return Revision{New: []string{line}, Effects: file.Save()}, nil
}

func bondFile(name string) string { return "/etc/modprobe.d/" + name + ".conf" }

// Bond revises the options with which Debian loads the bonding driver.
func (h Host) Bond(i Interface) (Revision, error) {
	if !h.debian() || i.Type != "bond" {
		return Revision{}, nil
	}
	s := newSettings(i.Settings)
	options := strings.Join(s.debianBond(h.ubuntu()).each("%s=%s "), "")
	r, err := h.replace(bondFile(i.Name), 0o644, []string{"alias " + i.Name + " bonding", "options " + i.Name + " " + options})
	if len(r.Effects) > 0 && !h.View.Has("/sys/module/bonding") {
		r.Effects = append(r.Effects, machine.Run(proc.Tool("modprobe", "bonding")))
	}
	return r, cmp.Or(s.err, err)
}
