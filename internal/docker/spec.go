package docker

import (
	"cmp"
	"errors"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

func containerOptions() []option {
	rate := func(read form) form { return listOf(record("Path", "Rate", read, nil)) }
	mount := object("Target", "Source", "Type", "ReadOnly", "Consistency", "BindOptions", "VolumeOptions", "ImageOptions", "TmpfsOptions")
	return []option{
		{"command cmd", "Config.Cmd", command, inOrder},
		{"detach", "detach", flag, unchecked},
		{"domainname", "Config.Domainname", text, 0},
		{"entrypoint", "Config.Entrypoint", entrypoint, inOrder},
		{"environment env", "Config.Env", joined("="), 0},
		{"healthcheck", "Config.Healthcheck", healthcheck, 0},
		{"host_config", "host_config", mapping, unchecked},
		{"hostname", "Config.Hostname", text, daemons},
		{"labels label", "Config.Labels", labels, 0},
		{"log_driver", "log_driver", text, unchecked},
		{"log_opt", "log_opt", keyValues, unchecked},
		{"mac_address", "Config.MacAddress", text, daemons},
		{"network_disabled", "Config.NetworkDisabled", flag, 0},
		{"platform", "platform", text, unchecked},
		{"ports expose", "Config.ExposedPorts", exposedPorts, 0},
		{"stdin_open interactive", "Config.OpenStdin", flag, 0},
		{"stop_signal", "Config.StopSignal", text, 0},
		{"stop_timeout", "Config.StopTimeout", number, daemons},
		{"tty", "Config.Tty", flag, 0},
		{"user", "Config.User", text, 0},
		{"volumes volume", "Config.Volumes", volumes, 0},
		{"working_dir workdir", "Config.WorkingDir", absolutePath, 0},

		{"auto_remove rm", "HostConfig.AutoRemove", flag, 0},
		{"binds", "HostConfig.Binds", binds, 0},
		{"blkio_weight", "HostConfig.BlkioWeight", number, updatable},
		{"blkio_weight_device", "HostConfig.BlkioWeightDevice", listOf(record("Path", "Weight", number, nil)), 0},
		{"cap_add", "HostConfig.CapAdd", texts, 0},
		{"cap_drop", "HostConfig.CapDrop", texts, 0},
		{"cgroup_parent", "HostConfig.CgroupParent", text, daemons},
		{"cgroupns", "HostConfig.CgroupnsMode", text, daemons},
		{"cpu_period", "HostConfig.CpuPeriod", number, updatable},
		{"cpu_quota", "HostConfig.CpuQuota", number, updatable},
		{"cpu_rt_period", "HostConfig.CpuRealtimePeriod", number, updatable},
		{"cpu_rt_runtime", "HostConfig.CpuRealtimeRuntime", number, updatable},
		{"cpu_shares", "HostConfig.CpuShares", number, updatable},
		{"cpuset_cpus cpuset", "HostConfig.CpusetCpus", text, updatable},
		{"cpuset_mems", "HostConfig.CpusetMems", text, updatable},
		{"device_cgroup_rules", "HostConfig.DeviceCgroupRules", texts, 0},
		{"device_read_bps", "HostConfig.BlkioDeviceReadBps", rate(size), 0},
		{"device_read_iops", "HostConfig.BlkioDeviceReadIOps", rate(number), 0},
		{"device_requests", "HostConfig.DeviceRequests", listOf(object("Driver", "Count", "DeviceIDs", "Capabilities", "Options")), 0},
		{"device_write_bps", "HostConfig.BlkioDeviceWriteBps", rate(size), 0},
		{"device_write_iops", "HostConfig.BlkioDeviceWriteIOps", rate(number), 0},
		{"devices", "HostConfig.Devices", listOf(device), 0},
		{"dns", "HostConfig.Dns", texts, inOrder},
		{"dns_opt dns_option", "HostConfig.DnsOptions", texts, 0},
		{"dns_search", "HostConfig.DnsSearch", texts, inOrder},
		{"extra_hosts", "HostConfig.ExtraHosts", joined(":"), 0},
		{"group_add", "HostConfig.GroupAdd", texts, 0},
		{"init", "HostConfig.Init", flag, 0},
		{"ipc_mode ipc", "HostConfig.IpcMode", text, daemons},
		{"isolation", "HostConfig.Isolation", text, daemons},
		{"links", "HostConfig.Links", links, fleeting},
		{"log_config", "HostConfig.LogConfig", object("Type", "Config"), daemons},
		{"mem_limit memory", "HostConfig.Memory", size, updatable},
		{"mem_reservation", "HostConfig.MemoryReservation", size, updatable},
		{"mem_swappiness", "HostConfig.MemorySwappiness", number, daemons},
		{"memswap_limit memory_swap", "HostConfig.MemorySwap", size, daemons | updatable},
		{"mounts", "HostConfig.Mounts", listOf(mount), 0},
		{"nano_cpus", "HostConfig.NanoCpus", number, updatable},
		{"network_mode", "HostConfig.NetworkMode", text, 0},
		{"oom_kill_disable", "HostConfig.OomKillDisable", flag, 0},
		{"oom_score_adj", "HostConfig.OomScoreAdj", number, 0},
		{"pid_mode", "HostConfig.PidMode", text, 0},
		{"pids_limit", "HostConfig.PidsLimit", number, updatable},
		{"port_bindings publish", "HostConfig.PortBindings", portBindings, 0},
		{"privileged", "HostConfig.Privileged", flag, 0},
		{"publish_all_ports publish_all", "HostConfig.PublishAllPorts", flag, 0},
		{"read_only", "HostConfig.ReadonlyRootfs", flag, 0},
		{"restart_policy restart", "HostConfig.RestartPolicy", restartPolicy, fleeting},
		{"runtime", "HostConfig.Runtime", text, daemons},
		{"security_opt security_opts", "HostConfig.SecurityOpt", texts, daemons},
		{"shm_size", "HostConfig.ShmSize", size, daemons},
		{"storage_opt", "HostConfig.StorageOpt", keyValues, 0},
		{"sysctls sysctl", "HostConfig.Sysctls", keyValues, 0},
		{"tmpfs", "HostConfig.Tmpfs", tmpfs, 0},
		{"ulimits ulimit", "HostConfig.Ulimits", listOf(ulimit), daemons},
		{"userns_mode user_ns_mode", "HostConfig.UsernsMode", text, 0},
		{"uts_mode", "HostConfig.UTSMode", text, 0},
		{"volume_driver", "HostConfig.VolumeDriver", text, 0},
		{"volumes_from", "HostConfig.VolumesFrom", texts, 0},
	}
}

func restartPolicy(v value.Value) (value.Value, error) {
	if v == false { // how YAML reads no
		v = "no"
	}
	policies, err := listOf(record("Name", "MaximumRetryCount", number, 0))(v)
	if err != nil {
		return nil, err
	}
	if len(value.Listed(policies)) != 1 {
		return nil, errors.New("must be one policy, such as always or on-failure:5")
	}
	return value.Listed(policies)[0], nil
}

// A Spec is a container as it is declared.
type Spec struct {
	Image string
	// Platform is such as linux/arm64, or "" for the host's.
	Platform string
	// Networks are exactly those that it is to be on, with their endpoints. Nil leaves that to Docker.
	Networks *value.Dict

	fields *value.Dict // by their dotted names in a description
	detach bool
}

// NewSpec reads the arguments of a container. networks may be None.
func NewSpec(image string, networks value.Value, args *value.Dict, r Reading) (*Spec, error) {
	fields, err := r.read("container", containerOptions(), args)
	if err != nil {
		return nil, err
	}
	take := func(name string) value.Value {
		v, _ := fields.Delete(name)
		return v
	}
	s := &Spec{Image: image, fields: fields, Platform: fields.Text("platform"), detach: take("detach") == true}
	take("platform")
	for name, content := range AsDict(take("host_config")).All() {
		fields.Set("HostConfig."+value.Str(name), content)
	}
	if driver, options := take("log_driver"), take("log_opt"); (driver != nil || options != nil) && !fields.Has("HostConfig.LogConfig") {
		fields.Set("HostConfig.LogConfig", value.DictOf("Type", cmp.Or[value.Value](driver, "none"), "Config", AsDict(options).Clone()))
	}
	if bound := fields.Dict("HostConfig.PortBindings"); bound.Len() > 0 {
		exposed := fields.Dict("Config.ExposedPorts").Clone()
		for _, port := range bound.Keys() {
			exposed.Set(port, value.NewDict(0))
		}
		fields.Set("Config.ExposedPorts", exposed)
	}
	if networks != nil {
		if s.Networks, err = readNetworks(networks); err != nil {
			return nil, err
		}
	}
	return s, s.check(r)
}

func (s *Spec) check(r Reading) error {
	f := s.fields
	if f.Has("HostConfig.PortBindings") && f.Get("HostConfig.PublishAllPorts") == true {
		return refusal(f.Pos("HostConfig.PortBindings"), "port_bindings cannot be used when publish_all_ports=True")
	}
	if !r.ValidateIPs {
		return nil
	}
	addresses := map[string][]string{}
	for _, server := range value.Listed(f.Get("HostConfig.Dns")) {
		addresses["HostConfig.Dns"] = append(addresses["HostConfig.Dns"], value.Str(server))
	}
	for _, entry := range value.Listed(f.Get("HostConfig.ExtraHosts")) {
		_, address, _ := strings.Cut(value.Str(entry), ":")
		addresses["HostConfig.ExtraHosts"] = append(addresses["HostConfig.ExtraHosts"], address)
	}
	for _, hosts := range f.Dict("HostConfig.PortBindings").All() {
		for _, host := range value.Listed(hosts) {
			addresses["HostConfig.PortBindings"] = append(addresses["HostConfig.PortBindings"], cmp.Or(AsDict(host).Text("HostIp"), "::"))
		}
	}
	for _, field := range f.Names() {
		for _, address := range addresses[field] {
			if err := checkAddress(address); err != nil {
				return refusal(f.Pos(field), "%v", err)
			}
		}
	}
	return nil
}

// TakeAutoRemove reports whether the container was to remove itself, and leaves that to the caller.
func (s *Spec) TakeAutoRemove() bool {
	removes, _ := s.fields.Delete("HostConfig.AutoRemove")
	return removes == true
}

// body is the request that creates the container.
func (s *Spec) body(withRecord bool) *value.Dict {
	sections := nest(s.fields)
	body := sections.Dict("Config").Clone()
	attached := !s.detach && body.Get("OpenStdin") == true
	body.Update(value.DictOf("Image", s.Image, "HostConfig", sections.Dict("HostConfig").Clone(),
		"AttachStdout", !s.detach, "AttachStderr", !s.detach, "AttachStdin", attached, "StdinOnce", attached))
	if withRecord {
		marked := body.Dict("Labels").Clone()
		marked.Set(recordLabel, s.record())
		body.Set("Labels", marked)
	}
	return body
}
