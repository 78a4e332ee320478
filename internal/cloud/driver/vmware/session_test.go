package vmware

import (
	"testing"
	"time"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/brine-project/brine/internal/value"
)

func TestAnIdleSessionIsKeptInUse(t *testing.T) {
	model := simulator.VPX()
	t.Cleanup(model.Remove)
	if err := model.Create(); err != nil {
		t.Fatal(err)
	}
	used := make(chan struct{}, 1)
	model.Map().Handler = func(_ *simulator.Context, method *simulator.Method) (mo.Reference, types.BaseMethodFault) {
		if method.Name == "CurrentTime" && len(used) == 0 {
			used <- struct{}{}
		}
		return nil, nil
	}
	server := model.Service.NewServer()
	t.Cleanup(server.Close)
	settings := value.DictOf("protocol", "http", "url", server.URL.Hostname(), "port", server.URL.Port(), "user", "dummy", "password", "dummy")
	opened, err := signIn(t.Context(), settings, 10*time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	defer opened.(*site).Close()
	select {
	case <-used:
	case <-time.After(30 * time.Second):
		t.Error("vCenter has heard nothing since the login")
	}
}
