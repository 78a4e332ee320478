package nornir

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

const (
	lookupsAtOnce = 64
	lookupTimeout = 2 * time.Second
)

// Words is a list, or a text with commas. It is nil when it was not given.
type Words []string

// UnmarshalValue implements bind.Unmarshaler.
func (w *Words) UnmarshalValue(v value.Value) error {
	*w = Words{}
	if text, ok := v.(string); ok {
		for word := range strings.SplitSeq(text, ",") {
			if word = strings.TrimSpace(word); word != "" {
				*w = append(*w, word)
			}
		}
		return nil
	}
	for _, item := range value.Listed(v) {
		if _, mapping := item.(*value.Dict); mapping {
			return errors.New("must be a list of words, or a text with commas between them")
		}
		*w = append(*w, value.Str(item))
	}
	return nil
}

// Filters choose hosts. Several intersect, and the items of one are alternatives.
type Filters struct {
	Object    []*value.Dict `arg:"FO,keyword" doc:"Hosts that pass these tests of their fields, such as {role: edge}."`
	Glob      Words         `arg:"FB,keyword" doc:"Hosts whose name matches a glob."`
	Hostname  Words         `arg:"FH,keyword" doc:"Hosts whose hostname matches a glob."`
	Contains  Words         `arg:"FC,keyword" doc:"Hosts whose name contains a text."`
	Regexp    []string      `arg:"FR,keyword" doc:"Hosts whose name holds a match of a regular expression."`
	Group     []string      `arg:"FG,keyword" doc:"Hosts in a group."`
	Prefix    Words         `arg:"FP,keyword" doc:"Hosts whose address is in a prefix."`
	List      Words         `arg:"FL,keyword" doc:"Hosts of these names."`
	Platform  Words         `arg:"FM,keyword" doc:"Hosts whose platform matches a glob."`
	Exclude   Words         `arg:"FX,keyword" doc:"Leave out hosts whose name matches a glob."`
	Tags      Words         `arg:"FT,keyword" doc:"Hosts with one of these tags."`
	Otherwise bool          `arg:"FN,keyword" doc:"Take the hosts that the other filters leave."`
}

// Choose returns the hosts that pass, in the inventory's order. It heeds nornir_filter_required.
func (d *Devices) Choose(ctx context.Context, f Filters) ([]Host, error) {
	s := d.current.Load()
	hosts, filtered, err := s.choose(ctx, f)
	if err == nil && !filtered && s.settings.FilterRequired {
		return nil, diag.Errorf(diag.Argument, diag.Pos{}, "this proxy has nornir_filter_required, and no filter was given").WithHint("add FB='*' for every host")
	}
	return hosts, err
}

// Select is Choose for a look at the inventory, which needs no filter.
func (d *Devices) Select(ctx context.Context, f Filters) ([]Host, error) {
	hosts, _, err := d.current.Load().choose(ctx, f)
	return hosts, err
}

func (s *snapshot) choose(ctx context.Context, f Filters) (hosts []Host, filtered bool, err error) {
	tests, err := f.tests()
	if err != nil {
		return nil, false, err
	}
	hosts = slices.DeleteFunc(s.listed(f.List), func(h Host) bool {
		return slices.ContainsFunc(tests, func(passes func(Host) bool) bool { return !passes(h) })
	})
	patterns := slices.DeleteFunc(slices.Clone(f.Regexp), isEmpty)
	if hosts, err = matching(hosts, patterns); err != nil {
		return nil, false, err
	}
	if hosts, err = within(ctx, hosts, f.Prefix); err != nil {
		return nil, false, err
	}
	if f.Otherwise {
		hosts = s.except(hosts)
	}
	return hosts, len(tests)+len(patterns)+len(f.Prefix) > 0 || f.List != nil, nil
}

func isEmpty(text string) bool { return text == "" }

// tests returns the filters that need nothing but the host. As in salt-nornir, an empty FM, FX or FT counts, and no other.
func (f Filters) tests() (tests []func(Host) bool, err error) {
	anyOf := func(given bool, items []string, passes func(h Host, item string) bool) {
		if given {
			tests = append(tests, func(h Host) bool {
				return slices.ContainsFunc(items, func(item string) bool { return passes(h, item) })
			})
		}
	}
	groups := slices.DeleteFunc(slices.Clone(f.Group), isEmpty)
	anyOf(len(f.Glob) > 0, f.Glob, func(h Host, glob string) bool { return pyre.Fnmatch(glob, h.Name()) })
	anyOf(len(f.Hostname) > 0, f.Hostname, func(h Host, glob string) bool { return pyre.Fnmatch(glob, h.hostname()) })
	anyOf(len(f.Contains) > 0, f.Contains, func(h Host, part string) bool { return strings.Contains(h.Name(), part) })
	anyOf(len(groups) > 0, groups, Host.InGroup)
	anyOf(f.Platform != nil, f.Platform, func(h Host, glob string) bool { return pyre.Fnmatch(glob, orZero(h.access().Platform)) })
	anyOf(f.Tags != nil, f.Tags, func(h Host, tag string) bool {
		tags, _ := h.Data("tags")
		return slices.ContainsFunc(value.Listed(tags), func(own value.Value) bool { return value.Str(own) == tag })
	})
	if f.Exclude != nil {
		tests = append(tests, func(h Host) bool {
			return !slices.ContainsFunc(f.Exclude, func(glob string) bool { return pyre.Fnmatch(glob, h.Name()) })
		})
	}
	if len(f.Object) > 1 || len(f.Object) == 1 && f.Object[0].Len() > 0 {
		test, err := objectTest(f.Object)
		return append(tests, test), err
	}
	return tests, nil
}

func (h Host) hostname() string {
	if hostname := orZero(h.access().Hostname); hostname != "" {
		return hostname
	}
	return h.Name()
}

// listed costs no more than the list is long, as a job may be run for each host.
func (s *snapshot) listed(names Words) []Host {
	if names == nil || slices.Contains(names, "_all_") {
		return s.hosts()
	}
	var hosts []Host
	for _, name := range names {
		if e := s.inventory.byName[name]; e != nil {
			hosts = append(hosts, Host{e, s})
		}
	}
	slices.SortFunc(hosts, func(a, b Host) int { return a.own.index - b.own.index })
	return slices.Compact(hosts)
}

func (s *snapshot) except(hosts []Host) []Host {
	left := make([]bool, len(s.inventory.hosts))
	for _, h := range hosts {
		left[h.own.index] = true
	}
	return slices.DeleteFunc(s.hosts(), func(h Host) bool { return left[h.own.index] })
}

func matching(hosts []Host, patterns []string) ([]Host, error) {
	if len(patterns) == 0 {
		return hosts, nil
	}
	matched := map[Host]bool{}
	for _, pattern := range patterns {
		re, err := pyre.Compile(pattern, 0, 0)
		if err != nil {
			return nil, fmt.Errorf("FR: %w", err)
		}
		for _, h := range hosts {
			match, err := re.Search(h.Name())
			if err != nil {
				return nil, fmt.Errorf("FR: %w", err)
			}
			matched[h] = matched[h] || match != nil
		}
	}
	return slices.DeleteFunc(hosts, func(h Host) bool { return !matched[h] }), nil
}

// within leaves out a host whose name does not resolve.
func within(ctx context.Context, hosts []Host, written Words) (inside []Host, err error) {
	if len(written) == 0 {
		return hosts, nil
	}
	prefixes := make([]netip.Prefix, len(written))
	for i, text := range written {
		if address, err := netip.ParseAddr(text); err == nil {
			prefixes[i] = netip.PrefixFrom(address, address.BitLen())
		} else if prefixes[i], err = netip.ParsePrefix(text); err != nil {
			return nil, diag.Errorf(diag.Argument, diag.Pos{}, "FP: '%s' is not a prefix", text).WithHint("write it like 192.0.2.0/24")
		}
	}
	passed := make([]bool, len(hosts))
	inParallel(len(hosts), lookupsAtOnce, func(i int) {
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", hosts[i].hostname())
		for _, address := range addresses {
			passed[i] = passed[i] || slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Contains(address.Unmap()) })
		}
	})
	for i, h := range hosts {
		if passed[i] {
			inside = append(inside, h)
		}
	}
	return inside, context.Cause(ctx)
}
