// Package complete is the command that the shells' completion scripts call.
//
// It is given the words of a command line, of which the last is being typed, and prints what that may be, one to a line.
// No line at all leaves the shell to offer files.
package complete

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pki"
)

// A Program is the commands that can be completed.
type Program struct {
	// Commands are the words that may follow the program's name.
	Commands []string
	// Help returns what a command prints for --help.
	Help func(ctx context.Context, command string) string
	// Runners is nil in a program without them.
	Runners func() []*fn.Declaration
}

// Main prints the candidates for the last word.
func (p Program) Main(ctx context.Context, argv []string, _ io.Reader, stdout, _ io.Writer) int {
	if len(argv) < 2 {
		fmt.Fprint(stdout, "Usage: brine complete COMMAND [WORD...] PREFIX\n\nPrint the ways in which a command line may go on. The shells' completion scripts call this.\n")
		return 0
	}
	typed := argv[len(argv)-1]
	for _, word := range p.candidates(ctx, argv[:len(argv)-1], typed) {
		if strings.HasPrefix(word, typed) && !strings.ContainsFunc(word, unicode.IsControl) {
			fmt.Fprintln(stdout, word)
		}
	}
	return 0
}

func (p Program) candidates(ctx context.Context, words []string, typed string) []string {
	command, words := filepath.Base(words[0]), words[1:]
	if strings.HasPrefix(command, "brine") {
		if len(words) == 0 {
			return p.Commands
		}
		command, words = words[0], words[1:]
	}
	if command = strings.TrimPrefix(command, "salt-"); !slices.Contains(p.Commands, command) {
		return nil
	}
	l := parse(words, flagsIn(p.Help(ctx, command)))
	switch {
	case strings.HasPrefix(typed, "-") && l.awaiting == "":
		return l.flagNames()
	case command == "key" && l.awaiting != "":
		return l.keysFor(l.awaiting)
	case l.awaiting != "":
		return nil
	case slices.Contains([]string{"salt", "cp", "plan"}, command) && l.positional == 0:
		return l.minions(pki.Accepted)
	case slices.Contains([]string{"salt", "ssh"}, command) && l.positional == 1, command == "call" && l.positional == 0:
		functions, _, _ := builtin.Declarations() // without them there is nothing to offer
		return names(functions)
	case command == "run" && l.positional == 0:
		return names(p.Runners())
	}
	return nil
}

func names(functions []*fn.Declaration) (all []string) {
	for _, f := range functions {
		all = append(all, f.Name)
	}
	return all
}

type flag struct {
	short, long   string
	takesArgument bool
}

func flagsIn(help string) (flags []flag) {
	for _, m := range regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S)?`).FindAllStringSubmatch(help, -1) {
		flags = append(flags, flag{m[1], m[2], m[3] != ""})
	}
	return flags
}

// A line is what the finished words say.
type line struct {
	flags      []flag
	positional int
	awaiting   string // the flag whose argument comes next
	configDir  string
}

func parse(words []string, flags []flag) line {
	l := line{flags: flags}
	for _, word := range words {
		i := slices.IndexFunc(flags, func(f flag) bool { return word == f.long || word == f.short && word != "" })
		switch dir, attached := strings.CutPrefix(word, "--config-dir="); {
		case l.awaiting == "--config-dir" || attached:
			l.configDir, l.awaiting = dir, ""
		case l.awaiting != "":
			l.awaiting = ""
		case i >= 0 && flags[i].takesArgument:
			l.awaiting = flags[i].long
		case !strings.HasPrefix(word, "-"):
			l.positional++
		}
	}
	return l
}

func (l line) flagNames() (all []string) {
	for _, f := range l.flags {
		all = append(all, f.long)
	}
	return all
}

func (l line) keysFor(flag string) []string {
	switch flag {
	case "--accept", "--reject":
		return l.minions(pki.Pending)
	case "--delete", "--print", "--finger":
		return l.minions(pki.States()...)
	}
	return nil
}

// minions returns the ids that the user may read.
func (l line) minions(states ...pki.State) (ids []string) {
	loaded, err := config.Load(config.Master, cmp.Or(l.configDir, config.DefaultDir()), nil)
	if err != nil {
		return nil
	}
	for _, state := range states {
		some, _ := pki.Registry{Dir: loaded.Opts.Text("pki_dir")}.List(state)
		ids = append(ids, some...)
	}
	return ids
}
