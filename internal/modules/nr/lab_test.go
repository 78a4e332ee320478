package nr_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/brine-project/brine/internal/args"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/device/devicetest"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/modules/nr"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/state"
	nrstates "github.com/brine-project/brine/internal/states/nr"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// A lab is a nornir proxy without its daemon. Its hosts r1, r2... are scripted devices in the group lab.
type lab struct {
	builtin.Device
	t       *testing.T
	dir     string
	pillar  *value.Dict
	routers []*devicetest.Device
	devices *nornir.Devices

	mu     sync.Mutex
	events []string
}

// newLab merges more, which is YAML, into the pillar.
func newLab(t *testing.T, more string, scripts ...devicetest.Script) *lab {
	l := &lab{t: t, dir: t.TempDir()}
	text := fmt.Sprintf(`
proxy: {known_hosts: '%[1]s/known_hosts', ssh_config_file: '%[1]s/ssh_config', files_base_path: '%[1]s/saved', runner: {options: {connect_backoff: 1, task_backoff: 1}}}
groups: {lab: {hostname: %s, username: %s, password: %s}}
hosts:
`, l.dir, devicetest.Host, devicetest.Username, devicetest.Password)
	for i, script := range scripts {
		router := devicetest.New(t, script)
		l.routers = append(l.routers, router)
		text += fmt.Sprintf("  r%d: {port: %d, platform: %s, groups: [lab]}\n", i+1, router.Port(), router.Login().Platform)
	}
	l.write("known_hosts", devicetest.KnownHosts(l.routers...))
	l.write("ssh_config", "")
	l.pillar = l.parse(text)
	l.pillar.Merge(l.parse(more), false)
	var err error
	l.devices, err = nornir.New("nrp", func(data *value.Dict) *value.Dict { return data.Dict("proxy") }, l.pillar, new(secret.Words), slog.New(slog.DiscardHandler))
	l.check(err)
	t.Cleanup(l.devices.Close)
	return l
}

func (l *lab) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l *lab) parse(text string) *value.Dict {
	data, err := yaml.Load(text, nil, yaml.Limits{})
	l.check(err)
	d, _ := data.(*value.Dict)
	return d
}

// write puts a file in the lab's folder, which is also the root of salt://.
func (l *lab) write(name, text string) {
	l.check(os.WriteFile(filepath.Join(l.dir, name), []byte(text), 0o600))
}

func (l *lab) Functions(tools builtin.Tools) fn.Modules[*fn.Function] {
	record := func(_ context.Context, _ string, load *value.Dict) (value.Value, error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.events = append(l.events, value.Repr(load))
		return true, nil
	}
	return fn.Modules[*fn.Function]{"nr": func() []*fn.Function {
		return nr.New(l.devices, nr.Tools{Sources: tools.Sources, Renderer: tools.Renderer, Master: record})
	}}
}

func (*lab) States(builtin.Tools) fn.Modules[*state.Function] {
	return fn.Modules[*state.Function]{"nr": nrstates.New}
}

func (l *lab) job() *fn.Job {
	opts := config.Defaults(config.Minion)
	opts.Update(value.DictOf("id", "nrp", "cachedir", filepath.Join(l.dir, "cache"), "extension_modules", filepath.Join(l.dir, "cache", "extmods"),
		"file_client", "local", "file_roots", value.DictOf("base", value.NewList(l.dir))))
	job, err := builtin.NewJob(builtin.Environment{Opts: opts, Pillar: l.pillar, Device: l, Log: slog.New(slog.DiscardHandler)})
	l.check(err)
	job.ID = "20260101"
	return job
}

// call takes words as the command salt does.
func (l *lab) call(function string, words ...string) (result value.Value, retcode int, err error) {
	job := l.job()
	defer job.Close()
	result, err = job.Call(scope.Begin(l.t.Context()), function, args.Parse(words, nil))
	return result, job.Retcode(), err
}

// expect checks the exit status, and that the result's Repr holds the parts of want, which has "..." between them, in order.
func (l *lab) expect(retcode int, want, function string, words ...string) {
	l.t.Helper()
	result, code, err := l.call(function, words...)
	got := value.Repr(result)
	if err != nil {
		got, code = "error: "+err.Error(), refused
	}
	rest, found := got, true
	for part := range strings.SplitSeq(want, "...") {
		if _, rest, found = strings.Cut(rest, part); !found {
			break
		}
	}
	if !found || code != retcode {
		l.t.Errorf("%s %q\ngot  %d %s\nwant %d %s", function, words, code, got, retcode, want)
	}
}

// refused stands for the exit status of a call that gave an error.
const refused = -1

func (l *lab) timesReceived(router int, line string) (n int) {
	for _, received := range l.routers[router-1].Received() {
		if strings.TrimSpace(received) == line {
			n++
		}
	}
	return n
}
