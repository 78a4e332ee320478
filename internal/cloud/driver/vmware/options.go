package vmware

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/value"
)

type machineOptions struct {
	Source       string      `arg:"clonefrom,required"`
	Datacenter   string      `arg:"datacenter"`
	Folder       string      `arg:"folder"`
	Cluster      string      `arg:"cluster"`
	Pool         string      `arg:"resourcepool"`
	Host         string      `arg:"host"`
	Datastore    string      `arg:"datastore"`
	CPUs         int         `arg:"num_cpus"`
	Cores        int         `arg:"cores_per_socket"`
	Memory       megabytes   `arg:"memory"`
	CPUHotAdd    *bool       `arg:"cpu_hot_add"`
	CPUHotRemove *bool       `arg:"cpu_hot_remove"`
	MemoryHotAdd *bool       `arg:"mem_hot_add"`
	Nested       *bool       `arg:"nested_hv"`
	Annotation   string      `arg:"annotation"`
	Extra        *value.Dict `arg:"extra_config"`
	Devices      devices     `arg:"devices"`
	PowerOn      bool        `arg:"power_on" default:"true"`
	Template     bool        `arg:"template,unsupported"`

	Customize bool     `arg:"customization" default:"true"`
	Spec      string   `arg:"customization_spec"`
	Domain    string   `arg:"domain"`
	DNS       []string `arg:"dns_servers"`
}

type megabytes int64

func (m *megabytes) UnmarshalValue(v value.Value) error {
	parts := regexp.MustCompile(`^(\d+(?:\.\d+)?) *(MB|GB)?$`).FindStringSubmatch(strings.ToUpper(value.Str(v)))
	if parts == nil {
		return errors.New("must be a size such as 512MB or 8GB")
	}
	amount, err := strconv.ParseFloat(parts[1], 64)
	if parts[2] == "GB" {
		amount *= 1024
	}
	*m = megabytes(amount)
	return err
}

type devices struct {
	Disks    labelled[disk]    `arg:"disk"`
	Adapters labelled[adapter] `arg:"network"`
}

func (d *devices) UnmarshalValue(v value.Value) error { return driver.DecodeNested(v, d) }

// labelled has devices by their labels, such as "Hard disk 1".
type labelled[T any] struct {
	labels  []string
	byLabel map[string]T
}

func (l *labelled[T]) UnmarshalValue(v value.Value) error {
	mapping, ok := v.(*value.Dict)
	if !ok {
		return errors.New("must map labels to devices")
	}
	l.labels, l.byLabel = mapping.Names(), map[string]T{}
	for label, settings := range mapping.All() {
		var device T
		if err := driver.DecodeNested(settings, &device); err != nil {
			return err
		}
		l.byLabel[value.Str(label)] = device
	}
	return nil
}

type disk struct {
	Gigabytes float64 `arg:"size,required"`
	Thin      *bool   `arg:"thin_provision"`
}

type adapter struct {
	Network  string   `arg:"name,required"`
	Switch   string   `arg:"switch_type" default:"standard"`
	Type     string   `arg:"adapter_type"`
	Address  string   `arg:"ip"`
	Mask     string   `arg:"subnet_mask"`
	Gateways []string `arg:"gateway"`
	Domain   string   `arg:"domain"`
}
