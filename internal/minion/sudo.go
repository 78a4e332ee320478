package minion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// sudoUser returns whom a function is to run as by the option sudo_user, or "". Only the daemon knows what it runs.
func (w worker) sudoUser(function string) string {
	if function == "saltutil.running" || function == "saltutil.find_job" {
		return ""
	}
	return w.opts.Text("sudo_user")
}

// callThroughSudo has salt-call run a function, which is the command that sudo's rules for Salt allow.
func (w worker) callThroughSudo(ctx context.Context, user, function string, arguments bind.Args) outcome {
	program, programErr := ownSaltCall()
	words, wordsErr := w.words(arguments)
	if err := errors.Join(programErr, wordsErr); err != nil {
		return failure("ERROR: the job was not run as the sudo_user %s: %v", user, err)
	}
	argv := append([]string{"sudo", "-n", "-u", user, "--"}, program...)
	argv = append(argv, "--out=json", "--metadata", "--no-return-event", "--id", w.opts.Text("id"), "-c", w.opts.Text("config_dir"), "--", function)
	ran, err := proc.Command{Args: append(argv, words...), Daemonizes: true}.Run(ctx)
	if err != nil {
		return failure("ERROR: the job was not run as the sudo_user %s: %v", user, err)
	}
	printed, _ := json.Load(ran.Stdout, nil) // what is not JSON has no return either
	all, _ := printed.(*value.Dict)
	ret := all.Dict("local")
	if !ret.Has("return") {
		return failure("%s", cmp.Or(strings.TrimSpace(ran.Stderr), fmt.Sprint("ERROR: salt-call under sudo ended with status ", ran.Code)))
	}
	retcode, _ := ret.Get("retcode").(int)
	return outcome{ret.Get("return"), retcode, ret.Text("out")}
}

// ownSaltCall returns the words that start this program as salt-call. Beside Salt, that name is Salt's.
func ownSaltCall() ([]string, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	named, _ := exec.LookPath("salt-call") // then there is nothing to find there
	theirs, theirErr := os.Stat(named)
	if ours, err := os.Stat(program); err == nil && theirErr == nil && os.SameFile(theirs, ours) {
		return []string{named}, nil
	}
	return []string{program, "call"}, nil
}

// words returns a command line that is read as arguments.
func (w worker) words(arguments bind.Args) (words []string, err error) {
	add := func(prefix string, v value.Value, want bind.Args) {
		dumped, _ := json.Dump(v, json.Style{}) // a value that JSON cannot hold is not read back
		for _, word := range []string{prefix + value.Str(v), prefix + dumped} {
			if got := w.parse([]string{word}, nil); value.Equal(flat(got), flat(want)) {
				words = append(words, word)
				return
			}
		}
		err = fmt.Errorf("its argument %d cannot be written on a command line", len(words)+1)
	}
	for _, v := range arguments.Positional {
		add("", v, bind.Positional(v))
	}
	for name, v := range arguments.Keywords.All() {
		add(value.Str(name)+"=", v, bind.Args{Keywords: value.DictOf(name, v)})
	}
	return words, err
}

func flat(a bind.Args) value.Value {
	return value.NewList(value.NewList(a.Positional...), a.Keywords.Clone())
}
