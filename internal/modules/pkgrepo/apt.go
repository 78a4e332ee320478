package pkgrepo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

const (
	aptMainList = "/etc/apt/sources.list"
	aptFolder   = "/etc/apt/sources.list.d"
)

// aptSources is the format of apt's .list files.
type aptSources struct{ Repos }

// aptEntry is a source and its place.
type aptEntry struct {
	aptLine
	file  *machine.File
	index int
}

func (a aptSources) entries() ([]aptEntry, error) {
	main, err := a.Host.Read(a.Host.Path(aptMainList))
	if err != nil {
		return nil, err
	}
	others, err := a.read(aptFolder, ".list")
	var entries []aptEntry
	for _, file := range append([]*machine.File{main}, others...) {
		for i, text := range file.Lines {
			if line, ok := parseAptLine(text); ok {
				entries = append(entries, aptEntry{line, file, i})
			}
		}
	}
	return entries, err
}

func (a aptSources) list() (*value.Dict, error) {
	entries, err := a.entries()
	byURI := value.NewDict(len(entries))
	for _, e := range entries {
		earlier, _ := value.Sequence(byURI.Get(e.uri))
		byURI.Set(e.uri, value.NewList(append(earlier, e.describe(e.file.Path))...))
	}
	return byURI, err
}

// wanted returns the line that a request describes, and the entries that name any part of it.
func (a aptSources) wanted(req Request) (aptLine, []aptEntry, error) {
	line, ok := parseAptLine(req.Name)
	if !ok {
		return line, nil, fmt.Errorf("'%s' is not a line for sources.list, such as 'deb https://deb.example.com/debian stable main'", req.Name)
	}
	line.disabled = line.disabled || !req.enabled()
	line.dist = cmp.Or(req.Dist, line.dist)
	line.comment = cmp.Or(strings.Join(req.Comments, " "), line.comment)
	line.setOption("arch", strings.Join(commaList(req.Architectures...), ","))
	line.setOption("signed-by", req.SignedBy)
	if comps := commaList(req.Comps...); len(comps) > 0 {
		line.comps = comps
	}
	entries, err := a.entries()
	if err == nil {
		err = machine.OneLine(line.String())
	}
	return line, slices.DeleteFunc(entries, func(e aptEntry) bool { return !e.overlaps(line) }), err
}

func (a aptSources) define(ctx context.Context, req Request) (Edit, error) {
	if ppa := ppaOf(req); ppa != "" {
		return a.editPPA(ppa, true)
	}
	line, entries, err := a.wanted(req)
	if err != nil {
		return Edit{}, err
	}
	edit := Edit{Name: req.Name}
	stillEnabled := line.disabled && slices.ContainsFunc(entries, func(e aptEntry) bool { return !e.disabled && sameSet(e.comps, line.comps) })
	if i := slices.IndexFunc(entries, func(e aptEntry) bool { return e.satisfies(line) }); i >= 0 && !stillEnabled {
		edit.Before = entries[i].describe(entries[i].file.Path)
		edit.After = edit.Before
	} else if err := a.write(&edit, req, line, entries); err != nil {
		return Edit{}, err
	}
	key, err := a.key(ctx, req, line, len(edit.Effects) > 0)
	edit.Effects = append(key, edit.Effects...) // first, so that a key that cannot be had leaves apt working
	return edit, err
}

// write puts line in place of the first of the entries, which is an enabled one if there is any.
func (a aptSources) write(edit *Edit, req Request, line aptLine, entries []aptEntry) error {
	if len(line.comps) == 0 && !strings.HasSuffix(line.dist, "/") {
		return fmt.Errorf("'%s' needs a component, such as main, or a suite that ends in '/'", line)
	}
	file, err := a.Host.Read(cmp.Or(req.File, a.Host.Path(aptMainList)))
	if err != nil {
		return err
	}
	index := len(file.Lines)
	if len(entries) > 0 {
		old := entries[max(0, slices.IndexFunc(entries, func(e aptEntry) bool { return !e.disabled }))]
		edit.Before, line.comment = old.describe(old.file.Path), cmp.Or(line.comment, old.comment)
		if old.file.Lines = slices.Delete(old.file.Lines, old.index, old.index+1); req.File == "" || old.file.Path == file.Path {
			file, index = old.file, old.index
		} else {
			edit.Effects = a.saveOrDelete(old.file)
		}
	}
	if req.CleanFile && req.File != "" {
		file.Lines, index = nil, 0
	}
	file.Lines = slices.Insert(file.Lines, index, line.String())
	edit.Effects, edit.After = append(file.Save(), edit.Effects...), line.describe(file.Path)
	return nil
}

// remove takes the request's components out of each line that has the same architectures.
func (a aptSources) remove(ctx context.Context, req Request) (Edit, error) {
	if ppa := ppaOf(req); ppa != "" {
		return a.editPPA(ppa, false)
	}
	if _, isLine := parseAptLine(req.Name); !isLine && !strings.HasPrefix(req.Name, "deb") {
		return Edit{Name: req.Name}, nil // it is another package manager's
	}
	line, entries, err := a.wanted(req)
	edit := Edit{Name: req.Name}
	var edited []*machine.File
	for _, e := range slices.Backward(entries) {
		if !sameSet(e.architectures(), line.architectures()) {
			continue
		}
		edit.Before, edited = e.describe(e.file.Path), append(edited, e.file)
		e.comps = slices.DeleteFunc(e.comps, func(c string) bool { return len(line.comps) == 0 || slices.Contains(line.comps, c) })
		if e.file.Lines[e.index] = e.String(); len(e.comps) == 0 {
			e.file.Lines = slices.Delete(e.file.Lines, e.index, e.index+1)
		}
	}
	for _, file := range slices.Compact(edited) {
		edit.Effects = append(edit.Effects, a.saveOrDelete(file)...)
	}
	if err != nil || len(edited) == 0 {
		return edit, err
	}
	keys, err := a.dropKeys(ctx, req.KeyID)
	edit.Effects = append(edit.Effects, keys...)
	return edit, err
}

// ppaOf returns the "owner/name" of a request's PPA, on a system that has such.
func ppaOf(req Request) string {
	if ppa, ok := strings.CutPrefix(req.Name, "ppa:"); ok && req.PPA == "" {
		req.PPA = ppa
	}
	if !slices.Contains([]string{"Ubuntu", "Mint", "neon"}, req.Job.Grains().Text("os")) {
		return ""
	}
	return strings.TrimPrefix(req.PPA, "ppa:")
}

// editPPA leaves the work to add-apt-repository, which knows Launchpad and writes either style of source.
func (a aptSources) editPPA(ppa string, present bool) (Edit, error) {
	edit, about := Edit{Name: "ppa:" + ppa}, value.DictOf("ppa", ppa)
	has, err := a.hasPPA(ppa)
	if has {
		edit.Before = about
	}
	command := proc.Tool("add-apt-repository", "--yes", "--remove", edit.Name)
	if present {
		edit.After, command = about, proc.Tool("add-apt-repository", "--yes", edit.Name)
	}
	if has != present {
		edit.Effects = machine.Effects{a.Host.Change("ppa "+ppa, present, func(ctx context.Context) error {
			defer a.Host.FS.Forget()
			return command.Do(ctx)
		})}
	}
	return edit, err
}

func (a aptSources) hasPPA(ppa string) (bool, error) {
	if has, ok := machine.Assumed[bool](a.Host, "ppa "+ppa); ok {
		return has, nil
	}
	if !strings.Contains(ppa, "/") {
		ppa += "/ppa"
	}
	mentions := func(text string) bool {
		return strings.Contains(text, "ppa.launchpad") && strings.Contains(text, ".net/"+ppa+"/")
	}
	entries, err := a.entries()
	if err != nil || slices.ContainsFunc(entries, func(e aptEntry) bool { return !e.disabled && mentions(e.uri) }) {
		return err == nil, err
	}
	stanzas, err := a.read(aptFolder, ".sources")
	return slices.ContainsFunc(stanzas, func(f *machine.File) bool { return slices.ContainsFunc(f.Lines, mentions) }), err
}
