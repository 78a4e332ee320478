package nftables

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

const (
	usualFile = "/etc/nftables"
	numeric   = "-nnn"
)

func version(ctx context.Context, _ *fn.Job, _ fn.NoArgs) (string, error) {
	out, err := nft("--version").Output(ctx)
	number, _, _ := strings.Cut(strings.TrimPrefix(out, "nftables "), " ")
	return number, err
}

// listJSON returns the items of one of nft's listings.
func listJSON(ctx context.Context, what, family string) ([]value.Value, error) {
	family, err := nftFamily(family)
	if err != nil {
		return nil, err
	}
	out, err := nft("--json", numeric, "list", what, family).Output(ctx)
	if err != nil {
		return nil, err
	}
	data, err := json.Load(out, nil)
	items, _ := value.Child(data, "nftables")
	return value.Listed(items), err
}

func getRulesJSON(ctx context.Context, _ *fn.Job, a inFamily) ([]value.Value, error) {
	return listJSON(ctx, "ruleset", a.Family)
}

func listTables(ctx context.Context, _ *fn.Job, a inFamily) (tables []value.Value, err error) {
	items, err := listJSON(ctx, "tables", a.Family)
	for _, item := range items {
		if table, ok := value.Child(item, "table"); ok {
			tables = append(tables, table)
		}
	}
	return tables, err
}

func getRules(ctx context.Context, _ *fn.Job, a inFamily) (tables []string, err error) {
	family, err := nftFamily(a.Family)
	if err != nil {
		return nil, err
	}
	out, err := nft(numeric, "list", "ruleset", family).Output(ctx)
	for table := range strings.SplitAfterSeq(out, "\n}\n") {
		if table != "" {
			tables = append(tables, strings.TrimSpace(table))
		}
	}
	return tables, err
}

// savedFile returns where rules are saved: in a file, or in a folder under Salt's name.
func savedFile(host *machine.View, path string) (string, error) {
	path = cmp.Or(path, host.Path(usualFile))
	info, err := host.FS.Stat(path)
	if info.Kind == files.Dir {
		path += "/salt-all-in-one.nft"
	}
	return path, err
}

// Save writes the running rules of all families to a file, by default the usual one, and returns them.
func Save(ctx context.Context, host *machine.View, path string) (string, error) {
	path, err := savedFile(host, path)
	if err != nil {
		return "", err
	}
	text := "#! nft -f\n"
	for _, family := range families() {
		tables, err := getRules(ctx, nil, inFamily{family})
		if err != nil {
			return "", err
		}
		if len(tables) > 0 {
			text += "\n" + strings.Join(tables, "\n")
		}
	}
	text += "\n"
	return text, files.Write{FS: host.FS, Path: path, Content: files.Text(text)}.Apply(ctx)
}

type saveArgs struct {
	Filename string `arg:"filename" doc:"A file or folder; by default /etc/nftables."`
	Family   string `arg:"family" default:"ipv4" doc:"Has no effect: all families are saved."`
}

func (m module) save(ctx context.Context, _ *fn.Job, a saveArgs) (string, error) {
	return Save(ctx, m.host, a.Filename)
}

type savedArgs struct {
	File string `arg:"conf_file" doc:"A file or folder; by default /etc/nftables."`
}

func (m module) getSavedRules(_ context.Context, _ *fn.Job, a savedArgs) ([]string, error) {
	path, err := savedFile(m.host, a.File)
	if err != nil {
		return nil, err
	}
	data, err := m.host.FS.Read(path)
	return slices.DeleteFunc(slices.Collect(strings.Lines(string(data))), func(line string) bool {
		line = strings.TrimSpace(line)
		return line == "" || line[0] == '#'
	}), err
}
