package policy

import (
	"fmt"
	"testing"
)

const noCommands = `package brine.state
deny contains sprintf("no commands in %s on %s, which is %v", [input.sls, input.minion.id, object.get(input.minion.grains, "role", "bare")]) if {
	input.function == "cmd.run"
	not input.test
}`

func (s site) writeTree() {
	s.Write("salt/site.sls", fmt.Sprintf("%s: file.touch\nsecond:\n  cmd.run: [name: touch %s, creates: %[2]s]\n", s.Path("first"), s.Path("second")))
}

func TestADeniedStateStopsTheRunBeforeItBegins(t *testing.T) {
	s := start(t, noCommands, "")
	s.writeTree()
	s.AddMinion("web1", "grains: {role: web}")
	s.AddMinion("web2", "brine_link: false")
	const denial = "the policy denies cmd.run in 'second': no commands in site on "
	s.expect(s.Run("salt", "web*", "state.apply", "site"), false, "site.sls:3", denial+"web1, which is web", denial+"web2")
	s.expect(s.RunAt("web1", "", "salt-call", "state.apply", "site", "pillar={__brine_notes__: {judged: false}}"), false, denial+"web1")
	s.expect(s.Run("salt-run", "state.orchestrate", "site"), false, denial)
	s.expect(s.Run("plan", "web1", "site"), false, denial)
	s.expect(s.Run("salt", "web1", "state.apply", "site", "test=True"), true)
	s.expectFile("first", false)
	s.expectFile("second", false)

	s.setRules(noTouching)
	s.expect(s.Run("salt", "web1", "state.apply", "site"), true)
	s.expectFile("second", true)
}

func TestAHostsOwnRules(t *testing.T) {
	s := start(t, noCommands, "")
	s.writeTree()
	s.Configure("alone", fmt.Sprintf("file_client: local\npolicy_dir: %s\npolicy_timeout: 60\nfile_roots: {base: [%s]}", s.rules, s.Path("salt")))
	s.expect(s.RunAt("alone", "", "salt-call", "state.apply", "site"), false, "no commands in site on alone")
	s.expectFile("first", false)
}

func TestBrineCheckRunsTheRules(t *testing.T) {
	s := start(t, noCommands, "")
	s.writeTree()
	s.expect(s.Run("check", s.Path("salt")), false, "site.sls:3", "no commands in site")
	s.setRules(noTouching)
	s.expect(s.Run("check", s.Path("salt")), true)
}
