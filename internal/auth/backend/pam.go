package backend

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

const (
	pamProgram = "brine-pam"
	pamRefused = 1 // its exit status
)

// pam asks brine-pam, as a static program cannot load the library.
type pam struct {
	Service string `arg:"auth.pam.service" default:"login"`
}

func newPAM(opts, _ *value.Dict) (auth.Backend, error) {
	var p pam
	err := bind.Decode(opts, &p)
	return p, err
}

func (p pam) Check(ctx context.Context, name, password string) (auth.Account, error) {
	program := proc.Companion(ctx, pamProgram)
	if program == "" {
		return auth.Account{}, fmt.Errorf("install %s beside brine", pamProgram)
	}
	command := exec.CommandContext(ctx, program, p.Service)
	command.Stdin = strings.NewReader(name + "\x00" + password) // a command line is public
	output, err := command.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == pamRefused {
		return auth.Account{}, auth.Unknown("%s", strings.TrimSpace(string(output)))
	}
	if err != nil {
		return auth.Account{}, fmt.Errorf("%s: %w: %s", program, err, strings.TrimSpace(string(output)))
	}
	groups, err := groupsOf(ctx, name)
	return auth.Account{Groups: groups}, err
}

// groupsOf gives none to a user whom only PAM knows, such as one of RADIUS.
func groupsOf(ctx context.Context, name string) ([]string, error) {
	db := accounts.New("/etc")
	user, err := db.User(ctx, name)
	if err != nil || user == nil || !strings.EqualFold(user.Name, name) { // the name "0" is not root
		return nil, err
	}
	groups, err := db.GroupsOf(ctx, user)
	return accounts.Names(groups), err
}
