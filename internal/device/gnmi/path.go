package gnmi

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	pb "github.com/openconfig/gnmi/proto/gnmi"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// usualOrigin is that of a path that names none.
const usualOrigin = "openconfig"

// parsePath reads origin:name/name[key=value]/name. In a value, a backslash stands before ] and itself.
func parsePath(text string) (*pb.Path, error) {
	const keyPattern = `\[([^=\]]+)=((?:[^\]\\]|\\.)*)\]`
	step, key := regexp.MustCompile(`^([^/\[\]]+)((?:`+keyPattern+`)*)(?:/+|$)`), regexp.MustCompile(keyPattern)
	path, rest := &pb.Path{}, strings.TrimLeft(text, "/")
	if origin, after, found := strings.Cut(rest, ":"); found && !strings.ContainsAny(origin, "/[") {
		path.Origin, rest = origin, strings.TrimLeft(after, "/")
	}
	for rest != "" {
		parts := step.FindStringSubmatch(rest)
		if parts == nil {
			return nil, diag.Errorf(diag.Argument, diag.Pos{}, "the path '%s' cannot be read from '%s' on", text, rest).
				WithHint("write it as interfaces/interface[name=Ethernet1]/config")
		}
		elem := &pb.PathElem{Name: parts[1], Key: map[string]string{}}
		for _, pair := range key.FindAllStringSubmatch(parts[2], -1) {
			elem.Key[pair[1]] = strings.NewReplacer(`\\`, `\`, `\]`, `]`).Replace(pair[2])
		}
		path.Elem, rest = append(path.Elem, elem), rest[len(parts[0]):]
	}
	return path, nil
}

func parsePaths(texts []string) (paths []*pb.Path, err error) {
	paths = make([]*pb.Path, len(texts))
	for i, text := range texts {
		if paths[i], err = parsePath(text); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// liftOrigin moves the paths' origin to a prefix that has a path or an origin, where the specification (2.7) wants it.
func liftOrigin(prefix *pb.Path, paths []*pb.Path) error {
	if prefix.GetOrigin() == "" && len(prefix.GetElem()) == 0 {
		return nil
	}
	inherited := cmp.Or(prefix.GetOrigin(), usualOrigin)
	shared := cmp.Or(prefix.GetOrigin(), paths[0].GetOrigin(), usualOrigin)
	for _, path := range paths {
		if own := cmp.Or(path.GetOrigin(), inherited); own != shared {
			return diag.Errorf(diag.Argument, diag.Pos{}, "a call with a prefix can have one origin, and this has %s and %s", shared, own).
				WithHint("drop the prefix, and write each path whole")
		}
		prefix.Origin, path.Origin = cmp.Or(prefix.GetOrigin(), path.GetOrigin()), ""
	}
	return nil
}

// pathText is None for the root.
func pathText(path *pb.Path) value.Value {
	var steps []string
	for _, elem := range path.GetElem() {
		step := elem.GetName()
		for _, name := range slices.Sorted(maps.Keys(elem.GetKey())) {
			step += "[" + name + "=" + strings.NewReplacer(`\`, `\\`, `]`, `\]`).Replace(elem.GetKey()[name]) + "]"
		}
		steps = append(steps, step)
	}
	return orNone(strings.Join(steps, "/"))
}

func orNone(text string) value.Value {
	if text == "" {
		return nil
	}
	return text
}
