package dummy

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

const running, stopped = "running", "stopped"

type serviceArgs struct {
	Name string `arg:"name,required" doc:"The service."`
	Sig  string `arg:"sig" doc:"Makes no difference."`
}

// Services returns the module service.
func (d *Device) Services() []*fn.Function {
	doc := fn.Docs("service")
	return []*fn.Function{
		fn.ReadOnly("get_all", d.listServices, doc("List the services.", "get_all")),
		fn.ReadOnly("list", d.listServices, doc("Another name for service.get_all.", "list")),
		fn.ReadOnly("status", d.status, doc("Report whether a service runs.", "status samba")),
		fn.ReadOnly("running", d.status, doc("Another name for service.status.", "running samba")),
		fn.ReadOnly("enabled", enabled, doc("Report whether a service starts at boot, as only redbull does.", "enabled samba")),
		fn.Acting("start", d.setter(running), doc("Start a service.", "start samba")),
		fn.Acting("stop", d.setter(stopped), doc("Stop a service.", "stop samba")),
		fn.Acting("restart", d.restart, doc("Restart a service.", "restart samba")),
	}
}

func (d *Device) listServices(context.Context, *fn.Job, fn.NoArgs) ([]string, error) {
	services, err := d.read("services")
	return services.Names(), err
}

func (d *Device) status(_ context.Context, _ *fn.Job, a serviceArgs) (bool, error) {
	services, err := d.read("services")
	return services.Text(a.Name) == running, err
}

func enabled(_ context.Context, _ *fn.Job, a serviceArgs) (bool, error) {
	return a.Name == "redbull", nil
}

func (d *Device) setter(status string) fn.Body[serviceArgs, string] {
	return func(_ context.Context, _ *fn.Job, a serviceArgs) (string, error) {
		_, err := d.edit("services", func(services *value.Dict) error {
			services.Set(a.Name, status)
			return nil
		})
		return status, err
	}
}

func (d *Device) restart(ctx context.Context, job *fn.Job, a serviceArgs) (bool, error) {
	_, err := d.setter(running)(ctx, job, a)
	return err == nil, err
}
