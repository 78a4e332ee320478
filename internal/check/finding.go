package check

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/builtin/saltnames"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/yaml"
)

// Kind is a kind of finding.
type Kind string

// The kinds. Their names are used in comments that silence a finding.
const (
	Syntax          Kind = "syntax"
	Undefined       Kind = "undefined"
	Render          Kind = "render"
	Structure       Kind = "structure"
	UnknownFunction Kind = "unknown-function"
	Argument        Kind = "argument"
	MissingSLS      Kind = "missing-sls"
	MissingSource   Kind = "missing-source"
	Requisite       Kind = "requisite"
	Cycle           Kind = "cycle"
	DuplicateID     Kind = "duplicate-id"
	Unguarded       Kind = "unguarded-command"
	Unsupported     Kind = "unsupported"
	Policy          Kind = "policy"
	Differs         Kind = "differs"
)

// Kinds describes each kind.
func Kinds() map[Kind]string {
	return map[Kind]string{
		Syntax:          "Jinja, YAML or JSON that cannot be read",
		Undefined:       "A variable, key or attribute that does not exist",
		Render:          "A template that fails in another way",
		Structure:       "Data that is not a valid state, top file or pillar",
		UnknownFunction: "A function that neither Brine, Salt nor the tree has",
		Argument:        "An argument that is misspelt, missing or of the wrong type",
		MissingSLS:      "An SLS file that is named and does not exist",
		MissingSource:   "A salt:// source or an imported template that does not exist",
		Requisite:       "A requisite or an extend that names no state",
		Cycle:           "States that wait for each other",
		DuplicateID:     "An ID or a key that is declared twice",
		Unguarded:       "A command that runs every time",
		Unsupported:     "Something that Salt has and Brine lacks",
		Policy:          "A state that the policy denies",
		Differs:         "A state that Salt compiles differently",
	}
}

// A Finding is one mistake.
type Finding struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column,omitempty"`
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	// Via holds the includes, imports and states that led there, as file:line, innermost first.
	Via []string `json:"via,omitempty"`
	// Systems names those that it was found for, unless that is all that were checked.
	Systems []string `json:"systems,omitempty"`
}

func compareFindings(a, b Finding) int {
	return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Message, b.Message))
}

// sorted returns findings by their places, without repeats. It reorders its argument.
func sorted(findings []Finding) []Finding {
	slices.SortStableFunc(findings, compareFindings)
	return slices.CompactFunc(findings, func(a, b Finding) bool { return compareFindings(a, b) == 0 })
}

// kindOf sorts an error of the renderer, the compiler or the binder.
func kindOf(err *diag.Error) Kind {
	if missing, ok := errors.AsType[render.NoFunctionError](err); ok {
		return lackingKind(saltnames.Functions(), missing.Name)
	}
	switch {
	case errors.Is(err, py.ErrUndefined):
		return Undefined
	case errors.Is(err, compile.ErrDuplicateID), errors.Is(err, yaml.ErrDuplicateKey):
		return DuplicateID
	case errors.Is(err, errors.ErrUnsupported):
		return Unsupported
	case errors.Is(err, fs.ErrNotExist) && err.Kind == diag.Compile:
		return MissingSLS
	case errors.Is(err, fs.ErrNotExist):
		return MissingSource
	}
	return cmp.Or(map[diag.Kind]Kind{diag.Syntax: Syntax, diag.Compile: Structure, diag.Argument: Argument}[err.Kind], Render)
}

// lackingKind tells a function or module of Salt's from a slip.
func lackingKind(salt saltnames.List, name string) Kind {
	wanted, function, _ := strings.Cut(name, ".")
	for module, all := range salt.Modules() {
		if module == wanted && (function == "" || slices.Contains(all, function)) {
			return Unsupported
		}
	}
	return UnknownFunction
}
