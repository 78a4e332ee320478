// Package saltnames knows the names of Salt 3006's functions, to tell one that Brine lacks from a slip.
package saltnames

import (
	_ "embed"
	"iter"
	"slices"
	"strings"
)

// Each line is a module's name and then its functions'.
var (
	//go:embed functions.txt
	functions string
	//go:embed states.txt
	states string
	//go:embed runners.txt
	runners string
	//go:embed wheel.txt
	wheel string
)

// List is Salt's functions of one kind.
type List struct{ lines, folder string }

// Functions returns the execution functions.
func Functions() List { return List{functions, "_modules"} }

// States returns the state functions.
func States() List { return List{states, "_states"} }

// Master returns the functions in a master's folder: "runners" or "wheel".
func Master(folder string) List {
	return List{map[string]string{"runners": runners, "wheel": wheel}[folder], "_" + folder}
}

// Modules yields each module with its functions.
func (l List) Modules() iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		for line := range strings.Lines(l.lines) {
			if words := strings.Fields(line); !yield(words[0], words[1:]) {
				return
			}
		}
	}
}

// Hint says what to do about a missing function if Salt has it, and is "" otherwise.
func (l List) Hint(name string) string {
	wanted, function, _ := strings.Cut(name, ".")
	for module, all := range l.Modules() {
		if module == wanted && slices.Contains(all, function) {
			return "Salt has this function, and Brine lacks it. To supply it, define " + function + "() in " +
				l.folder + "/" + module + ".py in the state tree, and run saltutil.sync_all"
		}
	}
	return ""
}
