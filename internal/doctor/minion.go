package doctor

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/spool"
	"github.com/brine-project/brine/internal/value"
)

// Minion examines a minion and its way to each master. signIn lets it sign in to one of Salt's, which may file the key.
func (e *Exam) Minion(ctx context.Context, signIn bool) {
	opts, id := e.Opts, e.Opts.Text("id")
	masters, err := agent.MastersOf(opts)
	e.Accept(err)
	var visits []*visit
	for _, one := range masters.Each {
		if a, err := agent.New(one, nil, slog.New(slog.DiscardHandler)); e.Accept(err) {
			defer a.Close()
			visits = append(visits, &visit{Exam: e, agent: a, id: id, signIn: signIn})
		}
	}
	e.PassUnlessNoted(Configuration, "%s, with the id %s", opts.Text("conf_file"), id)
	e.Files(agent.DataDir(opts))
	if masterless(opts) {
		e.Skip("master", "this minion has none")
		return
	}
	e.Daemon(config.Minion, event.MinionSockets(opts.Text("sock_dir"), id))
	if open := (spool.Spool{Dir: filepath.Join(agent.DataDir(opts), "spool")}).Open(); len(open) > 0 {
		e.Note(Warned, "spool", "returns go by themselves once a master takes them; 'salt-call --local saltutil.running' shows the jobs that still run",
			"jobs that are running, or whose returns wait: %d", len(open))
	}
	own := e.OwnKey(pki.MinionPair, "accept the new key on the master")
	for _, v := range visits {
		v.own = own
		v.run(ctx)
	}
}

func masterless(opts *value.Dict) bool {
	return opts.Text("master_type") == "disable" || opts.Text("file_client") == "local" && !opts.Pos("master").Known()
}

// Daemon reports whether the daemon with these sockets is running.
func (e *Exam) Daemon(role config.Role, sockets event.Sockets) bool {
	reader, err := event.Dial(sockets)
	switch {
	case err == nil:
		reader.Close()
		e.Pass("daemon", "salt-%s is running", role)
	case errors.Is(err, os.ErrPermission):
		e.Note(Failed, "daemon", e.accessCure(filepath.Dir(sockets.Pub), err), "%v", err)
	default:
		// The unit with Salt's name may still be Salt's.
		e.Note(Failed, "daemon", startCommand("brine-"+string(role))+"; if it stops again, see "+e.Opts.Text("log_file"), "salt-%s is not running", role)
		e.metricsPort()
	}
	return err == nil
}

func startCommand(unit string) string {
	switch runtime.GOOS {
	case "darwin":
		return "launchctl bootstrap system /Library/LaunchDaemons/" + unit + ".plist"
	case "freebsd":
		return "service " + strings.ReplaceAll(unit, "-", "_") + " onestart"
	}
	return "systemctl start " + unit
}

// A visit follows the minion's way to one master, as far as it leads.
type visit struct {
	*Exam
	agent  *agent.Agent
	id     string
	own    *pki.PublicKey // nil without one
	signIn bool
}

func (v *visit) run(ctx context.Context) {
	host, port, _ := net.SplitHostPort(v.agent.Master()) // the agent joined them
	if v.Opts.Text("transport") == "ws" && v.Opts.Text("proxy_host") != "" {
		v.Skip("name", "the proxy looks %s up", host)
	} else if !v.Resolve(ctx, "master", host) {
		return
	}
	if err := v.agent.Reach(ctx, port); err != nil {
		v.Note(Failed, "request port", portCure(err, port, "master_port is its ret_port"), "%v", err)
		return
	}
	answer, err := v.agent.Inquire(ctx, v.own, v.Now)
	if err != nil {
		v.Note(Failed, "request port", "give the options transport and ssl the master's values, and check that master_port is its ret_port. If they are, run 'brine doctor' there",
			"%s takes connections, and does not answer as a master over %s: %v", v.agent.Master(), v.Opts.Text("transport"), err)
		return
	}
	if answer == nil {
		v.saltMaster(ctx)
		return
	}
	v.Pass("request port", "Brine's master answers at %s", v.agent.Master())
	v.publishPort(ctx, strconv.Itoa(answer.PublishPort), v.Opts.Get("brine_link") == false || !answer.Link)
	if answer.Distrust != nil {
		v.Note(Failed, "master's key", "do as that says, once 'brine doctor' on the master shows this fingerprint too: "+answer.Finger, "%v", answer.Distrust)
	} else {
		v.Pass("master's key", "%s", answer.Finger)
	}
	v.standing(answer.Key)
	v.Clock("the master", answer.Ahead, answer.TTL)
}

func (v *visit) saltMaster(ctx context.Context) {
	v.Pass("request port", "Salt's master answers at %s", v.agent.Master())
	v.publishPort(ctx, value.Str(v.Opts.Get("publish_port")), true)
	v.Skip("clock", "Salt's master does not tell its time")
	if !v.signIn || v.own == nil {
		v.Skip("key state", "Salt's master tells it only at a sign-in, which files the key: once there is one, --sign-in allows that")
		return
	}
	switch err := v.agent.SignIn(ctx); {
	case err == nil:
		v.standing(agent.KeyAccepted)
	case errors.Is(err, agent.ErrPending):
		v.standing(agent.KeyPending)
	case errors.Is(err, agent.ErrRejected):
		v.standing(agent.KeyRejected)
	default:
		v.Note(Failed, "key state", "do as that says; the master's log may have more", "%v", err)
	}
}

func (v *visit) publishPort(ctx context.Context, port string, needed bool) {
	const subject = "publish port"
	switch err := v.agent.Reach(ctx, port); {
	case err == nil:
		v.Pass(subject, "%s is open", port)
	case needed:
		v.Note(Failed, subject, portCure(err, port, "its publish_port is "+port), "jobs cannot arrive: %v", err)
	default:
		v.Pass(subject, "%s cannot be reached, and this minion does not need it: its jobs come by the request port", port)
	}
}

func portCure(err error, port, setting string) string {
	var dialing *net.OpError
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return "start the master, and check that " + setting + ", that its option interface has this address, and that no firewall rejects the port"
	case errors.As(err, &dialing) && dialing.Op == "dial":
		return "check the master's address, and open TCP port " + port + " in the firewalls on the way"
	}
	return "check the options transport, ssl and proxy_host against the master's"
}

func (v *visit) standing(standing agent.KeyStanding) {
	const subject = "key state"
	accept := "check that 'salt-key -f " + v.id + "' shows this minion's own key, and run 'salt-key -a " + v.id + "'"
	afresh := "on the master run 'salt-key -d " + v.id + "', and restart this minion; then " + accept
	switch standing {
	case agent.KeyAccepted:
		v.Pass(subject, "accepted")
	case agent.KeyPending:
		v.Note(Failed, subject, "on the master, "+accept, "the key waits to be accepted")
	case agent.KeyRejected:
		v.Note(Failed, subject, afresh, "the master has rejected %s", v.id)
	case agent.KeyDenied:
		v.Note(Failed, subject, "if another host has this id, change the option id here. If this host was rebuilt, "+afresh, "the master holds another key for %s", v.id)
	case agent.KeyTurnedAway:
		v.Note(Failed, subject, "raise max_minions on the master", "the master takes no more minions")
	default:
		v.Note(Failed, subject, "start or restart this minion; then on the master, "+accept, "the master has no key from this minion")
	}
}
