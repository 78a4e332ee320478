package proxy

import (
	"context"

	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
)

// conceal keeps the device's passwords out of a job's result, events and mine. Inside the job they are plain, for its templates and files.
func (s *standIn) conceal(env *builtin.Environment) {
	s.passwords.Add(s.current.Load().driver.Secrets()...)
	env.Passwords = s.passwords
	request := env.Request
	if request == nil {
		return
	}
	env.Request = func(ctx context.Context, command string, load *value.Dict) (value.Value, error) {
		if command == "_minion_event" || command == "_mine" {
			load = load.Clone()
			for _, field := range []string{"data", "events", "tag"} {
				if content, ok := load.Lookup(field); ok {
					load.Set(field, s.passwords.Value(content))
				}
			}
		}
		return request(ctx, command, load)
	}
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
