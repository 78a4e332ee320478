package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/grains"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/kube"
	"github.com/brine-project/brine/internal/ssh/conduit"
	"github.com/brine-project/brine/internal/value"
)

// This file runs functions in a pod as salt-ssh does on a host: by a brine-minion that lives for one job.

// surveyPod makes the folder $1, and prints the system and the programs in it.
const surveyPod = `umask 077; mkdir -p "$1" || exit
[ -O "$1" ] && [ ! -L "$1" ] || { echo "$1 belongs to another user, or is a link" >&2; exit 1; }
chmod 700 "$1" && cd "$1" && uname -sm && echo brine-minion-*`

// receiveInPod counts the bytes, as it is not told where they end, and gives the program its name only once it is whole.
const receiveInPod = `cd "$1" && rm -f brine-minion-* && head -c "$3" >draft.$$ && [ $(wc -c <draft.$$) -eq "$3" ] &&
chmod 700 draft.$$ && mv draft.$$ "$2" || { rm -f draft.$$; echo "the upload is incomplete" >&2; exit 1; }`

func (d podDevice) script(ctx context.Context, stdin io.Reader, script string, args ...string) (string, error) {
	var stdout, stderr capped
	status, err := d.cluster.Exec(ctx, kube.Exec{Pod: d.ref(), Container: d.container(), Args: slices.Concat([]string{"sh", "-c", script, "sh"}, args),
		Stdin: stdin, Stdout: &stdout, Stderr: &stderr})
	if err == nil && status != 0 {
		err = errors.New(cmp.Or(stderr.String(), stdout.String(), "sh ended with status "+strconv.Itoa(status)))
	}
	return stdout.String(), err
}

// install looks every time, as a container that has been restarted has lost the program.
func (d podDevice) install(ctx context.Context) (program string, _ error) {
	printed, err := d.script(ctx, nil, surveyPod, d.Dir)
	if err != nil {
		return "", err
	}
	system, present, _ := strings.Cut(printed, "\n")
	local, name, err := d.programs.For(system)
	if err != nil || slices.Contains(strings.Fields(present), name) {
		return path.Join(d.Dir, name), err
	}
	file, err := os.Open(local)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil {
		d.log.Info("Uploading brine-minion", "to", d.Dir)
		_, err = d.script(ctx, file, receiveInPod, d.Dir, name, strconv.FormatInt(info.Size(), 10))
	}
	return path.Join(d.Dir, name), err
}

// prepare installs the program and, the first time, learns the container's own grains from it.
func (d podDevice) prepare(ctx context.Context, job *fn.Job) (program string, learnt bool, err error) {
	d.installing.Lock()
	defer d.installing.Unlock()
	if program, err = d.install(ctx); err != nil {
		return "", false, fmt.Errorf("cannot put brine-minion in the pod, which takes sh and a thin_dir that can be written (pod.exec needs neither): %w", err)
	}
	if d.inner.Load() != nil {
		return program, false, nil
	}
	result, err := d.visit(ctx, program, value.DictOf("fun", "grains.items", "jid", job.ID), nil)
	d.inner.Store(result.Dict("return"))
	return program, err == nil, err
}

func (d podDevice) forward(ctx context.Context, job *fn.Job, function string, args bind.Args) (value.Value, error) {
	program, learnt, err := d.prepare(ctx, job)
	if learnt {
		defer d.refreshGrains()
	}
	static, staticErr := grains.ReadFile(job.Opts())
	if err := cmp.Or(err, staticErr); err != nil {
		return nil, err
	}
	given, load := d.described.Load().Copy(), job.Publication.Clone()
	given.Update(static)
	given.Update(job.Opts().Dict("grains"))
	load.Update(value.DictOf("jid", job.ID, "fun", function, "arg", jobs.Pack(args)))
	result, err := d.visit(ctx, program, load, given)
	if retcode, ok := result.Get("retcode").(int); ok {
		job.SetRetcode(retcode)
	}
	return result.Get("return"), err
}

// guestOptions are those of the proxy's configuration that say how states are run, and not where or by whom.
func (d podDevice) guestOptions() *value.Dict {
	opts := value.NewDict(0)
	for _, name := range []string{"saltenv", "pillarenv", "pillarenv_from_saltenv", "lock_saltenv", "state_top_saltenv", "test", "failhard", "pillar_secrets"} {
		if content, ok := d.opts.Lookup(name); ok {
			opts.Set(name, content)
		}
	}
	return opts
}

// visit runs one job, and passes its requests for files and pillar to the master as the pod's own.
func (d podDevice) visit(ctx context.Context, program string, load, given *value.Dict) (*value.Dict, error) {
	if d.master == nil {
		return nil, errors.New("a pod's minion needs a master for its files")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var stderr capped
	stdin, toGuest := io.Pipe()
	fromGuest, stdout := io.Pipe()
	defer fromGuest.Close()
	go func() {
		status, err := d.cluster.Exec(ctx, kube.Exec{Pod: d.ref(), Container: d.container(), Args: []string{program, "minion", conduit.Flag}, Stdin: stdin, Stdout: stdout, Stderr: &stderr})
		err = cmp.Or(err, fmt.Errorf("brine-minion ended with status %d before it had a result: %.1000s", status, stderr.String()))
		stdin.CloseWithError(err)
		stdout.CloseWithError(err)
	}()
	opts := d.guestOptions()
	opts.Set("grains", given.Clone())
	order := value.DictOf("id", d.id, "opts", opts, "dir", d.Dir, "job", load)
	result, err := conduit.Attend(ctx, conduit.NewReceiver(fromGuest, mostOutput, func(string) {}), conduit.NewSender(toGuest), order, d.master, d.log)
	if err == nil && result.Has("error") {
		err = errors.New(result.Text("error"))
	}
	return result, err
}
