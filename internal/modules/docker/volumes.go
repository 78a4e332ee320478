package docker

import (
	"context"

	"github.com/brine-project/brine/internal/docker"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

func volumes(d *Daemon) []*fn.Function {
	return []*fn.Function{
		looking(d, "volumes", Session.volumes, "Describe the volumes.", "filters='{dangling: true}'"),
		looking(d, "inspect_volume", inspector(docker.Volume), "Describe a volume.", "data"),
		acting(d, "create_volume", Session.createVolume, "Make a volume.", "data"),
		acting(d, "remove_volume", Session.removeVolume, "Remove a volume, with all that it holds.", "data"),
	}
}

type volumesArgs struct {
	Filters *value.Dict `arg:"filters" doc:"Docker's filters."`
}

func (s Session) volumes(ctx context.Context, a volumesArgs) (*value.Dict, error) {
	return s.Get(ctx, "/volumes", docker.Query("filters", docker.Filters(a.Filters)))
}

// VolumeArgs describe a volume.
type VolumeArgs struct {
	Name    string      `arg:"name,required" doc:"The volume."`
	Driver  string      `arg:"driver" doc:"Its driver; by default local."`
	Options value.Value `arg:"driver_opts" doc:"Options for the driver, used when the volume is made."`
}

func (s Session) createVolume(ctx context.Context, a VolumeArgs) (*value.Dict, error) {
	return s.CreateVolume(ctx, a.Name, a.Driver, a.Options)
}

func (s Session) removeVolume(ctx context.Context, a nameArgs) (bool, error) {
	_, err := s.Delete(ctx, docker.Volume, a.Name, nil)
	return true, err
}
