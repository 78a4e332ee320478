package main

import (
	"slices"
	"strings"
)

const (
	unitsDir = "/usr/lib/systemd/system/"
	pagesDir = "/usr/share/man/man1/"
)

// A pack is what a .deb and an .rpm of one name have in common.
type pack struct {
	name, arch, description        string
	depends, conflicts, recommends []string
	files                          []file
	// The scripts, or nil.
	afterInstall, beforeRemove, afterRemove []byte
	// Those that only rpm runs, around its whole transaction.
	beforeRPM, afterRPM []byte
}

func (r *release) packs(t target, pages manual) ([]pack, error) {
	packs := []pack{saltNames()}
	for _, name := range r.programsOf(t) {
		p := packOf(name)
		program, err := r.programFile(t, name, "/usr/bin/"+name)
		if err != nil {
			return nil, err
		}
		terms, err := r.licences(t, name)
		if err != nil {
			return nil, err
		}
		p.name, p.arch = name, t.arch
		p.files = slices.Concat(p.files, []file{program, plain("/usr/share/doc/"+name+"/"+licencesName, terms)}, pageFiles(pagesDir, pages[name]))
		packs = append(packs, p)
	}
	return packs, nil
}

// packOf returns a program's package, but for the program, its pages and its licences.
func packOf(program string) pack {
	p := pack{depends: []string{"brine"}}
	switch program {
	case "brine-minion":
		return minionPack()
	case "brine":
		p.description, p.depends = "Brine's master, and the operator's commands", []string{"brine-minion"}
		p.files = completionFiles("/usr/share/", "brine")
		p.addUnits("brine-master.service", "brine-api.service", "brine-syndic.service", "brine-proxy@.service", "brine-console.service", "brine-connector.service")
	case "brine-cloud":
		p.description = "Makes cloud machines that come up as Brine minions"
	case "brine-policy":
		p.description, p.depends = "Evaluates Rego policies for a Brine master or minion", []string{"brine-minion"}
	case "brine-pam":
		p.description = "Checks passwords through PAM for a Brine master"
	}
	return p
}

func minionPack() pack {
	p := pack{description: "All that a host needs to be managed by Brine or Salt", recommends: []string{"logrotate"}}
	p.files = append(completionFiles("/usr/share/", "brine-minion"),
		file{path: "/etc/brine/logrotate.conf", data: asset("logs/logrotate.conf"), mode: 0o644, config: true},
		file{path: "/usr/lib/brine/rotate-logs", data: asset("logs/rotate-logs"), mode: 0o755},
		plain(unitsDir+"brine-logrotate.service", asset("systemd/brine-logrotate.service")),
		link(unitsDir+"timers.target.wants/brine-logrotate.timer", "../brine-logrotate.timer"),
	)
	p.addUnits("brine-minion.service", "brine-logrotate.timer")
	return p
}

func (p *pack) addUnits(units ...string) {
	for _, unit := range units {
		p.files = append(p.files, plain(unitsDir+unit, asset("systemd/"+unit)))
	}
	running := strings.ReplaceAll(strings.Join(units, " "), "@.", "@*.")
	p.afterInstall, p.beforeRemove = asset("hooks/after-install.sh", "@UNITS@", running), asset("hooks/before-remove.sh", "@UNITS@", running)
	p.afterRemove = asset("hooks/after-remove.sh")
}

// saltNames holds only links, of which those to a package that is not installed lead nowhere. It must not
// provide or obsolete Salt's packages, or merely adding the repository could replace them.
func saltNames() pack {
	p := pack{
		name: "brine-salt-names", arch: "all", description: "Gives Brine the names of Salt's commands and units", depends: []string{"brine-minion"},
		conflicts:    []string{"salt", "salt-common", "salt-minion", "salt-master", "salt-api", "salt-ssh", "salt-syndic", "salt-proxy", "salt-cloud"},
		afterInstall: asset("hooks/take-names.sh"), afterRemove: asset("hooks/after-remove.sh"),
		beforeRPM: asset("hooks/keep-from-salt.sh"), afterRPM: asset("hooks/put-back.sh"),
		files: completionFiles("/usr/share/", "salt", "salt-call", "salt-key", "salt-run", "salt-cp", "salt-ssh"),
	}
	add := func(program string, commands ...string) {
		for _, command := range commands {
			name := strings.TrimSuffix("salt-"+command, "-salt")
			p.files = append(p.files, link("/usr/bin/"+name, program), plain(pagesDir+name+".1.gz", compressed([]byte(".so man1/brine-"+command+".1\n"))))
		}
	}
	add("brine-minion", "minion", "call", "pip")
	add("brine", "salt", "key", "run", "cp", "ssh", "master", "proxy", "syndic", "api")
	add("brine-cloud", "cloud")
	for _, unit := range []string{"minion", "master", "api", "syndic", "proxy@"} {
		p.files = append(p.files, link(unitsDir+"salt-"+unit+".service", "brine-"+unit+".service"))
	}
	return p
}
