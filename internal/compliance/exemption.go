package compliance

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

const never = "never"

// An Exemption lets minions fail checks for a time, and keeps remedies away from them.
type Exemption struct {
	Checks  []string `arg:"checks,required" doc:"Globs of the checks' names."`
	Minions []string `arg:"minions,required" doc:"Globs of the minions' ids."`
	Reason  string   `arg:"reason,required" doc:"Why they are exempt."`
	Expires string   `arg:"expires,required" doc:"Its last day in UTC, as 2030-12-31, or never."`
}

// holds relies on such dates sorting as text, and before never.
func (x *Exemption) holds(now time.Time) bool { return now.UTC().Format(time.DateOnly) <= x.Expires }

// exemptionOf returns the exemption of a minion from a check that lasts longest, expired or not, or nil.
func (p *Profile) exemptionOf(minion string, c Check) (longest *Exemption) {
	for i, x := range p.Exemptions {
		if (longest == nil || x.Expires > longest.Expires) && matchesAny(x.Checks, c.Name) && matchesAny(x.Minions, minion) {
			longest = &p.Exemptions[i]
		}
	}
	return longest
}

// exempt gives p the exemptions that are listed under any of the profiles. A slip is an error,
// as an exemption that is passed over would let a remedy through.
func (l Library) exempt(ctx context.Context, p *Profile, profiles []string) error {
	byProfile, err := l.readExemptions(ctx)
	if err != nil {
		return err
	}
	for e := range byProfile.Entries() {
		if !slices.Contains(profiles, value.Str(e.Key)) {
			if _, err := l.source(ctx, value.Str(e.Key), e.Pos); err != nil {
				return err
			}
			continue
		}
		for _, item := range value.Listed(e.Value) {
			if err := p.addExemption(item, e.Pos); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l Library) readExemptions(ctx context.Context) (*value.Dict, error) {
	const stem = folder + "exemptions"
	source, err := fileserver.ReadSource(ctx, l.Files, l.Saltenv, stem+".yaml")
	if errors.Is(err, fs.ErrNotExist) {
		for _, slip := range []string{".yml", ".sls"} {
			if source, err := fileserver.ReadSource(ctx, l.Files, l.Saltenv, stem+slip); err == nil {
				return nil, diag.Errorf(diag.Argument, source.Locate(1, 0), "exemptions are read only from %s.yaml", stem).WithHint("rename this file")
			}
		}
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	data, err := yaml.Load(source.Text, source, l.Limits)
	byProfile, ok := data.(*value.Dict)
	if err == nil && !ok && data != nil {
		err = diag.Errorf(diag.Argument, source.Locate(1, 0), "this must map the name of each profile to a list of exemptions")
	}
	return byProfile, err
}

func (p *Profile) addExemption(item value.Value, pos diag.Pos) error {
	var x Exemption
	fields, _ := item.(*value.Dict)
	pos = fields.Pos("checks").Or(pos)
	if err := decode("an exemption", item, pos, &x); err != nil {
		return err
	}
	if _, err := time.Parse(time.DateOnly, x.Expires); err != nil && x.Expires != never {
		return diag.Errorf(diag.Argument, fields.Pos("expires"), "expires is '%s', which is no date", x.Expires).WithHint("write it as 2030-12-31, or %s", never)
	}
	if strings.TrimSpace(x.Reason) == "" || len(x.Checks) == 0 || len(x.Minions) == 0 {
		return diag.Errorf(diag.Argument, pos, "an exemption's checks, minions and reason cannot be empty")
	}
	if slices.ContainsFunc(x.Minions, func(glob string) bool { return strings.ContainsAny(glob, ",@ ") }) {
		return diag.Errorf(diag.Argument, fields.Pos("minions"), "minions takes only globs of ids").WithHint("write several as a list: [web1, db*]")
	}
	for _, glob := range x.Checks {
		if err := p.mustMatch(glob, pos); err != nil {
			return err
		}
	}
	p.Exemptions = append(p.Exemptions, x)
	return nil
}
