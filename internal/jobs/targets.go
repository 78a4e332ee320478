package jobs

import (
	"cmp"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// Targets reads the targets of jobs, in the same way on a master and on a minion.
type Targets struct {
	Nodegroups   *value.Dict   `arg:"nodegroups"`
	RegexTimeout time.Duration `arg:"regex_timeout"`
}

// NewTargets takes the options that bear on targets.
func NewTargets(opts *value.Dict) (Targets, error) {
	var t Targets
	err := bind.Decode(opts, &t)
	return t, err
}

// AimedAtIDs reports whether a publication's target reads nothing but ids, so that a master knows for sure whom it means.
func AimedAtIDs(load *value.Dict) bool {
	kind := load.Text("tgt_type")
	return kind == "glob" || kind == "list" || kind == "pcre"
}

// Of compiles the target of a publication.
func (t Targets) Of(load *value.Dict) (*target.Matcher, error) {
	options := target.Options{Delimiter: load.Text("delimiter"), Nodegroups: t.Nodegroups, RegexTimeout: t.RegexTimeout}
	return target.Compile(cmp.Or(load.Text("tgt_type"), "glob"), load.Get("tgt"), options)
}
