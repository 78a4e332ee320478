package plan

import (
	"maps"
	"slices"
)

// A Difference is one way in which a minion's forecast is not the planned one.
type Difference struct {
	// Subject is a state with its place, or an SLS, or "" for the run as a whole.
	Subject string
	Reason  string
	Now     *Change // what the state would do now, or nil
}

// differences compares two forecasts whose seals differ. changes are those of now.
func differences(planned, now Forecast, changes []Change) []Difference {
	found := stepDifferences(planned.Steps, now.Steps, changes)
	explained := map[string]bool{}
	for _, d := range found {
		if d.Now != nil && d.Reason == redeclared {
			explained[d.Now.SLS] = true
		}
	}
	names := slices.Concat(slices.Collect(maps.Keys(planned.SLS)), slices.Collect(maps.Keys(now.SLS)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if reason := slsDifference(planned.SLS[name], now.SLS[name]); reason != "" && !explained[name] {
			found = append(found, Difference{Subject: "SLS " + name, Reason: reason})
		}
	}
	if planned.Pillar != now.Pillar && planned.Pillar != "" && now.Pillar != "" {
		found = append(found, Difference{Reason: "The pillar has changed, and a state that the plan could not look into may read it."})
	}
	switch {
	case len(found) > 0:
		return found
	case planned.Sources != now.Sources:
		return []Difference{{Reason: "A salt:// file of a state that was to be skipped has changed, or a condition comes out differently."}}
	}
	return []Difference{{Reason: "The states would run in another order, or the minion has a new key."}}
}

const redeclared = "Its arguments have changed, in the tree or by the pillar or the grains."

func stepDifferences(planned, now []Step, changes []Change) (found []Difference) {
	left := make(map[string]Step, len(planned))
	for _, step := range planned {
		left[step.Key] = step
	}
	for i, step := range now {
		d := Difference{Subject: changes[i].Function + " " + changes[i].ID + " at " + step.At, Now: &changes[i]}
		was, wasPlanned := left[step.Key]
		delete(left, step.Key)
		switch {
		case !wasPlanned:
			d.Reason = "It was to do nothing, and now it would act or fail."
		case was.Declared != step.Declared:
			d.Reason = redeclared
		case was.Effects != step.Effects:
			d.Reason = "It would do something else: the host has changed, or the state's source file, or data that the source uses."
		default:
			continue
		}
		found = append(found, d)
	}
	for _, step := range planned {
		if _, gone := left[step.Key]; gone {
			found = append(found, Difference{Subject: step.Function + " at " + step.At, Reason: "It was in the plan, and now has nothing to do or is gone."})
		}
	}
	return found
}

func slsDifference(planned, now string) string {
	switch {
	case planned == now:
		return ""
	case planned == "":
		return "It was no part of the run."
	case now == "":
		return "It is no longer a part of the run."
	}
	return "Its states have changed, in the tree or by the pillar or the grains."
}
