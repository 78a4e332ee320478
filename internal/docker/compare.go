package docker

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
)

// recordLabel holds a digest of each setting that a container was declared with. It tells what a description
// cannot: whether a value is the daemon's default or a setting since dropped, and that a setting which the
// daemon rewrote, or discarded for want of support in the kernel, has not changed.
const recordLabel = "brine.declared"

func digest(v value.Value) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(jsonOf(v)))) }

func (s *Spec) record() string {
	record := url.Values{}
	for _, o := range s.compared() {
		if declared, ok := s.fields.Lookup(o.field); ok {
			record.Set(o.field, digest(o.plain(declared)))
		}
	}
	return record.Encode()
}

// compared lists the settings that Brine knows, and any others that host_config gives.
func (s *Spec) compared() []option {
	all := slices.DeleteFunc(containerOptions(), func(o option) bool { return o.marks&unchecked != 0 })
	for _, field := range s.fields.Names() {
		if !slices.ContainsFunc(all, func(o option) bool { return o.field == field }) {
			all = append(all, option{field: field, marks: daemons})
		}
	}
	return all
}

// Differences returns {section: {setting: {old, new}}} for a container that was made of image. It creates nothing to compare with.
func (s *Spec) Differences(container, image *value.Dict) *value.Dict {
	container = container.Copy()
	recorded, _ := container.Dict("Config").Dict("Labels").Clone().Delete(recordLabel)
	record, _ := url.ParseQuery(value.Str(cmp.Or[value.Value](recorded, ""))) // what cannot be read counts as not recorded
	changes := value.NewDict(0)
	for _, o := range s.compared() {
		old, wanted := at(container, o.field), s.withImage(o.field, image)
		switch o.field {
		case "Config.Labels":
			old, wanted = without(old, recordLabel), without(wanted, recordLabel)
		case "Config.Volumes": // Salt declares a volume for each bind, which changes nothing
			old, wanted = without(old, bindTargets(container)...), without(wanted, bindTargets(container)...)
		}
		if s.differs(o, o.plain(old), o.plain(wanted), record.Get(o.field), recorded != nil) {
			if o.field == "Config.Env" {
				old, wanted = withoutCredentials(old, old), withoutCredentials(wanted, old)
			}
			changes.Set(o.field, value.DictOf("old", old, "new", wanted))
		}
	}
	return nest(changes)
}

// withoutCredentials masks the variables whose names say that they are secret. Those that former lacks, or has otherwise, say so.
func withoutCredentials(environment, former value.Value) value.Value {
	return mapped(environment, func(entry value.Value) value.Value {
		name, _, isSet := strings.Cut(value.Str(entry), "=")
		ends := func(ending string) bool { return strings.HasSuffix(strings.ToUpper(name), ending) }
		switch {
		case !isSet || !slices.ContainsFunc([]string{"PASSWORD", "PASSWD", "PASS", "PASSPHRASE", "_PWD", "SECRET", "TOKEN", "KEY"}, ends):
			return entry
		case value.Contains(value.Listed(former), entry):
			return name + "=" + secret.Mask
		}
		return name + "=" + secret.Mask + " (changed)"
	})
}

func (s *Spec) differs(o option, old, wanted value.Value, recorded string, hasRecord bool) bool {
	declared, isDeclared := s.fields.Lookup(o.field)
	switch {
	case !isDeclared && o.marks&daemons != 0:
		return recorded != ""
	case isDeclared && recorded == digest(o.plain(declared)):
		couldDrift := o.marks&fleeting != 0 || o.marks&updatable != 0 && old != nil // a limit that is None was discarded
		return couldDrift && !value.Equal(old, wanted)
	case o.marks&daemons != 0 && recorded != "":
		return true
	case o.marks&daemons != 0 && (!hasRecord || wanted != nil):
		return !covers(old, wanted)
	}
	return !value.Equal(old, wanted)
}

// covers reports whether have holds all of want, to which the daemon may have added its defaults.
func covers(have, want value.Value) bool {
	switch want := want.(type) {
	case *value.Dict:
		return !slices.ContainsFunc(want.Names(), func(key string) bool { return !covers(AsDict(have).Get(key), want.Get(key)) })
	case *value.List:
		return !slices.ContainsFunc(want.Items, func(item value.Value) bool { return !value.Contains(value.Listed(have), item) })
	}
	return value.Equal(have, want)
}

// withImage returns a setting as a new container would have it: the daemon fills in what the image has.
func (s *Spec) withImage(field string, image *value.Dict) value.Value {
	declared, inherited := s.fields.Get(field), at(image, field)
	switch field {
	case "Config.Env":
		own, _ := pairs(declared, "=", func(string) value.Value { return nil })
		all := slices.Clone(value.Listed(declared))
		for _, entry := range value.Listed(inherited) {
			if name, _, _ := strings.Cut(value.Str(entry), "="); !own.Has(name) {
				all = append(all, entry)
			}
		}
		return value.NewList(all...)
	case "Config.Labels", "Config.Volumes", "Config.ExposedPorts", "Config.Healthcheck":
		all := AsDict(inherited).Clone()
		all.Update(AsDict(declared))
		return all
	case "Config.Cmd":
		if entry := value.Listed(s.fields.Get("Config.Entrypoint")); len(entry) > 0 {
			return declared
		}
	case "Config.Entrypoint", "Config.User", "Config.WorkingDir", "Config.StopSignal":
	default:
		return declared
	}
	if value.Truthy(declared) {
		return declared
	}
	return inherited
}

func without(v value.Value, keys ...string) value.Value {
	rest := AsDict(v).Clone()
	for _, key := range keys {
		rest.Delete(key)
	}
	return rest
}

func bindTargets(container *value.Dict) (targets []string) {
	for _, bind := range value.Listed(at(container, "HostConfig.Binds")) {
		if parts := strings.Split(value.Str(bind), ":"); len(parts) > 1 {
			targets = append(targets, parts[1])
		}
	}
	return targets
}

// plain gives one spelling to the values of a setting that mean the same. Any that means "not set" is None.
func (o option) plain(v value.Value) value.Value {
	switch o.field {
	case "HostConfig.NetworkMode":
		if v == "default" || v == "bridge" {
			return nil
		}
	case "HostConfig.RestartPolicy":
		if v = withoutBlanks(v); AsDict(v).Text("Name") == "no" {
			return nil
		}
	case "HostConfig.CapAdd", "HostConfig.CapDrop":
		v = mapped(v, func(name value.Value) value.Value {
			return strings.TrimPrefix(strings.ToUpper(value.Str(name)), "CAP_")
		})
	case "HostConfig.Links": // the daemon writes /db:/web/alias
		v = mapped(v, func(link value.Value) value.Value {
			target, alias := cutLast(value.Str(link))
			return path.Base(target) + ":" + path.Base(alias)
		})
	case "HostConfig.Mounts", "HostConfig.DeviceRequests":
		v = mapped(v, withoutBlanks)
	case "HostConfig.LogConfig", "Config.Healthcheck":
		v = withoutBlanks(v)
	case "Config.Entrypoint":
		if value.Equal(v, value.NewList("")) {
			return nil
		}
	case "MacAddress":
		if address, ok := v.(string); ok {
			v = strings.ToLower(address)
		}
	case "Config.WorkingDir":
		if value.Truthy(v) {
			v = path.Clean(value.Str(v))
		}
	}
	if items, listed := value.Sequence(v); listed && o.marks&inOrder == 0 {
		v = value.NewList(slices.SortedFunc(slices.Values(items), func(a, b value.Value) int { return cmp.Compare(jsonOf(a), jsonOf(b)) })...)
	}
	if !value.Truthy(v) && (v != 0 || o.marks&daemons == 0) {
		return nil
	}
	return v
}

func mapped(v value.Value, change func(value.Value) value.Value) value.Value {
	list := value.NewList()
	for _, item := range value.Listed(v) {
		list.Append(change(item))
	}
	return list
}

func withoutBlanks(v value.Value) value.Value {
	rest := value.NewDict(0)
	for key, content := range AsDict(v).All() {
		if value.Truthy(content) {
			rest.Set(key, content)
		}
	}
	return rest
}
