package gce

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	compute "cloud.google.com/go/compute/apiv1"
	"cloud.google.com/go/compute/apiv1/computepb"

	"github.com/brine-project/brine/internal/value"
)

// publishers maps the first word of a public image's name to the project that has it.
func publishers() map[string]string {
	return map[string]string{
		"almalinux": "almalinux-cloud", "centos": "centos-cloud", "cos": "cos-cloud", "debian": "debian-cloud",
		"rhel": "rhel-cloud", "rocky": "rocky-linux-cloud", "sles": "suse-cloud", "ubuntu": "ubuntu-os-cloud",
	}
}

// findImage takes a path, or the name of an image or a family, in the project or a public one.
func (s *site) findImage(ctx context.Context, name string) (link string, _ error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	projects := []string{s.Project}
	if first, _, _ := strings.Cut(name, "-"); publishers()[first] != "" {
		projects = append(projects, publishers()[first])
	}
	for _, project := range projects {
		image, err := s.images.Get(ctx, &computepb.GetImageRequest{Project: project, Image: name}, patient())
		if isMissing(err) {
			image, err = s.images.GetFromFamily(ctx, &computepb.GetFromFamilyImageRequest{Project: project, Family: name}, patient())
		}
		if !isMissing(err) {
			return image.GetSelfLink(), err
		}
	}
	return "", fmt.Errorf("there is no image or family '%s' in %s: give its path, as in projects/PROJECT/global/images/NAME", name, strings.Join(projects, " or "))
}

func (s *site) Images(ctx context.Context) (*value.Dict, error) {
	all := &value.Dict{}
	for _, project := range append([]string{s.Project}, slices.Sorted(maps.Values(publishers()))...) {
		err := each(s.images.List(ctx, &computepb.ListImagesRequest{Project: project}, patient()).All(), func(i *computepb.Image) {
			if state := i.GetDeprecated().GetState(); state == "" || state == "ACTIVE" {
				all.Set(i.GetName(), value.DictOf("name", i.GetName(), "family", i.GetFamily(), "project", project, "description", i.GetDescription()))
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *site) Sizes(ctx context.Context) (*value.Dict, error) {
	all := &value.Dict{}
	zones := s.sizes.AggregatedList(ctx, &computepb.AggregatedListMachineTypesRequest{Project: s.Project}, patient())
	return all, each(zones.All(), func(zone compute.MachineTypesScopedListPair) {
		for _, t := range zone.Value.GetMachineTypes() {
			all.Set(t.GetName(), value.DictOf("name", t.GetName(), "cores", int(t.GetGuestCpus()), "ram", int(t.GetMemoryMb())))
		}
	})
}

func (s *site) Locations(ctx context.Context) (*value.Dict, error) {
	all := &value.Dict{}
	return all, each(s.zones.List(ctx, &computepb.ListZonesRequest{Project: s.Project}, patient()).All(), func(z *computepb.Zone) {
		all.Set(z.GetName(), value.DictOf("name", z.GetName(), "status", z.GetStatus()))
	})
}
