package check

import (
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/render/filters"
)

func TestTheListsOfWhatIsPureNameOnlyWhatOnlyReads(t *testing.T) {
	functions, _, err := minion.Builtins(minion.Environment{Opts: config.Defaults(config.Minion), Files: &files{}, Log: slog.Default()})
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq(pureFunctions + pureForAMinion) {
		if f, ok := functions.Find(name); !ok || !f.ReadOnly && !strings.HasPrefix(name, "log.") {
			t.Errorf("%s does not exist, or may act", name)
		}
	}
	lib := filters.Language().Library
	for name := range strings.FieldsSeq(pureAdditions) {
		if lib.Filters[name] == nil && lib.Tests[name] == nil && lib.Globals[name] == nil {
			t.Errorf("there is no filter, test or global %s", name)
		}
		if slices.Contains([]string{"dns_check", "file_hashsum", "get_uid", "http_query", "list_files", "which"}, name) {
			t.Errorf("%s looks at the host", name)
		}
	}
}
