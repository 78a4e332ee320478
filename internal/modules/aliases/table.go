package aliases

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/config"
)

// Table is the aliases file.
type Table struct{ file *machine.File }

// entry is an alias, which lies in Lines[from:to] with the indented lines that continue it.
type entry struct {
	name, target, comment string
	from, to              int
}

// Read returns the job's aliases file.
func Read(ctx context.Context, job *fn.Job, host *machine.View) (Table, error) {
	path, err := config.Text(ctx, job, "aliases.file")
	if err != nil {
		return Table{}, err
	}
	file, err := host.Read(cmp.Or(path, host.Path("/etc/aliases")))
	return Table{file}, err
}

// cutComment divides a line before the white space that leads to a '#' outside quotes.
func cutComment(line string) (text, comment string) {
	quoted := false
	for i, c := range line {
		if c == '"' {
			quoted = !quoted
		} else if text = strings.TrimRight(line[:i], " \t"); c == '#' && !quoted && len(text) < i {
			return text, line[len(text):]
		}
	}
	return line, ""
}

func (t Table) entries() (entries []entry) {
	for i, line := range t.file.Lines {
		text, comment := cutComment(line)
		name, target, found := strings.Cut(text, ":")
		switch last := len(entries) - 1; {
		case strings.TrimSpace(text) == "" || text[0] == '#':
		case (text[0] == ' ' || text[0] == '\t') && last >= 0:
			entries[last].target = strings.TrimSpace(entries[last].target + " " + strings.TrimSpace(text))
			entries[last].to = i + 1
		case found:
			entries = append(entries, entry{strings.TrimSpace(name), strings.TrimSpace(target), comment, i, i + 1})
		}
	}
	return entries
}

// Target returns where an alias leads, or "".
func (t Table) Target(alias string) (target string) {
	for _, e := range t.entries() {
		if e.name == alias {
			target = e.target
		}
	}
	return target
}

// Set returns what it takes to make an alias lead to targets.
func (t Table) Set(ctx context.Context, alias string, targets []string) (machine.Effects, error) {
	target := strings.TrimSpace(strings.Join(targets, ", "))
	if target == "" || strings.Contains(alias, ":") {
		return nil, errors.New("an alias needs a name without a colon, and a target on one line")
	}
	if _, comment := cutComment(" " + target); comment != "" {
		return nil, fmt.Errorf("the end of %q would be read as a comment; put that target in double quotes", target)
	}
	if err := cmp.Or(machine.Word("an alias", alias), machine.OneLine(target)); err != nil || t.Target(alias) == target {
		return nil, err
	}
	first := t.cut(alias)
	t.file.Lines = slices.Insert(t.file.Lines, first.from, alias+": "+target+first.comment)
	return t.save(ctx), nil
}

// Remove returns what it takes to be rid of an alias.
func (t Table) Remove(ctx context.Context, alias string) machine.Effects {
	t.cut(alias)
	return t.save(ctx)
}

// cut takes an alias's lines out, and returns its first entry, or an empty one at the end.
func (t Table) cut(alias string) entry {
	first := entry{from: len(t.file.Lines)}
	for _, e := range slices.Backward(t.entries()) {
		if e.name == alias {
			t.file.Lines, first = slices.Delete(t.file.Lines, e.from, e.to), e
		}
	}
	return first
}

// save also rebuilds the mail server's database, if there is a mail server.
func (t Table) save(ctx context.Context) machine.Effects {
	effects := t.file.Save()
	if effects != nil && proc.Which(ctx, "newaliases") != "" {
		effects = append(effects, machine.Run(proc.Tool("newaliases")))
	}
	return effects
}
