package docker

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// A form reads an argument, as Salt or docker-py takes it, into what the API takes. Its
// error reads on from the argument's name, and quotes no value that may be a secret.
type form func(value.Value) (value.Value, error)

func flag(v value.Value) (value.Value, error) { return value.Truthy(v), nil }

func text(v value.Value) (value.Value, error) {
	if items, _ := value.Sequence(v); len(items) == 1 { // as docker-formula's example has its domainname
		v = items[0]
	}
	switch v.(type) {
	case *value.Dict, *value.List, value.Tuple:
		return nil, fmt.Errorf("must be a string, not %s", value.Describe(v))
	}
	return value.Str(v), nil
}

func number(v value.Value) (value.Value, error) {
	n, err := strconv.Atoi(strings.TrimSpace(value.Str(v)))
	if err != nil {
		return nil, fmt.Errorf("must be a whole number, not %s", value.Repr(v))
	}
	return n, nil
}

// size reads a number of bytes, perhaps with a unit: 512m, 1.5GB.
func size(v value.Value) (value.Value, error) {
	spelt := strings.TrimSuffix(strings.ToLower(value.Str(v)), "b")
	digits := strings.TrimRight(spelt, "kmg")
	n, err := strconv.ParseFloat(digits, 64)
	power := slices.Index([]string{"", "k", "m", "g"}, spelt[len(digits):])
	if err != nil || power < 0 || !(math.Abs(n) < 1<<53) {
		return nil, fmt.Errorf("must be a number of bytes, perhaps with k, m or g, not %s", value.Repr(v))
	}
	return int(math.Ldexp(n, 10*power)), nil
}

func absolutePath(v value.Value) (value.Value, error) {
	if !path.IsAbs(value.Str(v)) {
		return nil, fmt.Errorf("must be an absolute path, not %s", value.Repr(v))
	}
	return value.Str(v), nil
}

// mappingIn returns a mapping, or the one that a list of mappings makes up, or nil.
func mappingIn(v value.Value) *value.Dict {
	items := value.Listed(v)
	if len(items) == 0 || slices.ContainsFunc(items, func(item value.Value) bool { return AsDict(item) == nil }) {
		return nil
	}
	return repacked(v)
}

func mapping(v value.Value) (value.Value, error) {
	if d := mappingIn(v); d != nil {
		return d, nil
	}
	return nil, fmt.Errorf("must be a mapping, not %s", value.Describe(v))
}

// Items reads a list, or a text with commas between its items.
func Items(v value.Value) (items []value.Value) {
	joined, ok := v.(string)
	if !ok || joined == "" {
		return slices.DeleteFunc(slices.Clone(value.Listed(v)), func(item value.Value) bool { return item == "" })
	}
	for item := range strings.SplitSeq(joined, ",") {
		items = append(items, strings.TrimSpace(item))
	}
	return items
}

func listOf(item form) form {
	return func(v value.Value) (value.Value, error) {
		list := value.NewList()
		for _, given := range Items(v) {
			read, err := item(given)
			if err != nil {
				return nil, fmt.Errorf("has an item that %w", err)
			}
			list.Append(read)
		}
		return list, nil
	}
}

func texts(v value.Value) (value.Value, error) { return listOf(text)(v) }

func command(v value.Value) (value.Value, error) {
	words, listed := value.Sequence(v)
	if !listed {
		if _, err := text(v); err != nil {
			return nil, err
		}
		split, err := proc.Split(value.Str(v))
		if err != nil {
			return nil, fmt.Errorf("cannot be split into words: %w", err)
		}
		return value.Strings(split), nil
	}
	list := value.NewList()
	for _, word := range words {
		list.Append(value.Str(word))
	}
	return list, nil
}

// entrypoint takes an empty one, as the API does, to clear the image's.
func entrypoint(v value.Value) (value.Value, error) {
	if !value.Truthy(v) {
		return value.NewList(""), nil
	}
	return command(v)
}

// pairs reads a mapping, or items that are mappings or texts with the delimiter. bare is the value of a text without it, if that is allowed.
func pairs(v value.Value, delimiter string, bare func(key string) value.Value) (*value.Dict, error) {
	all := value.NewDict(0)
	for i, item := range Items(v) {
		if d := AsDict(item); d != nil {
			for key, content := range d.All() {
				if content != nil {
					content = value.Str(content)
				}
				all.Set(value.Str(key), content)
			}
		} else if key, content, ok := strings.Cut(value.Str(item), delimiter); ok {
			all.Set(strings.TrimSpace(key), strings.TrimSpace(content))
		} else if bare != nil {
			all.Set(key, bare(key))
		} else {
			return nil, fmt.Errorf("has an item (number %d) that is not a key%svalue pair", i+1, delimiter)
		}
	}
	return all, nil
}

func keyValues(v value.Value) (value.Value, error) { return textMap(pairs(v, "=", nil)) }

func labels(v value.Value) (value.Value, error) {
	return textMap(pairs(v, "=", func(string) value.Value { return "" }))
}

func tmpfs(v value.Value) (value.Value, error) {
	return textMap(pairs(value.NewList(value.Listed(v)...), ":", func(string) value.Value { return "" }))
}

func textMap(d *value.Dict, err error) (value.Value, error) {
	for _, key := range d.Names() {
		d.Set(key, d.Text(key))
	}
	return d, err
}

// joined reads pairs, and gives them as a list of texts.
func joined(delimiter string) form {
	return func(v value.Value) (value.Value, error) {
		all, err := pairs(v, delimiter, nil)
		list := value.NewList()
		for _, key := range all.Names() {
			if all.Get(key) != nil {
				key += delimiter + all.Text(key)
			}
			list.Append(key)
		}
		return list, err
	}
}

func links(v value.Value) (value.Value, error) {
	all, err := pairs(v, ":", func(name string) value.Value { return name })
	if err != nil {
		return nil, err
	}
	return joined(":")(all)
}

func volumes(v value.Value) (value.Value, error) {
	paths, err := listOf(absolutePath)(v)
	set := value.NewDict(0)
	for _, p := range value.Listed(paths) {
		set.Set(p, value.NewDict(0))
	}
	return set, err
}

func binds(v value.Value) (value.Value, error) {
	if mappingIn(v) == nil {
		return texts(v)
	}
	list := value.NewList()
	for source, target := range mappingIn(v).All() {
		mode := "rw"
		if how := AsDict(target); how != nil {
			if value.Truthy(how.Get("ro")) {
				mode = "ro"
			} else if how.Has("mode") {
				mode = how.Text("mode")
			}
			if how.Has("propagation") {
				mode += "," + how.Text("propagation")
			}
			target = how.Text("bind")
		}
		list.Append(value.Str(source) + ":" + value.Str(target) + ":" + mode)
	}
	return list, nil
}

// record reads a mapping as it is, or a text whose parts between colons are the named fields. The last is read by its form.
func record(first, second string, last form, fallback value.Value) form {
	return func(v value.Value) (value.Value, error) {
		if AsDict(v) != nil {
			return v, nil
		}
		head, tail, whole := strings.Cut(value.Str(v), ":")
		if !whole && fallback == nil {
			return nil, fmt.Errorf("must be %s:%s, not %s", first, second, value.Repr(v))
		} else if !whole {
			return value.DictOf(first, head, second, fallback), nil
		}
		read, err := last(strings.TrimSpace(tail))
		return value.DictOf(first, strings.TrimSpace(head), second, read), err
	}
}

func device(v value.Value) (value.Value, error) {
	if AsDict(v) != nil {
		return v, nil
	}
	parts := strings.Split(value.Str(v), ":")
	if len(parts) > 3 {
		return nil, fmt.Errorf("must be host path[:container path[:permissions]], not %s", value.Repr(v))
	}
	parts = append(parts, []string{"", parts[0], "rwm"}[len(parts):]...)
	return value.DictOf("PathOnHost", parts[0], "PathInContainer", parts[1], "CgroupPermissions", parts[2]), nil
}

func ulimit(v value.Value) (value.Value, error) {
	if AsDict(v) != nil {
		return capitalised(v)
	}
	name, limits, _ := strings.Cut(value.Str(v), "=")
	softText, hardText, both := strings.Cut(limits, ":")
	if !both {
		hardText = softText
	}
	soft, softErr := number(softText)
	hard, hardErr := number(hardText)
	if softErr != nil || hardErr != nil {
		return nil, fmt.Errorf("must be name=soft[:hard], not %s", value.Repr(v))
	}
	return value.DictOf("Name", strings.TrimSpace(name), "Soft", soft, "Hard", hard), nil
}

// capitalised reads a mapping whose keys are the API's, or docker-py's spelling of them: start_period for StartPeriod.
func capitalised(v value.Value) (value.Value, error) {
	v, err := mapping(v)
	if err != nil {
		return nil, err
	}
	fields := value.NewDict(0)
	for key, content := range AsDict(v).All() {
		var name string
		for word := range strings.FieldsFuncSeq(value.Str(key), func(r rune) bool { return r == '_' }) {
			name += strings.ToUpper(word[:1]) + word[1:]
		}
		fields.Set(name, content)
	}
	return fields, nil
}

// object is capitalised for a mapping that may have only some keys, as the daemon passes over any other.
func object(keys ...string) form {
	return func(v value.Value) (value.Value, error) {
		fields, err := capitalised(v)
		for _, key := range AsDict(fields).Names() {
			if !slices.ContainsFunc(keys, func(known string) bool { return strings.EqualFold(known, key) }) {
				return nil, fmt.Errorf("has the key %s, which is none of %s", key, strings.Join(keys, ", "))
			}
		}
		return fields, err
	}
}

func healthcheck(v value.Value) (value.Value, error) {
	check, err := object("Test", "Interval", "Timeout", "Retries", "StartPeriod", "StartInterval")(v)
	if line := AsDict(check).Text("Test"); line != "" {
		AsDict(check).Set("Test", value.NewList("CMD-SHELL", line))
	}
	return check, err
}

func checkAddress(address string) error {
	if _, err := netip.ParseAddr(address); err != nil && address != "host-gateway" {
		return errors.New("'" + address + "' is not a valid IP address")
	}
	return nil
}
