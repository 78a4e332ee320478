package nornir

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/value"
)

func TestTables(t *testing.T) {
	rows := []*value.Dict{
		parse(t, "{host: bb, result: x, n: 120, exception: null, failed: true}"),
		parse(t, `{host: a, result: "one\ntwo", n: 5, exception: null, failed: false}`),
		parse(t, "{host: c, result: [{vlan: 1}, {vlan: 20}]}"),
	}
	for _, c := range []struct {
		options string
		rows    []*value.Dict
		want    string
	}{
		{"table: true", rows[:2], `
host    result      n  exception    failed
------  --------  ---  -----------  --------
a       one         5               False
        two
bb      x         120               True`},
		{"table: brief, headers: 'host, result', sortby: n, reverse: true", rows[:2], `
+----+--------+----------+
|    | host   | result   |
+====+========+==========+
|  0 | a      | one      |
|    |        | two      |
+----+--------+----------+
|  1 | bb     | x        |
+----+--------+----------+`},
		{"table: {tablefmt: plain}, headers_exclude: 'result,exception,failed'", rows[:2], `
host      n
a         5
bb      120`},
		{"table: extend", rows[2:], `
host      vlan
------  ------
c            1
c           20`},
		{"table: true", nil, "\n"},
	} {
		var table Table
		if err := device.ReadOptions("test", parse(t, "{"+c.options+"}"), &table); err != nil {
			t.Fatal(err)
		}
		if got := table.Of(c.rows); got != c.want[1:] {
			t.Errorf("%s gave\n%s", c.options, got)
		}
	}
	if err := device.ReadOptions("test", parse(t, "table: {tablefmt: latex}"), new(Table)); err == nil || !strings.Contains(err.Error(), "'latex'") {
		t.Errorf("an unknown format gave %v", err)
	}
}
