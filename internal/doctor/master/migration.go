package master

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/doctor"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/saltcache"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
)

// Builtins has the names of Brine's functions of one kind, and tells whether Salt has a name.
type Builtins struct {
	Names   map[string]bool
	SaltHas func(name string) bool
}

// Migration lists what would change if Brine took over from the Salt master on this host. builtins
// is by the folder in which a tree keeps its own: _modules, _states, _runners and _wheel. engines are those of the
// configuration that are not built in.
func Migration(shared *doctor.Exam, engines []string, builtins map[string]Builtins) {
	e := exam{shared}
	own := e.treeFiles("_engines")
	e.noteIDs(doctor.Warned, doctor.Configuration, slices.DeleteFunc(engines, func(kind string) bool { return own[kind] != nil }),
		"engines that Brine lacks", "remove them, or supply them in the tree's _engines")
	e.pillarSources()
	e.PassUnlessNoted(doctor.Configuration, "Brine takes %s as it is", e.Opts.Text("conf_file"))
	e.Files(open.DataDir(e.Opts))
	e.OwnKey(pki.MasterPair, "delete minion_master.pub on every minion")
	e.minionKeys()
	var damaged []string
	cache := saltcache.Of(e.Opts, func(err error) { damaged = append(damaged, err.Error()) })
	e.cachedMinions(cache)
	e.history(cache, builtins)
	if len(damaged) > 0 {
		e.Note(doctor.Warned, "Salt's cache", "give them to the daemon's user; a damaged one is not needed once its minion has refreshed its pillar and mine",
			"the import would skip:\n%s", strings.Join(atMost(damaged), "\n"))
	}
}

func (e exam) pillarSources() {
	var lacking []string
	own := e.treeFiles("_pillar")
	for _, item := range value.Listed(e.Opts.Get("ext_pillar")) {
		source, _ := item.(*value.Dict)
		lacking = append(lacking, slices.DeleteFunc(source.Names(), func(name string) bool { return own[name] != nil || slices.Contains(pillar.Sources(), name) })...)
	}
	e.noteIDs(doctor.Failed, doctor.Configuration, lacking, "external pillars that Brine lacks, so every pillar would fail",
		"supply them in the tree's _pillar, and run 'brine run saltutil.sync_pillar'")
}

func (e exam) cachedMinions(cache saltcache.Cache) {
	const subject = "minions"
	if kind := e.Opts.Text("cache"); kind != "localfs" {
		e.Note(doctor.Failed, subject, "set 'cache: localfs', restart Salt's master, and run saltutil.refresh_pillar and mine.update on every minion",
			"grains and the mine are in the cache %s, which is not imported: the mine would start empty", kind)
		return
	}
	ids, _ := pki.Registry{Dir: e.Opts.Text("pki_dir")}.List(pki.Accepted) // minionKeys has reported it
	minimum, _ := e.Opts.Get("minimum_auth_version").(int)
	var old, unknown, foreign []string
	mines := 0
	for _, id := range ids {
		grains := cache.Read(id, saltcache.Data).Dict("grains")
		switch version := grains.Text("saltversion"); {
		case version == "":
			unknown = append(unknown, id)
		case protocolOf(version) < minimum:
			old = append(old, id+" ("+version+")")
		}
		if kernel := grains.Text("kernel"); kernel != "" && kernel != "Linux" && kernel != "proxy" {
			foreign = append(foreign, id+" ("+kernel+")")
		}
		mines += min(cache.Read(id, saltcache.Mine).Len(), 1)
	}
	e.Pass(subject, "to be imported: the grains of %d, and the mines of %d", len(ids)-len(unknown), mines)
	e.noteIDs(doctor.Failed, subject, old, fmt.Sprintf("too old for minimum_auth_version %d, so they could not sign in", minimum),
		"move them to Brine first, or upgrade them to Salt 3006.12 or 3007.4; or set 'minimum_auth_version: 2' until then")
	e.noteIDs(doctor.Warned, subject, unknown, "of unknown version, as Salt has no grains of them",
		"run saltutil.refresh_pillar on them, or delete the keys of hosts that are gone")
	e.noteIDs(doctor.Warned, subject, foreign, "not on Linux, the only system on which Brine's minion is fully tested",
		"Brine's master serves Salt's minion there; on Windows, macOS or FreeBSD, read that system's page of the manual, and try Brine's on one host first")
}

// protocolOf returns the version of the protocol that a release of Salt speaks.
func protocolOf(release string) int {
	numbers := strings.FieldsFunc(release, func(r rune) bool { return r < '0' || r > '9' })
	numbers = append(numbers, "0", "0")
	major, _ := strconv.Atoi(numbers[0]) // they are digits
	minor, _ := strconv.Atoi(numbers[1])
	if major > 3007 || major == 3007 && minor >= 4 || major == 3006 && minor >= 12 {
		return 3
	}
	return 2
}

func sortedCounts(counts map[string]int) (items []string) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		items = append(items, name+" ("+value.Str(counts[name])+")")
	}
	return items
}
