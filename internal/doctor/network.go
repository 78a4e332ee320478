package doctor

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fileserver/git"
	"github.com/brine-project/brine/internal/metrics"
)

// Patience is how long anything that is asked may take to answer.
const Patience = 10 * time.Second

// Resolve reports whether the host in an option has an address.
func (e *Exam) Resolve(ctx context.Context, option, host string) bool {
	const subject = "name"
	if _, err := netip.ParseAddr(host); err == nil {
		e.Pass(subject, "%s is an address, and needs no look-up", host)
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	addresses, err := net.DefaultResolver.LookupHost(ctx, host)
	if err != nil {
		e.Note(Failed, subject, "correct the option "+option+", or add the name to DNS or /etc/hosts", "%s does not resolve: %v", host, err)
		return false
	}
	e.Pass(subject, "%s is %s", host, strings.Join(addresses, ", "))
	return true
}

// metricsPort checks that a daemon that is down could serve its metrics, without which it does not start.
func (e *Exam) metricsPort() {
	address, err := metrics.Address(e.Opts)
	if err != nil { // there is none, or Load has noted it
		return
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		e.Note(Failed, "metrics port", "stop the exporter that 'ss -ltnp' shows on the port, or change "+metrics.Option, "the daemon could not open it: %v", err)
		return
	}
	listener.Close()
	e.Pass("metrics port", "%s is free", address)
}

// Clock judges how far this host's clock is ahead of another's. A limit of 0 means the usual one.
func (e *Exam) Clock(other string, ahead, limit time.Duration) {
	const usual = 30 * time.Second
	if limit <= 0 || limit > usual {
		limit = usual
	}
	direction := "ahead of"
	if ahead < 0 {
		direction = "behind"
	}
	if ahead.Abs() > limit {
		e.Note(Failed, "clock", "run NTP on both hosts: timedatectl set-ntp true", "this host is %s %s %s", ahead.Abs().Round(time.Second), direction, other)
	} else {
		e.Pass("clock", "within %s of %s", ahead.Abs().Truncate(time.Second)+time.Second, other)
	}
}

// Remotes asks each Git remote for its refs.
func (e *Exam) Remotes(ctx context.Context, remotes []*git.Remote) {
	for _, r := range remotes {
		limited, cancel := context.WithTimeout(ctx, 3*Patience)
		refs, err := r.Probe(limited)
		cancel()
		if err != nil {
			e.Note(Failed, "git", gitCure(err.Error()), "%s: %v", r.URL, err)
		} else {
			e.Pass("git", "%s answers; refs: %d", r.URL, refs)
		}
	}
}

// gitCure goes by the words of git and ssh, which have no other way to tell failures apart.
func gitCure(message string) string {
	for _, known := range [][2]string{
		{"executable file not found", "install git"},
		{"Host key verification failed", "add the server's key to ~/.ssh/known_hosts of the daemon's user"},
		{"Permission denied (", "give the server the public half of the remote's privkey"},
		{"Authentication failed", "correct the remote's user and password"},
		{"could not read Username", "give the remote a user and password"},
		{"certificate", "add the server's certificate authority to this host's"},
		{"dubious ownership", "give the repository to the daemon's user, or list it in Git's safe.directory"},
		{"no branches or tags", "push a branch to it"},
	} {
		if strings.Contains(message, known[0]) {
			return known[1]
		}
	}
	return "correct its URL in gitfs_remotes or ext_pillar, or bring its server back; until then the commits fetched last are served"
}
