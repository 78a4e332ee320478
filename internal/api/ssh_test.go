package api

import (
	"testing"

	"github.com/brine-project/brine/internal/value"
)

func TestTheClientSSHRunsTheCallThatIsWeighed(t *testing.T) {
	s := new(Server)
	s.RawShell = true
	for form, want := range map[string]string{
		"fun=test.arg&arg=1&arg=k=2":                "['test.arg', [1], {'k': 2}]",
		"fun=test.arg&kwarg={k: 2}&raw_shell=false": "['test.arg', [], {'k': 2}]",
		"fun=env&arg=A=b&arg=id&raw_shell=true":     "['ssh._raw', ['env', 'A=b', 'id'], {}]",
	} {
		command, err := parseForm("tgt=edge1&" + form)
		if err != nil {
			t.Fatal(err)
		}
		request, call, err := s.readSSH(t.Context(), command)
		run := value.Repr(value.NewList(request.Function, value.NewList(request.Args.Positional...), request.Args.Keywords.Clone()))
		weighed := value.Repr(value.NewList(call.Function, value.NewList(call.Args...), call.Kwargs.Clone()))
		if err != nil || run != want || weighed != want {
			t.Errorf("%s runs %s and is weighed as %s: %v", form, run, weighed, err)
		}
	}
}
