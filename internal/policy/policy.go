// Package policy asks the program brine-policy what Rego rules say of jobs and states.
// Whatever goes wrong is an error, which a caller must take for a no.
package policy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// The subjects of rules. Those for each are the set deny in the package brine.SUBJECT.
const (
	Jobs   = "job"
	States = "state"
)

// Option names the folder of the rules.
const Option = "policy_dir"

// Settings say where the rules are, and how they run.
type Settings struct {
	Dir     string        `arg:"policy_dir"`
	Timeout time.Duration `arg:"policy_timeout" default:"10"`
	// Offline keeps the rules from the network, the environment and files, and leaves out those for jobs.
	Offline bool
}

// SettingsOf reads the options. Without a policy, Dir is empty.
func SettingsOf(opts *value.Dict) (s Settings, err error) {
	if err = bind.Decode(opts, &s); err == nil && s.Timeout <= 0 {
		err = diag.Errorf(diag.Config, opts.Pos("policy_timeout"), "policy_timeout must be more than 0")
	}
	return s, err
}

// An Evaluator keeps one brine-policy running, and starts another when that has failed or the rules have changed.
// It is safe for concurrent use, and answers one question at a time.
type Evaluator struct {
	settings Settings

	mu      sync.Mutex
	running *process
	rules   map[string]string
	covered []string
}

// New makes an Evaluator, which starts nothing until it is asked. Close it.
func New(settings Settings) *Evaluator { return &Evaluator{settings: settings} }

// Open is New for the policy that the options name. Without one, it returns nil.
func Open(opts *value.Dict) (*Evaluator, error) {
	settings, err := SettingsOf(opts)
	if err != nil || settings.Dir == "" {
		return nil, err
	}
	return New(settings), nil
}

// Close ends the program. e may be nil.
func (e *Evaluator) Close() {
	if e == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stop()
}

func (e *Evaluator) stop() {
	if e.running != nil {
		e.running.stop()
		e.running = nil
	}
}

// Covers reports whether there are rules for a subject.
func (e *Evaluator) Covers(ctx context.Context, subject string) (bool, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	err := e.start(ctx)
	return slices.Contains(e.covered, subject), e.explain(err)
}

// Judge returns the reasons against each input, which rules see with the keys of shared added.
func (e *Evaluator) Judge(ctx context.Context, subject string, shared *value.Dict, inputs []*value.Dict) ([][]string, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err := e.start(ctx); err != nil || !slices.Contains(e.covered, subject) {
		return make([][]string, len(inputs)), e.explain(err)
	}
	question := Question{Subject: subject, Shared: plainMapping(shared)}
	for _, input := range inputs {
		question.Inputs = append(question.Inputs, plainMapping(input))
	}
	answer, err := e.ask(ctx, question)
	if err == nil && len(answer.Reasons) != len(inputs) {
		err = errors.New(Program + " did not answer for every input")
	}
	return answer.Reasons, e.explain(err)
}

func (e *Evaluator) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the policy in %s cannot be evaluated: %w", e.settings.Dir, err)
}

func (e *Evaluator) start(ctx context.Context) error {
	rules, err := readRules(e.settings.Dir)
	if err != nil || e.running != nil && e.running.alive() && maps.Equal(rules, e.rules) {
		return err
	}
	e.stop()
	if e.running, err = startProcess(ctx); err != nil {
		return err
	}
	answer, err := e.ask(ctx, Setup{Rules: rules, Offline: e.settings.Offline})
	if e.rules, e.covered = rules, answer.Subjects; err != nil {
		e.stop()
	}
	return err
}

func (e *Evaluator) ask(ctx context.Context, message any) (Answer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, e.settings.Timeout, fmt.Errorf("%s took longer than policy_timeout, which is %v", Program, e.settings.Timeout))
	defer cancel()
	answer, err := e.running.exchange(ctx, message)
	if err != nil {
		e.stop()
	} else if answer.Error != "" {
		err = errors.New(answer.Error)
	}
	return answer, err
}

// readRules returns the text of each file of rules. No link leads out of the folder.
func readRules(dir string) (map[string]string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	rules := map[string]string{}
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case path.Ext(name) != ".rego" || strings.HasSuffix(name, "_test.rego") || strings.HasPrefix(entry.Name(), "."):
			return nil
		}
		if info, err := root.Stat(name); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", name)
		}
		text, err := root.ReadFile(name)
		rules[name] = strings.TrimPrefix(string(text), "\ufeff")
		return err
	})
	return rules, err
}
