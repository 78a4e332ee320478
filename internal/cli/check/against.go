package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/check"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// A peer is an installed salt-call, run masterless in a scratch folder.
type peer struct {
	program, dir string
	options      *value.Dict
	answers      map[string]value.Value
}

func (c *command) addPeer(req *check.Request) error {
	program, err := exec.LookPath(c.against)
	if err == nil {
		program, err = filepath.Abs(program)
	}
	if err != nil {
		return fmt.Errorf("--against needs Salt's salt-call: %w", err)
	}
	dir, err := os.MkdirTemp("", "brine-check")
	if err != nil {
		return err
	}
	c.closers = append(c.closers, func() { os.RemoveAll(dir) })
	if !req.Grains.Has("id") { // an unknown one would leave little to compare
		req.Grains.Set("id", cmp.Or(req.ID, "minion"))
	}
	p := &peer{program: program, dir: dir, options: req.Options.Clone(), answers: map[string]value.Value{}}
	roots, err := p.roots(req.States)
	p.options.Update(value.DictOf(
		"id", req.Grains.Get("id"), "root_dir", dir, "file_client", "local", "file_roots", roots,
		"pillar_roots", value.DictOf("base", value.NewList(filepath.Join(dir, "pillar"))),
	))
	req.Peer = p.compile
	return errors.Join(err, p.write("pillar/top.sls", "", value.DictOf("base", value.DictOf("*", value.NewList("all")))))
}

func (p *peer) roots(all []check.Root) (*value.Dict, error) {
	roots := &value.Dict{}
	for _, root := range all {
		folder, err := filepath.Abs(root.Name)
		if err != nil {
			return nil, err
		}
		if root.Mount != "" {
			folder = filepath.Dir(folder)
		}
		env := cmp.Or(root.Env, "base")
		roots.Set(env, value.NewList(append(value.Listed(roots.Get(env)), folder)...))
	}
	return roots, nil
}

func (p *peer) write(name, header string, data value.Value) error {
	text, err := yaml.Dump(data, yaml.Style{})
	name = filepath.Join(p.dir, name)
	return errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(header+text), 0o600))
}

func (p *peer) compile(ctx context.Context, run check.PeerRun) (value.Value, error) {
	key := fmt.Sprint(run.Saltenv, run.SLS, value.Repr(run.Grains), value.Repr(run.Pillar))
	if answer, known := p.answers[key]; known {
		return answer, nil
	}
	p.options.Set("grains", run.Grains)
	if err := errors.Join(p.write("minion", "", p.options), p.write("pillar/all.sls", "#!yaml\n", run.Pillar)); err != nil {
		return nil, err
	}
	if len(p.answers) == 0 {
		if _, err := p.call(ctx, "saltutil.sync_all"); err != nil {
			return nil, err
		}
	}
	answer, err := p.call(ctx, "state.show_low_sls", "mods="+strings.Join(run.SLS, ","), "saltenv="+run.Saltenv)
	p.answers[key] = answer
	return answer, err
}

func (p *peer) call(ctx context.Context, words ...string) (value.Value, error) {
	cmd := exec.CommandContext(ctx, p.program, append([]string{"--local", "-c", p.dir, "--out=json", "-l", "quiet"}, words...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = p.dir, &stderr
	output, runErr := cmd.Output()
	answer, err := json.Load(string(output), &diag.Source{Name: p.program})
	if all, _ := answer.(*value.Dict); all.Has("local") {
		return all.Get("local"), nil
	}
	return nil, fmt.Errorf("%s %s gave no result: %w\n%s", p.program, words[0], cmp.Or(runErr, err, errors.New("it is not salt-call")), stderr.String())
}
