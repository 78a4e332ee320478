//go:build unix

package minion_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// In random graphs without cycles, whatever the order options and the form of
// each requisite, every state runs once, and after all that it depends on.
func TestOrderHonoursEveryRequisite(t *testing.T) {
	const states, graphs = 12, 100
	kinds := []string{"require", "watch", "onchanges", "onfail", "require_any", "watch_any", "onchanges_any", "onfail_any", "onfail_all"}
	random := rand.New(rand.NewPCG(1, 2))
	for range graphs {
		arguments := make([]map[string][]string, states)
		for i := range arguments {
			arguments[i] = map[string][]string{}
		}
		var edges [][2]int
		for range 2 * states {
			first, then, k := random.IntN(states), random.IntN(states), random.IntN(len(kinds))
			if first >= then {
				continue
			}
			edges = append(edges, [2]int{first, then})
			kind, on, names := kinds[k], then, first
			if k < 4 && random.IntN(2) == 0 {
				kind, on, names = kind+"_in", first, then
			}
			form := []string{"{test: s%d}", "s%d", "{test: name%d}"}[random.IntN(3)]
			arguments[on][kind] = append(arguments[on][kind], fmt.Sprintf(form, names))
		}
		var sls strings.Builder
		for _, i := range random.Perm(states) {
			function := []string{"nop", "succeed_with_changes", "fail_without_changes"}[random.IntN(3)]
			fmt.Fprintf(&sls, "s%d:\n  test.%s:\n    - name: name%d\n    - order: %d\n", i, function, i, random.IntN(5))
			for kind, refs := range arguments[i] {
				fmt.Fprintf(&sls, "    - %s: [%s]\n", kind, strings.Join(refs, ", "))
			}
		}
		got := newTree(t, txtar.Parse([]byte("-- salt/g.sls --\n"+sls.String()))).call("state.apply g")
		results, _, _ := strings.Cut(got, "\nwarning")
		ran := strings.Fields(results)
		turn := func(i int) int {
			return slices.IndexFunc(ran, func(word string) bool { return strings.HasPrefix(word, fmt.Sprintf("s%d:", i)) })
		}
		for _, edge := range edges {
			if len(ran) != states || turn(edge[0]) < 0 || turn(edge[0]) > turn(edge[1]) {
				t.Fatalf("s%d must run before s%d:\n%s\n%s", edge[0], edge[1], got, sls.String())
			}
		}
	}
}
