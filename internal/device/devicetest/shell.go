package devicetest

import (
	"slices"
	"strings"
	"time"
)

// state is a device's configurations.
type state struct {
	running, startup, previous *node
	// shared is the candidate, where all users have one.
	shared      *node
	unconfirmed bool
}

// A shell is one login.
type shell struct {
	*Device
	*console
	privileged, paging bool
	// at is nil outside configuration mode. kept is a candidate that was left without a commit.
	at   *cursor
	kept *node
	// typed has only what was entered since configuration mode was.
	typed *cursor
}

func (d *Device) converse(c *console) {
	s := &shell{Device: d, console: c, privileged: d.script.Secret == "" || !d.vendor.hasEnable, paging: true}
	c.print("\n#### Authorised use only ####\n\n")
	for !c.gone {
		line := strings.TrimSpace(c.ask(s.prompt(), true))
		if line == "" {
			continue
		}
		s.locked(func() {
			if d.received = append(d.received, line); len(d.received) > 2000 {
				d.received = slices.Delete(d.received, 0, 1000)
			}
		})
		output := s.respond(line)
		if output != "" && !strings.HasSuffix(output, "\n") {
			output += "\n"
		}
		if s.paging {
			c.page(output, d.vendor.more)
		} else if output != "" {
			c.print(output)
		}
	}
}

func (s *shell) prompt() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	prompt, mode, host := s.vendor.prompt, "", s.script.Hostname
	if !s.privileged {
		prompt = strings.Replace(prompt, "#", ">", 1)
	} else if s.at != nil {
		prompt, mode = s.vendor.configPrompt, strings.Repeat("-sub", len(s.at.path))
	}
	if s.unconfirmed {
		prompt = s.vendor.reminder + prompt
	}
	for _, line := range s.running.children {
		if name, found := strings.CutPrefix(line.text, "hostname "); found {
			host = name
		}
	}
	return strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(prompt, "MODE", mode), "USER", s.script.Username), "HOST", host)
}

func (s *shell) respond(line string) string {
	if fault := s.script.Faults[line]; fault != 0 {
		s.misbehave(fault)
		return ""
	} else if s.script.Answer != nil {
		if output, known := s.script.Answer(line); known {
			return output
		}
	}
	if output, known := s.script.Outputs[line]; known && s.at == nil {
		return output
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case strings.Contains(line, "bogus"):
		return s.invalid(line)
	case s.at != nil:
		return s.vendor.inConfiguration(s, line)
	}
	return s.execute(line)
}

func (s *shell) invalid(line string) string {
	return strings.ReplaceAll(s.vendor.invalid, "LINE", line)
}

// inquire lets go of the device while it waits.
func (s *shell) inquire(question string, echo bool) string {
	s.mu.Unlock()
	defer s.mu.Lock()
	return s.ask(question, echo)
}

// agrees is inquire for a question that takes one key, without Enter.
func (s *shell) agrees(question string) bool {
	s.mu.Unlock()
	defer s.mu.Lock()
	s.print(question)
	key := s.key()
	s.print(string(key) + "\n\n")
	return key == 'y'
}

func (s *shell) execute(line string) string {
	switch v := s.vendor; {
	case line == v.pagingOff && !s.script.AlwaysPages:
		s.paging = false
	case slices.Contains(v.settings, line):
	case line == "show version":
		return v.version
	case line == "show clock":
		return now()
	case line == "exit":
		s.gone = true
	case line == "enable" && v.hasEnable:
		return s.enable()
	case !s.privileged:
		return s.invalid(line)
	case line == v.running:
		return s.stamped(s.running)
	case line == v.startup:
		return s.stamped(s.startup)
	case line == v.save:
		s.startup = s.running.clone()
		return "Building configuration...\n[OK]"
	case begins(line, "configure session") && strings.HasSuffix(line, " commit"):
		s.unconfirmed = false
	case begins(line, v.configure):
		return s.beginConfiguring(line)
	default:
		return s.invalid(line)
	}
	return ""
}

func now() string { return time.Now().UTC().Format("Mon Jan 2 15:04:05.000000 MST") }

func (s *shell) stamped(root *node) string {
	return strings.ReplaceAll(s.vendor.stamp, "TIME", now()) + s.vendor.show(root)
}

func (s *shell) enable() string {
	for try := 0; try < 3 && !s.privileged; try++ {
		s.privileged = s.inquire("Password: ", false) == s.script.Secret
	}
	if !s.privileged {
		return "% Bad secrets\n"
	}
	return ""
}
