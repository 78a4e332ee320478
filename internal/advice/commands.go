package advice

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/brine-project/brine/internal/history"
)

// A Command is one whose work a state function would do, which can be previewed and changes only what it must.
type Command struct {
	history.State
	Command string
	Instead []string // state functions
	Runs    int
}

// A substitute is a state function, with a pattern for the commands whose work it does.
type substitute struct{ function, pattern string }

func substitutes() []substitute {
	const (
		flags    = `(\s+-\S+)*\s+`
		packager = `(apt-get|apt|dnf|yum|zypper|apk)` + flags
		download = `(wget\s|curl\s[^;&|]*(-[a-zA-Z]*[oO]\b|--output))`
	)
	return []substitute{
		{"pkg.installed", packager + `(install|add)\b`},
		{"pkg.removed", packager + `(remove|purge|erase|del)\b`},
		{"pkg.uptodate", packager + `(dist-|full-)?upgrade\b`},
		{"pkgrepo.managed", `(add-apt-repository|apt-add-repository)\s`},
		{"pip.installed", `(pip3?|python3?\s+-m\s+pip)` + flags + `install\b`},
		{"service.running", `(systemctl` + flags + `|service\s+\S+\s+)(start|restart|reload)\b`},
		{"service.dead", `(systemctl` + flags + `|service\s+\S+\s+)stop\b`},
		{"service.enabled", `systemctl` + flags + `enable\b`},
		{"service.disabled", `systemctl` + flags + `disable\b`},
		{"user.present", `(useradd|adduser|usermod)\s`},
		{"user.absent", `(userdel|deluser)\s`},
		{"group.present", `(groupadd|addgroup)\s`},
		{"file.directory", `mkdir\s`},
		{"file.symlink", `ln\s+-[a-z]*s`},
		{"file.absent", `rm\s[^*?;&|]*($|[;&|])`}, // it takes no glob
		{"file.managed", `(chmod|chown|chgrp)\s+[^-\s]|` + download + `[^|]*$`},
		{"file.replace", `sed` + flags + `(-[a-zA-Z]*i|--in-place)`},
		{"file.append", `echo\s[^;&|]*>>`},
		{"archive.extracted", `(tar\s+-?[a-zA-Z]*x|unzip\s)`},
		{"git.latest", `git\s+(clone|pull)\b`},
		{"sysctl.present", `sysctl\s+(-w\s|\S+=)`},
		{"mount.mounted", `mount\s+\S`},
		{"kmod.present", `modprobe\s+[^-\s]`},
		{"cron.present", `crontab\s+(-u\s+\S+\s+)?(-\s*$|[^-\s])`},
		{"timezone.system", `timedatectl\s+set-timezone\b`},
	}
}

// commandStart is what may stand before a program's name: an operator, sudo, variables and a folder.
const commandStart = `(^|[;&|\n])\s*(sudo\s+)?(\w+=\S*\s+)*(/\S*/)?`

func (ts tallies) commands() (found []Command) {
	all := substitutes()
	patterns := make([]*regexp.Regexp, len(all))
	for i, s := range all {
		patterns[i] = regexp.MustCompile(commandStart + "(" + s.pattern + ")")
	}
	quoted := regexp.MustCompile(`'[^']*'|"[^"]*"`)
	for state, t := range ts {
		c, bare := Command{State: state, Command: t.command, Runs: t.runs}, quoted.ReplaceAllString(t.command, "text")
		for i, pattern := range patterns {
			if pattern.MatchString(bare) {
				c.Instead = append(c.Instead, all[i].function)
			}
		}
		if len(c.Instead) > 0 {
			found = append(found, c)
		}
	}
	slices.SortFunc(found, func(a, b Command) int { return cmp.Or(b.Runs-a.Runs, a.Compare(b.State)) })
	return found
}
