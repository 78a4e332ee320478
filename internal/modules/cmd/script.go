package cmd

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/value"
)

// Script is a program to fetch and run.
type Script struct {
	Source    string
	Args      Line
	Variables *value.Dict // for Options.Template
}

// NoScript is Salt's result for a script that does not exist.
func NoScript() *value.Dict {
	return value.DictOf("pid", 0, "retcode", 1, "stdout", "", "stderr", "", "cache_error", true)
}

// RunScript fetches a script, renders it if o names a template engine, and runs it.
func (r *Runner) RunScript(ctx context.Context, job *fn.Job, script Script, o Options) (Result, error) {
	ref := source.Ref{URL: script.Source, Saltenv: o.saltenv(job), SkipVerify: true}
	var content files.Content
	var err error
	if o.Template == "" {
		content, err = r.Sources.Content(ctx, job, ref)
	} else {
		var text string
		text, err = r.Sources.Render(ctx, job, ref, source.Template{Engine: o.Template, Variables: script.Variables})
		content, o.Template = files.Text(text), ""
	}
	if err != nil {
		return Result{}, err
	}
	name, _, _ := strings.Cut(script.Source, "?")
	var interpreter []string
	if onWindows { // which has no #! line
		if strings.EqualFold(path.Ext(name), ".ps1") {
			interpreter = []string{proc.Word(cmp.Or(o.Shell, "powershell")), "-NonInteractive -NoProfile -ExecutionPolicy Bypass -File"}
		}
		o.Shell = ""
	}
	return r.runFile(ctx, job, content, path.Ext(name), o, func(file string) Line {
		words := append(slices.Clone(interpreter), proc.Word(file), script.Args.Text)
		for _, word := range script.Args.Words {
			words = append(words, proc.Word(word))
		}
		return Line{Text: strings.Join(words, " ")}
	})
}

// runFile puts content in a temporary file that the command's user alone may
// use, and runs the line that is made from its name.
func (r *Runner) runFile(ctx context.Context, job *fn.Job, content files.Content, extension string, o Options, line func(file string) Line) (Result, error) {
	login, err := r.login(ctx, o)
	if err != nil {
		return Result{}, err
	}
	attrs := files.Attrs{Mode: new(files.Mode(0o500))}
	if login.user != nil {
		attrs.UID = &login.user.UID
	}
	disk, dir := files.New(), os.TempDir()
	if cwd, err := disk.Stat(o.Cwd); err == nil && private(cwd, attrs.UID) {
		dir = o.Cwd // scripts look for their neighbours, and /tmp may be mounted noexec
	}
	file := filepath.Join(dir, ".script-"+rand.Text()[:12]+extension)
	if err := (files.Write{FS: disk, Path: file, Content: content, Attrs: attrs}).Apply(ctx); err != nil {
		return Result{}, err
	}
	command := line(file)
	if o.Background {
		// The file must outlive this call, so the shell that runs it removes it.
		thenRemove := "\nrm -f "
		if onWindows {
			thenRemove = " & del "
		}
		command.Text, o.PythonShell = command.String()+thenRemove+proc.Word(file), new(true)
		command.Words = nil
		return r.Run(ctx, job, command, o)
	}
	result, err := r.Run(ctx, job, command, o)
	return result, errors.Join(err, files.Remove{FS: disk, Path: file}.Apply(ctx))
}

// private reports whether a script in dir is safe from being swapped by anyone
// but root, this process and the user who is to run it.
func private(dir files.Info, runner *int) bool {
	trusted := dir.UID == 0 || dir.UID == os.Geteuid() || runner != nil && dir.UID == *runner
	return dir.Kind == files.Dir && trusted && dir.Mode&0o022 == 0
}

// Chroot says where to run a command instead of on the host itself.
type Chroot struct {
	Root  string
	Binds []string // host directories to show at the same place inside
}

// RunInside runs a command under another root directory. What it needs is
// mounted in a namespace of its own, and so goes away however the command ends.
func (r *Runner) RunInside(ctx context.Context, job *fn.Job, inside Chroot, line Line, o Options) (Result, error) {
	if !isDirectory(inside.Root) {
		return Result{}, fmt.Errorf("the root '%s' is not the absolute path of an existing directory", inside.Root)
	}
	if err := r.render(ctx, job, &line, &o); err != nil {
		return Result{}, err
	}
	kernel := slices.DeleteFunc([]string{"/dev", "/proc", "/sys"}, func(dir string) bool {
		return !isDirectory(filepath.Join(inside.Root, dir))
	})
	var setup strings.Builder
	for _, dir := range append(kernel, inside.Binds...) {
		fmt.Fprintf(&setup, "mount --rbind %s %s && ", proc.Quote(dir), proc.Quote(filepath.Join(inside.Root, dir)))
	}
	words := []string{"unshare", "--mount", "sh", "-c", setup.String() + `exec chroot "$@"`, "sh"}
	if o.RunAs != "" || o.Group != "" {
		words = append(words, "--userspec="+strings.TrimSuffix(o.RunAs+":"+o.Group, ":"))
	}
	text := line.Text
	for _, word := range line.Words {
		text += proc.Quote(word) + " "
	}
	if o.Cwd != "" {
		text = "cd " + proc.Quote(o.Cwd) + " || exit\n" + text
	}
	o.RunAs, o.Group, o.Cwd = "", "", "/"
	return r.Run(ctx, job, Line{Words: append(words, inside.Root, cmp.Or(o.Shell, "/bin/sh"), "-c", text)}, o)
}
