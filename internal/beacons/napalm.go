package beacons

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/brine-project/brine/internal/beacon"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// A deviceWatch is a getter of a network device, and what to look for in its answer.
type deviceWatch struct {
	function string
	args     bind.Args
	written  *value.Dict
	matches  matcher
}

type matcher func(value.Value) bool

func napalm(c beacon.Config) (beacon.Beacon, error) {
	var watches []deviceWatch
	for _, item := range c.Items.Items {
		for function, written := range item.(*value.Dict).All() {
			w, err := newDeviceWatch(value.Str(function), written)
			if err != nil {
				return nil, fmt.Errorf("the beacon %s, at %s: %w", c.Name, w.function, err)
			}
			watches = append(watches, w)
		}
	}
	return beacon.Func(func(ctx context.Context) (events []*value.Dict, failures error) {
		for _, w := range watches {
			found, err := w.look(ctx, c)
			events, failures = append(events, found...), errors.Join(failures, err)
		}
		return events, failures
	}), nil
}

func newDeviceWatch(function string, written value.Value) (w deviceWatch, err error) {
	fields, ok := written.(*value.Dict)
	if w.function = function; !ok {
		return w, fmt.Errorf("what to look for must be a mapping, not %s", value.Describe(written))
	}
	w.args, w.written = bind.Args{Positional: value.Listed(fields.Get("_args")), Keywords: fields.Dict("_kwargs").Clone()}, fields.Clone()
	w.written.Delete("_args")
	w.written.Delete("_kwargs")
	w.matches, err = newMatcher(w.written)
	return w, err
}

func (w deviceWatch) look(ctx context.Context, c beacon.Config) ([]*value.Dict, error) {
	result, err := c.Call(ctx, w.function, bind.Args{Positional: w.args.Positional, Keywords: w.args.Keywords.Copy()})
	reply, _ := result.(*value.Dict)
	if err != nil {
		return nil, err
	} else if !value.Truthy(reply.Get("result")) {
		return nil, fmt.Errorf("%s gave no result: %s", w.function, reply.Text("comment"))
	} else if !w.matches(reply.Get("out")) {
		return nil, nil
	}
	system, err := c.Call(ctx, "grains.get", bind.Positional("os"))
	return eventIf(true, "tag", value.Str(system)+"/"+w.function, "fun", w.function,
		"args", value.NewList(w.args.Positional...), "kwargs", w.args.Keywords, "data", reply, "match", w.written), err
}

// newMatcher returns one that a list satisfies if any of its items does.
func newMatcher(wanted value.Value) (_ matcher, err error) {
	var one matcher
	switch wanted := wanted.(type) {
	case *value.Dict:
		one, err = allKeys(wanted)
	case *value.List:
		one, err = anyOf(wanted.Items)
	case string:
		one, err = textOrBound(wanted)
	default:
		one = func(v value.Value) bool { return value.Equal(v, wanted) }
	}
	return func(v value.Value) bool { return v != nil && slices.ContainsFunc(value.Listed(v), one) }, err
}

func allKeys(wanted *value.Dict) (matcher, error) {
	var all []func(*value.Dict) bool
	for key, item := range wanted.All() {
		matches, err := newMatcher(item)
		if err != nil {
			return nil, err
		}
		all = append(all, func(d *value.Dict) bool {
			for own, v := range d.All() {
				if (key == "*" || value.Equal(own, key)) && matches(v) {
					return true
				}
			}
			return false
		})
	}
	return func(v value.Value) bool {
		d, _ := v.(*value.Dict)
		return !slices.ContainsFunc(all, func(holds func(*value.Dict) bool) bool { return !holds(d) })
	}, nil
}

func anyOf(wanted []value.Value) (_ matcher, err error) {
	each := make([]matcher, len(wanted))
	for i := 0; i < len(wanted) && err == nil; i++ {
		each[i], err = newMatcher(wanted[i])
	}
	return func(v value.Value) bool {
		return slices.ContainsFunc(each, func(matches matcher) bool { return matches(v) })
	}, err
}

// textOrBound takes wanted for a regular expression where it meets a text, and for a bound such as "> 5" where a number.
func textOrBound(wanted string) (matcher, error) {
	pattern, err := pyre.Compile(wanted, pyre.IgnoreCase, 0)
	bound := regexp.MustCompile(`^([<>]=?|[=!]=)\s*(-?[\d.]+)$`).FindStringSubmatch(wanted)
	return func(v value.Value) bool {
		if text, ok := v.(string); ok {
			match, _ := pattern.Match(text) // one that takes too long is none
			return match != nil
		}
		n, err := strconv.ParseFloat(value.Str(v), 64)
		if err != nil || bound == nil {
			return false
		}
		limit, _ := strconv.ParseFloat(bound[2], 64)
		return map[string]bool{"<": n < limit, "<=": n <= limit, ">": n > limit, ">=": n >= limit, "==": n == limit, "!=": n != limit}[bound[1]]
	}, err
}
