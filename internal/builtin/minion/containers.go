package minion

import (
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/docker"
	"github.com/brine-project/brine/internal/modules/kubernetes"
	"github.com/brine-project/brine/internal/state"
	dockerstates "github.com/brine-project/brine/internal/states/docker"
	kubernetesstates "github.com/brine-project/brine/internal/states/kubernetes"
)

func (w *wiring) docker() *docker.Daemon {
	return &docker.Daemon{Sources: w.host().sources, NoteSecret: w.secrets.Add}
}

func (w *wiring) clusters() *kubernetes.Clusters {
	return &kubernetes.Clusters{Sources: w.host().sources, NoteSecret: w.secrets.Add}
}

func containerModules(w *wiring) fn.Modules[*fn.Function] {
	return fn.Modules[*fn.Function]{
		"docker":     func() []*fn.Function { return docker.New(w.docker()) },
		"kubernetes": func() []*fn.Function { return kubernetes.New(w.clusters()) },
	}
}

func containerStates(w *wiring) fn.Modules[*state.Function] {
	all := dockerstates.Modules(w.host().machine, w.docker())
	all["kubernetes"] = func() []*state.Function { return kubernetesstates.New(w.host().machine, w.clusters()) }
	return all
}
