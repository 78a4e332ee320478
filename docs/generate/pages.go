package main

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/builtin/master"
	"github.com/brine-project/brine/internal/builtin/othersystems"
	"github.com/brine-project/brine/internal/builtin/saltnames"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/proxy"
	"github.com/brine-project/brine/internal/value"
)

//go:embed differences.md
var differences string

const notice = "<!-- Written by `go run ./docs/generate`. Edit the declarations, or docs/generate/differences.md. -->\n\n"

// kind is one kind of function.
type kind struct {
	title, folder string
	modules       map[string][]*fn.Declaration
	salts         saltnames.List
	elsewhere     []kind // the same kind, as far as other systems have their own
}

func byModule(declarations []*fn.Declaration) map[string][]*fn.Declaration {
	modules := map[string][]*fn.Declaration{}
	for _, d := range declarations {
		module, _, _ := strings.Cut(d.Name, ".")
		modules[module] = append(modules[module], d)
	}
	return modules
}

func kinds(functions, states []*fn.Declaration) []kind {
	all := []kind{
		{title: "States", folder: "states", modules: byModule(states), salts: saltnames.States()},
		{title: "Execution functions", folder: "modules", modules: byModule(functions), salts: saltnames.Functions()},
		{title: "Runners", folder: "runners", modules: byModule(master.Declarations(jobs.Runner)), salts: saltnames.Master("runners")},
		{title: "Wheel functions", folder: "wheel", modules: byModule(master.Declarations(jobs.Wheel)), salts: saltnames.Master("wheel")},
	}
	for _, system := range othersystems.All() {
		functions, states := system.Declarations()
		for i, own := range [][]*fn.Declaration{states, functions} {
			if k := &all[i]; own != nil {
				k.elsewhere = append(k.elsewhere, kind{title: k.title + " on " + system.Name, folder: k.folder + "-" + strings.ToLower(system.Name), modules: byModule(own)})
			}
		}
	}
	return all
}

// pages returns each page's text by its path under docs.
func pages() (map[string]string, error) {
	functions, states, err := proxy.Declarations()
	all := map[string]string{}
	index := notice + "# Reference\n"
	compatibility := notice + "# Compatibility with Salt 3006\n\n" + differences
	for _, k := range kinds(functions, states) {
		for _, part := range append([]kind{k}, k.elsewhere...) {
			var links []string
			for _, module := range slices.Sorted(maps.Keys(part.modules)) {
				path := part.folder + "/" + module + ".md"
				all["reference/"+path] = part.page(module)
				links = append(links, fmt.Sprintf("[%s](%s)", module, path))
			}
			index += fmt.Sprintf("\n## %s\n\n%s\n", part.title, strings.Join(links, ",\n"))
		}
		compatibility += k.coverage()
	}
	index += "\n## Configuration\n\n[Options](options.md)\n"
	all["reference/options.md"] = optionsPage()
	index += "\n## The console\n\n[Its RPC](console-rpc.md)\n"
	all["reference/console-rpc.md"], all["../internal/console/web/rpc.d.ts"] = consolePages()
	all["reference/README.md"], all["compatibility.md"] = index, compatibility
	return all, err
}

func (k kind) page(module string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s# %s: %s\n", notice, k.title, module)
	for _, d := range k.modules[module] {
		example := strings.ReplaceAll(strings.TrimSpace(d.Doc.Example), "\n", "\n    ")
		fmt.Fprintf(&b, "\n## %s\n\n%s\n\n    %s\n%s", d.Name, d.Doc.Summary, example, arguments(d.Signature()))
	}
	return b.String()
}

func arguments(s *bind.Signature) string {
	cell := strings.NewReplacer("|", `\|`, "\n", " ", "<", "&lt;").Replace
	var text string
	var refused []string
	for _, p := range s.Params {
		usual := ""
		switch {
		case p.Unsupported:
			refused = append(refused, p.Name)
			continue
		case p.Required:
			usual = "required"
		case p.Default != nil:
			usual = "`" + value.Repr(p.Default) + "`"
		}
		text += fmt.Sprintf("| `%s` | %s | %s |\n", p.Name, cell(usual), cell(p.Doc))
	}
	for label, p := range []*bind.Param{s.Rest, s.Extra} {
		if p != nil && p.Doc != "" {
			text += fmt.Sprintf("| `%s` | | %s |\n", []string{"*args", "**kwargs"}[label], cell(p.Doc))
		}
	}
	if text != "" {
		text = "\n| Argument | Default | Meaning |\n|---|---|---|\n" + text
	}
	if refused != nil {
		text += "\nRefused: " + quoted(refused) + ".\n"
	}
	return text
}

func (k kind) coverage() string {
	var rows string
	var absent []string
	for module, functions := range k.salts.Modules() {
		home := k
		if i := slices.IndexFunc(k.elsewhere, func(other kind) bool { return other.modules[module] != nil }); i >= 0 && k.modules[module] == nil {
			home = k.elsewhere[i]
		}
		own := home.modules[module]
		if own == nil {
			absent = append(absent, module)
			continue
		}
		lacking := slices.DeleteFunc(functions, func(function string) bool {
			return slices.ContainsFunc(own, func(d *fn.Declaration) bool { return d.Name == module+"."+function })
		})
		rows += fmt.Sprintf("| [%s](reference/%s/%[1]s.md)%[3]s | %d | %s |\n", module, home.folder, strings.TrimPrefix(home.title, k.title), len(own), quoted(lacking))
	}
	return fmt.Sprintf("\n## %s\n\n| Module | Brine has | Brine lacks, of those that Salt has on any system |\n|---|--:|---|\n%s\nModules that Brine lacks: %s.\n",
		k.title, rows, quoted(absent))
}

func quoted(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "`" + strings.Join(names, "`, `") + "`"
}
