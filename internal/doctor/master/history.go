package master

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/doctor"
	"github.com/brine-project/brine/internal/saltcache"
	"github.com/brine-project/brine/internal/value"
)

// usage counts the jobs in which each function was used, by its folder in a tree.
type usage map[string]map[string]int

func (e exam) history(cache saltcache.Cache, builtins map[string]Builtins) {
	const subject = "history"
	used, jobs := usage{"_modules": {}, "_states": {}, "_runners": {}, "_wheel": {}}, 0
	for job := range cache.Jobs(time.Time{}) {
		used.add(job)
		jobs++
	}
	if jobs == 0 {
		e.Skip(subject, "there are no jobs in %s, so it is not known which functions are used", cache.Dir)
		return
	}
	for _, kind := range [][2]string{{"_modules", "functions"}, {"_states", "states"}, {"_runners", "runners"}, {"_wheel", "wheel functions"}} {
		folder, own := kind[0], builtins[kind[0]]
		lacking, strange, tree := map[string]int{}, map[string]int{}, e.treeFiles(folder)
		for name, count := range used[folder] {
			switch {
			case own.Names[name] || tree.supply(name):
			case own.SaltHas(name):
				lacking[name] = count
			default:
				strange[name] = count
			}
		}
		if len(lacking) > 0 {
			e.Note(doctor.Warned, subject, "do without them, supply them in the tree's "+folder+", or keep Salt where they run",
				"%s that Brine lacks, with the number of jobs: %s", kind[1], strings.Join(sortedCounts(lacking), ", "))
		}
		if len(strange) > 0 {
			e.Note(doctor.Warned, subject, "one that comes from a Python package must go into the tree's "+folder+"; a slip needs nothing",
				"%s that are neither Salt's, Brine's nor found in the tree: %s", kind[1], strings.Join(sortedCounts(strange), ", "))
		}
	}
	e.PassUnlessNoted(subject, "Brine or the tree has every function and state of the %d jobs", jobs)
}

func (u usage) add(job saltcache.Job) {
	runsStates := false
	for name := range strings.SplitSeq(job.Function, ",") {
		runsStates = runsStates || strings.HasPrefix(name, "state.")
		if runner, ok := strings.CutPrefix(name, "runner."); ok {
			u["_runners"][runner]++
		} else if wheel, ok := strings.CutPrefix(name, "wheel."); ok {
			u["_wheel"][wheel]++
		} else if strings.Contains(name, ".") {
			u["_modules"][name]++
		}
	}
	if !runsStates {
		return
	}
	states := map[string]bool{}
	for ret := range job.Returns() {
		for _, key := range ret.Load.Dict("return").Names() {
			if parts := strings.Split(key, "_|-"); len(parts) >= 4 && parts[0] != "no" { // no_|-states is an empty run
				states[parts[0]+"."+parts[len(parts)-1]] = true
			}
		}
	}
	for name := range states {
		u["_states"][name]++
	}
}

// sources holds a tree's Python files of one kind, by their modules' names.
type sources map[string][]string

// treeFiles reads those in file_roots, those that Salt has served from Git, and the master's own.
func (e exam) treeFiles(folder string) sources {
	kind := strings.TrimPrefix(folder, "_")
	patterns := []string{filepath.Join(e.Opts.Text("cachedir"), "gitfs", "refs", "*", folder), filepath.Join(e.Opts.Text("extension_modules"), kind)}
	for _, roots := range e.Opts.Dict("file_roots").All() {
		for _, root := range value.Listed(roots) {
			patterns = append(patterns, filepath.Join(strings.ReplaceAll(value.Str(root), "__env__", "*"), folder))
		}
	}
	for _, dir := range value.Listed(e.Opts.Get(strings.TrimSuffix(kind, "s") + "_dirs")) {
		patterns = append(patterns, value.Str(dir))
	}
	found, virtualName := sources{}, regexp.MustCompile(`(?m)^__virtualname__\s*=\s*["'](\w+)`)
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(pattern, "*.py")) // what cannot be read supplies nothing
		for _, path := range paths {
			text, _ := os.ReadFile(path)
			module := strings.TrimSuffix(filepath.Base(path), ".py")
			if named := virtualName.FindSubmatch(text); named != nil {
				module = string(named[1])
			}
			found[module] = append(found[module], string(text))
		}
	}
	return found
}

func (s sources) supply(name string) bool {
	module, function, _ := strings.Cut(name, ".")
	defines := regexp.MustCompile(`(?m)^(def )?` + regexp.QuoteMeta(strings.ToValidUTF8(function, "?")) + `_?\s*[(=]`)
	return slices.ContainsFunc(s[module], defines.MatchString)
}
