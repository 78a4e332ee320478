package packages

import (
	"github.com/brine-project/brine/internal/version"
)

// saltNamesPackage gives Brine the names of Salt's commands and units.
const saltNamesPackage = "brine-salt-names"

// standIns maps each of Salt's packages to the one of Brine's that does its work.
func standIns() map[string]string {
	return map[string]string{
		"salt": "brine-minion", "salt-common": "brine-minion", "salt-minion": "brine-minion", "salt-cloud": "brine-cloud",
		"salt-master": "brine", "salt-api": "brine", "salt-ssh": "brine", "salt-syndic": "brine", "salt-proxy": "brine",
	}
}

// addStandIns serves trees that manage Salt itself. On a host where Brine has Salt's names, installing Salt's packages would
// take those away again. So a package of Salt's counts as installed and up to date, once Brine's for the same work is.
func (l Listing) addStandIns() {
	if !l.Has(saltNamesPackage) {
		return
	}
	for name, own := range standIns() {
		if l.Has(own) && !l.Has(name) {
			l[name] = Package{Version: version.Salt, StandIn: true}
		}
	}
}

// withoutSalt drops the targets that are stood in for, and puts Brine's packages in the place of Salt's others.
func (l Listing) withoutSalt(targets []Target) (kept []Target) {
	if !l.Has(saltNamesPackage) {
		return targets
	}
	for _, target := range targets {
		if own, isSalt := standIns()[target.Name]; !isSalt {
			kept = append(kept, target)
		} else if !l.Has(own) {
			kept = append(kept, Target{Name: own})
		}
	}
	return kept
}
