package output

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// Summary names the outputter that needs all minions' results at once.
const Summary = "summary"

// grouped shows each distinct outcome once, under the minions that had it, the commonest first.
func (p *printer) grouped(data value.Value) {
	results, ok := data.(*value.Dict)
	if !ok {
		p.nested(data, 0, "")
		return
	}
	groups := map[string][]string{}
	for _, e := range sorted(results) {
		alone := &printer{opts: p.opts, colours: p.colours, neutralise: p.neutralise, failed: p.failed}
		alone.nested(gist(e.Value), 4, "")
		groups[alone.String()] = append(groups[alone.String()], value.Str(e.Key))
	}
	for _, text := range slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		return cmp.Or(len(groups[b])-len(groups[a]), strings.Compare(groups[a][0], groups[b][0]))
	}) {
		heading := fmt.Sprintf("%d minion", len(groups[text]))
		if len(groups[text]) > 1 {
			heading += "s"
		}
		if p.failed {
			heading += " failed"
		}
		p.nested(heading+": "+strings.Join(groups[text], ", "), 0, "")
		p.WriteString(text)
	}
}

// gist leaves out of a result what differs between minions that fared alike, such as times.
func gist(result value.Value) value.Value {
	if text, _ := result.(string); strings.HasPrefix(text, "Minion did not return") {
		first, _, _ := strings.Cut(text, "\n")
		return first
	}
	run, _ := result.(*value.Dict)
	var lines []string
	for _, tag := range run.Names() {
		parts, state := strings.Split(tag, "_|-"), run.Dict(tag)
		if len(parts) < 4 || !state.Has("result") {
			return result
		}
		name := fmt.Sprintf("%s (%s.%s)", parts[1], parts[0], parts[len(parts)-1])
		switch {
		case state.Get("result") == false:
			lines = append(lines, "Failed: "+name+": "+value.Str(state.Get("comment")))
		case state.Get("result") == nil:
			lines = append(lines, "Would change: "+name)
		case value.Truthy(state.Get("changes")):
			lines = append(lines, "Changed: "+name)
		}
	}
	if run.Len() == 0 {
		return result
	}
	slices.Sort(lines)
	return strings.Join(append(lines, fmt.Sprintf("Unchanged: %d", run.Len()-len(lines))), "\n")
}
