//go:build unix

package minion_test

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/diag"
	"github.com/rogpeppe/go-internal/txtar"
)

func TestOnlyTheFirstLostRequisitesCostASearch(t *testing.T) {
	tr := newTree(t, txtar.Parse([]byte(`-- salt/lost.sls --
{% for i in range(100) %}
state-{{ i }}: {test.nop: [{require_in: [{test: stale-{{ i }}}]}]}
{% endfor %}`)))
	report := tr.call("state.apply lost")
	if mistakes, hints := strings.Count(report, "refused:"), strings.Count(report, "did you mean"); mistakes != 100 || hints != diag.MostSuggestions {
		t.Errorf("%d mistakes with %d suggestions", mistakes, hints)
	}
}
