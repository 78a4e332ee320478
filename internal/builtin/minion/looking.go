package minion

import (
	"os"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/dig"
	"github.com/brine-project/brine/internal/modules/disk"
	"github.com/brine-project/brine/internal/modules/ps"
	"github.com/brine-project/brine/internal/modules/status"
)

// lookingModules are those for looking around a host.
func lookingModules(w *wiring) fn.Modules[*fn.Function] {
	return fn.Modules[*fn.Function]{
		"dig":     func() []*fn.Function { return dig.New("dig") },
		"disk":    disk.New,
		"dnsutil": func() []*fn.Function { return dig.New("dnsutil") },
		"ps":      func() []*fn.Function { return ps.New(os.DirFS("/proc"), w.host().accounts) },
		"status":  func() []*fn.Function { return status.New(os.DirFS("/proc")) },
	}
}
