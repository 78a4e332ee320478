package nornir

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/device"
)

func choose(t *testing.T, d *Devices, written string) string {
	t.Helper()
	var f Filters
	if err := device.ReadOptions("test", parse(t, "{"+written+"}"), &f); err != nil {
		return err.Error()
	}
	hosts, err := d.Choose(t.Context(), f)
	if err != nil {
		return err.Error()
	}
	return strings.Join(Names(hosts), " ")
}

func TestFilters(t *testing.T) {
	d := mustLoad(t, lab)
	const all = "edge1 edge2 core1"
	for filters, want := range map[string]string{
		"":                                             all,
		"FB: '', FG: '', FR: '', FO: {}":               all,
		"FB: 'core*, edge2'":                           "edge2 core1",
		"FB: 'EDGE*'":                                  "",
		"FH: '192.*'":                                  "edge1 edge2",
		"FC: [1]":                                      "edge1 core1",
		"FR: 'e{1,2}2$'":                               "edge2",
		"FG: europe":                                   "edge1 edge2",
		"FP: '192.0.2.128/25, 2001:db8::1'":            "edge2 core1",
		"FL: [core1, gone, edge1, core1]":              "edge1 core1",
		"FL: _all_":                                    all,
		"FL: []":                                       "",
		"FM: 'cisco*,junos'":                           "edge2 core1",
		"FX: 'edge*'":                                  "core1",
		"FT: 'ospf,none'":                              "core1",
		"FT: bgp, FG: dc1":                             "edge1",
		"FT: bgp, FG: dc1, FN: true":                   "edge2 core1",
		"FO: {role: edge, platform: junos}":            "edge2",
		"FO: [{role: core}, {name: edge1}]":            "edge1 core1",
		"FO: {site__floor: 2}":                         "edge1",
		"FO: {site__floor__gt: 2}":                     "edge2",
		"FO: {groups__contains: slow}":                 "edge1",
		"FO: {has_parent_group: europe}":               "edge1 edge2",
		"FO: {platform__any: [junos, cisco_ios]}":      "edge2 core1",
		"FO: {tags__all: [bgp, ospf]}":                 "core1",
		"FO: {role__in: [core], name__startswith: co}": "core1",
		"FO: {data__role__ne: edge}":                   "core1",
	} {
		if got := choose(t, d, filters); got != want {
			t.Errorf("%s chose %q, want %q", filters, got, want)
		}
	}
	for filters, want := range map[string]string{
		"FP: 192.0.2/24": "FP: '192.0.2/24' is not a prefix", "FR: '('": "FR: ", "FO: {tags__any: bgp}": "needs a list", "FO: edge": "must be a mapping",
	} {
		if got := choose(t, d, filters); !strings.Contains(got, want) {
			t.Errorf("%s gave %q, want %q", filters, got, want)
		}
	}
}

func TestAFilterMayBeRequired(t *testing.T) {
	d := mustLoad(t, lab+"proxy: {nornir_filter_required: true}")
	for _, filters := range []string{"", "FB: ''", "FN: true"} {
		if got := choose(t, d, filters); !strings.Contains(got, "nornir_filter_required") {
			t.Errorf("%q gave %q", filters, got)
		}
	}
	if got := choose(t, d, "FB: 'c*'"); got != "core1" {
		t.Errorf("a filter gave %q", got)
	}
}
