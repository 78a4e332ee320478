package devicetest

import (
	"cmp"
	"strings"
)

func (s *shell) beginConfiguring(line string) string {
	s.typed = &cursor{root: new(node)}
	switch v := s.vendor; {
	case v.sharesOne:
		s.shared = cmp.Or(s.shared, s.running.clone())
		s.at = &cursor{root: s.shared}
	case v.hasCandidate:
		s.at, s.kept = &cursor{root: cmp.Or(s.kept, s.running.clone())}, nil
	case v.configure == "config":
		s.at = &cursor{root: s.running}
		return s.configureFortiOS(line)
	default:
		s.at = &cursor{root: s.running}
		return "Enter configuration commands, one per line.  End with CNTL/Z."
	}
	return ""
}

func (s *shell) changes() string { return compare(s.running, s.at.root, "", s.vendor) }

func (s *shell) commit(timed bool) (done bool) {
	if strings.Contains(s.vendor.show(s.at.root), "unsound") {
		return false
	}
	if s.changes() != "" {
		s.previous, s.running = s.running, s.at.root.clone()
	}
	s.unconfirmed = timed
	return true
}

func (s *shell) leaves(line string) bool {
	return line == "end" || line == "exit" && len(s.at.path) == 0
}

func (s *shell) configureIOS(line string) string {
	switch words := strings.SplitN(line, " ", 3); {
	case s.leaves(line):
		s.at = nil
	case words[0] == "do":
		return s.execute(strings.TrimPrefix(line, "do "))
	case words[0] == "banner" && len(words) == 3:
		enterIOS(s.at, "banner "+words[1]+" ^C"+s.readBanner(words[2][:1], words[2][1:])+"^C")
	default:
		enterIOS(s.at, line)
	}
	return ""
}

func (s *shell) readBanner(mark, text string) string {
	for ask := "Enter TEXT message.  End with the character '" + mark + "'.\n"; !strings.Contains(text, mark) && !s.gone; ask = "" {
		text += "\n" + s.inquire(ask, true)
	}
	text, _, _ = strings.Cut(text, mark)
	return text
}

func (s *shell) configureXR(line string) string {
	switch {
	case line == "show commit changes diff":
		return now() + "\nBuilding configuration...\n!! IOS XR Configuration 7.9.2\n" + s.changes() + "end\n"
	case line == "show configuration changes diff":
		return now() + "\nBuilding configuration...\n" + compare(s.running, s.typed.root, "", s.vendor) + "end\n"
	case begins(line, "commit replace"):
		if s.inquire("This commit will replace or remove the entire running configuration.\nDo you wish to proceed? [no]: ", true) != "yes" {
			return ""
		}
		s.at = s.typed
		fallthrough
	case begins(line, "commit"):
		if !s.commit(false) {
			return "% Failed to commit one or more configuration items during a pseudo-atomic operation. All changes made have been reverted."
		}
	case line == "abort":
		s.at = nil
	case s.leaves(line) && s.changes() != "":
		switch s.inquire("Uncommitted changes found, commit them before exiting(yes/no/cancel)? [cancel]:", true) {
		case "yes":
			s.commit(false)
			s.at = nil
		case "no":
			s.at = nil
		}
	default:
		enterIOS(s.typed, line)
		return s.configureIOS(line)
	}
	return ""
}

func (s *shell) configureEOS(line string) string {
	switch {
	case line == "show session-config diffs":
		if changes := s.changes(); changes != "" {
			return "--- system:/running-config\n+++ session:/brine-session-config\n" + changes
		}
	case begins(line, "commit"):
		if !s.commit(begins(line, "commit timer")) {
			return "% Error: the session could not be committed"
		}
		s.at = nil
	case line == "abort":
		s.at = nil
	case line == "rollback clean-config":
		s.at = &cursor{root: new(node)}
	case s.leaves(line):
		s.kept, s.at = s.at.root, nil
	case line == "banner login" || line == "banner motd":
		for ask := "Enter TEXT message. Type 'EOF' on its own line to end.\n"; !strings.HasSuffix(line, "\nEOF") && !s.gone; ask = "" {
			line += "\n" + s.inquire(ask, true)
		}
		s.at.root.child(line)
	default:
		enterIOS(s.at, line)
	}
	return ""
}

func (s *shell) configureJunos(line string) string {
	switch {
	case line == "top":
	case line == "show | compare":
		return s.changes()
	case begins(line, "commit"):
		if !s.commit(begins(line, "commit confirmed")) {
			return "error: configuration check-out failed"
		}
		return "commit complete"
	case line == "rollback 0" || line == "rollback 1" && s.previous == nil:
		s.at.root = s.running.clone()
		return "load complete"
	case line == "rollback 1":
		s.at.root = s.previous.clone()
		return "load complete"
	case line == "load merge terminal":
		return s.loadCurly()
	case line == "delete":
		if s.inquire("This will delete the entire configuration\nDelete everything under this level? [yes,no] (no) ", true) == "yes" {
			s.at.root = new(node)
		}
	case begins(line, "exit"):
		if s.changes() == "" || s.inquire("Discard uncommitted changes? [yes,no] (yes) ", true) != "no" {
			s.at = nil
		}
	default:
		return s.configurePath(line)
	}
	return ""
}

func (s *shell) configurePath(line string) string {
	if !begins(line, "set") && !begins(line, "delete") {
		return s.invalid(line)
	}
	enterPath(s.at, line)
	return ""
}

func (s *shell) loadCurly() (output string) {
	path, ending := []string{"set"}, "load complete"
	for line := s.inquire("[Type ^D at a new line to end input]\n", true); line != endKey && !s.gone; line = s.inquire("", true) {
		switch line = strings.TrimSpace(line); {
		case strings.Contains(line, "bogus"):
			output, ending = "terminal:1:(5) syntax error: bogus\n", "load complete (1 errors)"
		case strings.HasSuffix(line, "{"):
			path = append(path, strings.TrimSuffix(line, "{"))
		case line == "}":
			path = path[:max(len(path)-1, 1)]
		default:
			enterPath(s.at, strings.Join(path, " ")+" "+strings.TrimSuffix(line, ";"))
		}
	}
	return output + ending
}

func (s *shell) configurePANOS(line string) string {
	switch {
	case line == "run show config diff":
		return s.changes()
	case begins(line, "commit"):
		if !s.commit(false) {
			return "Validation Error:\n is invalid\nCommit failed"
		}
		return "Configuration committed successfully"
	case line == "revert config":
		*s.shared = *s.running.clone()
	case line == "exit":
		if s.changes() == "" {
			s.shared = nil
		}
		s.at = nil
	default:
		return s.configurePath(line)
	}
	return ""
}

func (s *shell) configureFortiOS(line string) string {
	if line == "purge" && s.agrees("This operation will clear all table!\nDo you want to continue? (y/n)") {
		s.at.here().children = nil
	}
	if enterFortiOS(s.at, line); len(s.at.path) == 0 {
		s.at = nil
	}
	return ""
}
