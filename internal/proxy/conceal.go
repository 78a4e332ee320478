package proxy

import (
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
)

// conceal gives the minion the passwords to keep out of results, events and the mine. Inside the job they are plain, for its templates and files.
func (s *standIn) conceal(env *builtin.Environment) {
	s.passwords.Add(s.current.Load().driver.Secrets()...)
	env.Passwords = s.passwords
}

// learnPasswords takes those of a pillar, or of the options.
func (s *standIn) learnPasswords(data *value.Dict) {
	builtin.LearnPasswords(s.passwords, data)
	builtin.LearnPasswords(s.process.passwords, data)
}

// withoutPasswords is for settings that become grains, which the master keeps as they are.
func (s *standIn) withoutPasswords(settings *value.Dict) *value.Dict {
	kept := &value.Dict{}
	for key, v := range settings.All() {
		if s.passwords.Text(value.Str(v)) != secret.Mask {
			kept.Set(key, s.passwords.Value(v))
		}
	}
	return kept
}
