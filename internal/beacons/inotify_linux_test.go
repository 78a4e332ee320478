package beacons

import (
	"fmt"
	"os"
	"testing"

	"github.com/brine-project/brine/internal/beacon"
	"github.com/brine-project/brine/internal/value"
)

func TestInotifyFollowsNewFoldersAndLeavesOutWhatIsExcluded(t *testing.T) {
	dir := t.TempDir()
	b, err := build(t, nil, "inotify", fmt.Sprintf("[files: {%s: {mask: [create], auto_add: true, exclude: ['*.swp']}}]", dir), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	next := func(path, change string) {
		t.Helper()
		var events []*value.Dict
		for err == nil && len(events) == 0 {
			<-b.(beacon.Waker).Ready()
			events, err = b.Poll(t.Context())
		}
		if len(events) != 1 || events[0].Text("path") != dir+path || events[0].Text("change") != change {
			t.Fatalf("want %s of %s, got %s, %v", change, path, value.Repr(value.From(events)), err)
		}
	}
	if _, err = b.Poll(t.Context()); err == nil {
		err = os.Mkdir(dir+"/new", 0o700)
	}
	next("/new", "IN_CREATE|IN_ISDIR")
	write(t, dir+"/new/a.swp", "")
	write(t, dir+"/new/a", "")
	next("/new/a", "IN_CREATE")
}
