package agent

import (
	"hash/crc32"
	"math/rand/v2"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Masters is how a minion's options say to use its masters.
type Masters struct {
	// Each has the options for an Agent, with one of the masters as the option master.
	Each []*value.Dict
	// OneAtATime says to use them in order, through Failover, and not all at once.
	OneAtATime bool
}

// MastersOf reads the options master, master_type and random_master.
func MastersOf(opts *value.Dict) (Masters, error) {
	var o struct {
		Names   []string `arg:"master"`
		Type    string   `arg:"master_type" default:"str"`
		Random  bool     `arg:"random_master"`
		Shuffle bool     `arg:"master_shuffle"` // its former name
	}
	if err := bind.Decode(opts, &o); err != nil {
		return Masters{}, err
	}
	if len(o.Names) == 0 && o.Type != "disable" {
		return Masters{}, diag.Errorf(diag.Config, opts.Pos("master"), "the option master is empty").WithHint("set it to the master's name or address")
	}
	if o.Random || o.Shuffle {
		rand.Shuffle(len(o.Names), func(i, j int) { o.Names[i], o.Names[j] = o.Names[j], o.Names[i] })
	}
	used := o.Names
	switch o.Type {
	case "str", "standard", "failover":
	case "distributed":
		i := crc32.ChecksumIEEE([]byte(opts.Text("id"))) % uint32(len(o.Names))
		used = o.Names[i : i+1]
	case "disable":
		used = nil
	default:
		return Masters{}, diag.Errorf(diag.Config, opts.Pos("master_type"), "Brine has no master_type '%s'", o.Type).WithHint("use str, failover, distributed or disable")
	}
	masters := Masters{OneAtATime: o.Type == "failover"}
	for _, name := range used {
		one := opts.Clone()
		one.Set("master", name)
		if len(o.Names) > 1 {
			one.Set("master_list", value.Strings(o.Names))
		}
		masters.Each = append(masters.Each, one)
	}
	return masters, nil
}
