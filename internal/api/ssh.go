package api

import (
	"context"
	"errors"
	"iter"
	"net/http"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/api/low"
	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/ssh"
	"github.com/brine-project/brine/internal/value"
)

// SSH runs a job on the hosts of a roster.
type SSH func(context.Context, ssh.Request) iter.Seq2[ssh.Return, error]

// overSSH is the one client type whose job this process runs itself, once the master has permitted it.
func (s *Server) overSSH(ctx context.Context, who *caller, command *value.Dict) (answer, error) {
	user, session, release, err := who.prove(ctx) // first, as reading the roster may run its templates
	if err != nil {
		return answer{}, err
	}
	defer release()
	request, call, err := s.readSSH(ctx, command)
	if err != nil {
		return answer{}, err
	}
	w, err := low.Read[wishes](command)
	if err != nil {
		return answer{}, err
	}
	request.User = session.User
	request.Permit = func(hosts []string) error { return user.Permit(ctx, hosts, call) }
	results, outcomes := value.NewDict(0), []client.Return(nil)
	for ret, err := range s.ssh(ctx, request) {
		switch {
		case errors.Is(err, ssh.ErrNoMatch):
		case errors.Is(err, client.ErrForbidden), errors.Is(err, client.ErrUnauthenticated), errors.Is(err, client.ErrUnreachable):
			return answer{}, err
		case err != nil:
			return answer{}, errors.New(err.Error()) // of no kind that is shown: it may quote the roster
		default:
			results.Set(ret.Host, ret.Fields)
			outcomes = append(outcomes, client.Return{Minion: ret.Host, JID: ret.JID, Outcome: client.Returned, Retcode: ret.Retcode})
		}
	}
	return answer{items: []value.Value{results}, outcomes: outcomesOf(outcomes, w)}, nil
}

func (s *Server) readSSH(ctx context.Context, command *value.Dict) (ssh.Request, client.Call, error) {
	job, err := low.ReadJob(ctx, command)
	if err != nil {
		return ssh.Request{}, client.Call{}, err
	}
	if c := job.Command; len(c.Calls) != 1 || job.Paced() || len(c.Returners) > 0 || len(c.Executors) > 0 || c.Limit != 0 {
		return ssh.Request{}, client.Call{}, refuse(http.StatusBadRequest,
			"The client ssh runs one function, without batch, subset, retries, ret, limit or module_executors")
	}
	options, err := ssh.CallerOptions(s.opts, command)
	if err != nil {
		return ssh.Request{}, client.Call{}, refuse(http.StatusBadRequest, "%v", err)
	}
	call := job.Command.Calls[0]
	if wantsShell(command) {
		call = client.Call{Function: ssh.Raw, Args: append([]value.Value{call.Function}, call.Args...), Kwargs: call.Kwargs}
	} else { // as a minion reads them, and the master when it weighs the job
		given := auth.Arguments(jobs.Call{Args: call.Args})
		given.Keywords.Update(call.Kwargs)
		call.Args, call.Kwargs = given.Positional, given.Keywords
	}
	return ssh.Request{
		Target: command.Get("tgt"), Kind: string(job.Command.Target.Type), Options: options, Metadata: job.Command.Metadata,
		Function: call.Function, Args: bind.Args{Positional: call.Args, Keywords: call.Kwargs},
	}, call, s.checkShell(call.Function == ssh.Raw) // which fun can name without raw_shell
}

func (s *Server) checkShell(wanted bool) error {
	if wanted && !s.RawShell {
		return refuse(http.StatusUnauthorized, "raw_shell needs the master's option netapi_allow_raw_shell")
	}
	return nil
}

// wantsShell reads raw_shell, which a form gives as text.
func wantsShell(command *value.Dict) bool {
	return value.Truthy(args.Value(low.Text(command, "raw_shell")))
}
