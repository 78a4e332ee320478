package nr

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

const filesTask = saltTasks + "files"

func (m module) fileFunctions() []*fn.Function {
	doc := fn.Docs("nr")
	return []*fn.Function{
		fn.Acting("file", m.file, doc("List, read, compare or remove the results that tf has saved.", "file read backup last=2")),
		fn.Acting("find", m.find, doc("Search the results that tf has saved, and return a table.", "find interfaces mtu__gt=1500")),
	}
}

type fileArgs struct {
	Call      string      `arg:"call,required" doc:"ls, read, diff or rm."`
	Groups    []string    `arg:",rest" doc:"The names that results were saved under."`
	FileGroup value.Value `arg:"filegroup" doc:"The same, or True for all."`
	TaskName  string      `arg:"task_name" doc:"Only this result of each version."`
	Folder    value.Value `arg:"base_url,unsupported"`
	Index     value.Value `arg:"index,unsupported"`
	common
}

// A fileCall adds what it finds in one group to a visit.
type fileCall func(a *nornir.Archive, v *nornir.Visit, group string) error

func (m module) file(ctx context.Context, job *fn.Job, a fileArgs) (value.Value, error) {
	call, listing, err := a.call()
	if err != nil {
		return nil, err
	}
	all := value.Equal(a.FileGroup, true)
	for _, group := range value.Listed(a.FileGroup) {
		a.Groups = append(a.Groups, value.Str(group))
	}
	if all = all || len(a.Groups) == 0 && (a.Call == "ls" || a.Call == "list"); !all && len(a.Groups) == 0 {
		return nil, mistake("nr.file %s needs the name that results were saved under", a.Call).WithHint("nr.file ls shows them; filegroup=True means all")
	}
	if listing {
		a.Usually("extend")
		if a.Headers == nil {
			a.Headers = []string{"host", "filegroup", "last", "timestamp", "tasks", "filename", "exception"}
		}
	}
	return m.browse(ctx, job, a.common, func(archive *nornir.Archive, v *nornir.Visit) {
		groups := a.Groups
		if all {
			groups = archive.Groups()
		}
		for _, group := range groups {
			if err := call(archive, v, group); err != nil {
				v.Add(nornir.Result{Name: group, Err: err})
			}
		}
	})
}

// browse is run for work on the archive, which is held for it alone, and so is read before the hosts are visited.
func (m module) browse(ctx context.Context, job *fn.Job, c common, look func(*nornir.Archive, *nornir.Visit)) (value.Value, error) {
	hosts, err := m.devices.Choose(ctx, c.Filters)
	if err != nil {
		return nil, err
	}
	if _, err := c.processor(); err != nil {
		return nil, err
	}
	found := make(map[string][]nornir.Result, len(hosts))
	err = m.devices.Archive(func(archive *nornir.Archive) error {
		for _, host := range hosts {
			v := &nornir.Visit{Host: host}
			look(archive, v)
			found[host.Name()] = v.Results
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	c.Filters = nornir.Filters{List: nornir.Names(hosts)}
	return m.run(ctx, job, c, work{path: filesTask, do: func(_ context.Context, v *nornir.Visit, _ *value.Dict) error {
		v.Results = found[v.Host.Name()]
		return nil
	}})
}

func (a fileArgs) call() (call fileCall, listing bool, err error) {
	var numbers nornir.Words
	if err := numbers.UnmarshalValue(a.Last); err != nil {
		return nil, false, mistake("last %v", err)
	}
	last := make([]int, len(numbers))
	for i, number := range numbers {
		if last[i], err = strconv.Atoi(number); err != nil || last[i] < 1 || i > 1 {
			return nil, false, mistake("last must be one or two numbers from 1, which is the newest version")
		}
	}
	switch a.Call {
	case "ls", "list":
		return listVersions, true, nil
	case "rm", "remove", "delete":
		return func(archive *nornir.Archive, v *nornir.Visit, group string) error {
			defer archive.Remove(group, v.Host.Name())
			return listVersions(archive, v, group)
		}, true, nil
	case "read":
		return a.reader(append(last, 1)[0]), false, nil
	case "diff":
		last = [][]int{{1, 2}, append([]int{1}, last...), last}[len(last)]
		return a.comparer(last[0], last[1]), false, nil
	}
	return nil, false, device.OneOf("call", a.Call, "ls", "read", "diff", "rm")
}

// listVersions gathers all groups in one result.
func listVersions(a *nornir.Archive, v *nornir.Visit, group string) error {
	if len(v.Results) == 0 {
		v.Add(nornir.Result{Name: filesTask, Value: value.NewList()})
	}
	rows, _ := v.Results[0].Value.(*value.List)
	for i, version := range a.Versions(group, v.Host.Name()) {
		rows.Append(value.DictOf("host", v.Host.Name(), "filegroup", group, "last", i+1,
			"tasks", strings.Join(version.TaskNames(), "\n"), "filename", version.Filename, "timestamp", version.Timestamp))
	}
	return nil
}

func (a fileArgs) tasksOf(version nornir.Version) ([]string, error) {
	names := version.TaskNames()
	if a.TaskName != "" && !slices.Contains(names, a.TaskName) {
		return nil, mistake("%s has no result '%s'", version.Filename, a.TaskName).Suggest(a.TaskName, names)
	} else if a.TaskName != "" {
		names = []string{a.TaskName}
	}
	return names, nil
}

func (a fileArgs) reader(last int) fileCall {
	return func(archive *nornir.Archive, v *nornir.Visit, group string) error {
		version, err := archive.Last(group, v.Host.Name(), last)
		if err != nil {
			return err
		}
		if _, err := a.tasksOf(version); err != nil {
			return err
		}
		results, err := archive.Read(version)
		for _, r := range results {
			if r.More = value.DictOf("timestamp", version.Timestamp, "filegroup", group); r.Name == cmp.Or(a.TaskName, r.Name) {
				v.Add(r)
			}
		}
		return err
	}
}

func (a fileArgs) comparer(newer, older int) fileCall {
	return func(archive *nornir.Archive, v *nornir.Visit, group string) error {
		var texts, names [2]string
		for i, last := range []int{older, newer} {
			version, err := archive.Last(group, v.Host.Name(), last)
			if err != nil {
				return err
			}
			if texts[i], err = a.textOf(archive, version); err != nil {
				return err
			}
			names[i] = version.Filename
		}
		if names[0] == names[1] {
			return fmt.Errorf("versions %d and %d are the same one: %d are saved", newer, older, len(archive.Versions(group, v.Host.Name())))
		}
		v.Add(nornir.Result{Name: group, Value: nornir.Difference(texts[0], texts[1], names[0], names[1])})
		return nil
	}
}

func (a fileArgs) textOf(archive *nornir.Archive, version nornir.Version) (string, error) {
	names, err := a.tasksOf(version)
	if err != nil {
		return "", err
	}
	texts, err := archive.Texts(version)
	var whole strings.Builder
	for _, name := range names {
		whole.WriteString(texts[name])
	}
	return whole.String(), err
}

type findArgs struct {
	Groups   []string    `arg:",rest" doc:"The names that results were saved under."`
	Last     value.Value `arg:"last" doc:"Which version: 1 is the newest."`
	Criteria *value.Dict `arg:",extra" doc:"Tests such as name='Gi*' or mtu__gt=1500, and path."`
	nornir.Filters
	nornir.Table
}

func (m module) find(ctx context.Context, job *fn.Job, a findArgs) (value.Value, error) {
	search := value.DictOf("fun", "find", "checks_required", false)
	search.Update(a.Criteria)
	if a.Usually("extend"); a.Table.Exclude == nil {
		a.Table.Exclude = []string{"changed", "diff", "failed", "name", "connection_retry", "task_retry", "exception"}
	}
	c := common{Filters: a.Filters, Shape: nornir.Shape{Table: a.Table}, processing: processing{Steps: value.NewList(search)}, keeping: keeping{Last: a.Last}}
	return m.file(ctx, job, fileArgs{Call: "read", Groups: a.Groups, common: c})
}
