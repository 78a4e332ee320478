package services

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/plist"
	"github.com/brine-project/brine/internal/value"
)

// Job is a service of launchd's, as its property list describes it.
type Job struct {
	Path   string
	Plist  *value.Dict
	domain string // "" for an agent while nobody is logged in
}

// Label returns the name that launchd knows the job by.
func (j Job) Label() string { return j.Plist.Text("Label") }

func (j Job) target() string { return j.domain + "/" + j.Label() }

// jobFiles lists the property lists: the daemons', and those of the agents of whoever is at the console.
func (l *Launchd) jobFiles() (jobs []Job, _ error) {
	console, err := l.view.Stat(l.root + "/dev/console")
	if err != nil {
		return nil, err
	}
	session, own := "", []string(nil)
	if console.Exists() && console.UID != 0 {
		session = "gui/" + strconv.Itoa(console.UID)
		homes, _ := filepath.Glob(l.root + "/Users/*") // the pattern is sound
		own = slices.DeleteFunc(homes, func(home string) bool {
			info, err := l.view.Lstat(home)
			return err != nil || info.UID != console.UID
		})
	}
	folders := [][2]string{{l.root + "/Library/LaunchDaemons", "system"}, {l.root + "/System/Library/LaunchDaemons", "system"}}
	for _, top := range append([]string{l.root, l.root + "/System"}, own...) {
		folders = append(folders, [2]string{top + "/Library/LaunchAgents", session})
	}
	for _, folder := range folders {
		for _, path := range l.plistsIn(folder[0]) {
			jobs = append(jobs, Job{Path: path, domain: folder[1]})
		}
	}
	return jobs, nil
}

// plistsIn passes over a folder that cannot be read, so that no user can keep every service from being found.
func (l *Launchd) plistsIn(folder string) (paths []string) {
	dir, err := l.view.Stat(folder)
	if err != nil || dir.Kind != files.Dir {
		return nil
	}
	entries, _ := l.view.List(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Path, ".plist") {
			paths = append(paths, entry.Path)
		}
	}
	return paths
}

// read fills in a job's property list, if that has some words in it. A binary one takes a process to read, and holds its labels in clear.
func (l *Launchd) read(ctx context.Context, job *Job, words string) error {
	data, err := l.view.Read(job.Path)
	text := string(data)
	if err != nil || !strings.Contains(strings.ToLower(text), words) {
		return err
	}
	if known, ok := l.parsed.Load(text); ok {
		job.Plist, _ = known.(*value.Dict)
		return nil
	}
	if job.Plist, err = plist.Dict(ctx, text); err != nil || job.Label() == "" {
		return fmt.Errorf("%s: %w", job.Path, cmp.Or(err, errNoLabel))
	}
	l.parsed.Store(text, job.Plist)
	return nil
}

// Find returns the job with a file's name or a label, in any case, or nil.
func (l *Launchd) Find(ctx context.Context, name string) (*Job, error) {
	name = strings.ToLower(name)
	if daemon, ok := strings.CutPrefix(name, "salt-"); ok && slices.Contains([]string{"minion", "master", "api", "syndic"}, daemon) {
		name = "com.saltstack.salt." + daemon
	}
	jobs, err := l.jobFiles()
	for _, job := range jobs {
		if strings.EqualFold(filepath.Base(job.Path), name+".plist") {
			return &job, l.read(ctx, &job, "")
		}
	}
	for _, job := range jobs {
		if l.read(ctx, &job, name) == nil && strings.EqualFold(job.Label(), name) { // a faulty file is no job
			return &job, nil
		}
	}
	return nil, err
}

// List implements Backend.
func (l *Launchd) List(ctx context.Context) (labels []string, _ error) {
	jobs, err := l.jobFiles()
	for _, job := range jobs {
		if l.read(ctx, &job, "") == nil {
			labels = append(labels, job.Label())
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels), err
}
