package grains

import (
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"time"

	hostgrains "github.com/brine-project/brine/internal/grains"
	"github.com/brine-project/brine/internal/value"
)

func TestJobsThatSetGrainsAtOnceLoseNone(t *testing.T) {
	const jobs = 8
	dir := t.TempDir()
	opts := value.DictOf("conf_file", filepath.Join(dir, "minion"), "config_dir", dir, "cachedir", dir)
	var group sync.WaitGroup
	for i := range jobs {
		group.Go(func() {
			if err := editFile(t.Context(), opts, func(grains *value.Dict) { time.Sleep(time.Millisecond); grains.Set(fmt.Sprint("g", i), i) }); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if saved, err := hostgrains.ReadFile(opts); err != nil || saved.Len() != jobs {
		t.Errorf("the file holds %s, %v", value.Repr(saved), err)
	}
}
