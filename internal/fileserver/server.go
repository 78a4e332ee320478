package fileserver

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver/git"
	"github.com/brine-project/brine/internal/fileserver/mirror"
	"github.com/brine-project/brine/internal/value"
)

// The backends that fileserver_backend may name.
const (
	RootsBackend   = "roots"
	GitBackend     = "gitfs"
	MinionBackend  = "minionfs"
	ConsoleBackend = "console"
)

// Server is the file server that fileserver_backend describes. Servers in
// several processes may share a cachedir, and see each other's updates at once.
type Server struct {
	backends []string
	roots    *Roots
	pushed   *minionFS  // nil without that backend
	console  *consoleFS // likewise
	remotes  []*gitfsRemote
}

// Open checks the options, and touches neither the disk nor the network. To
// serve only some backends, pass options with another fileserver_backend.
func Open(opts *value.Dict, log *slog.Logger) (*Server, error) {
	s := &Server{}
	named := value.Listed(opts.Get("fileserver_backend"))
	if !opts.Has("fileserver_backend") {
		named = []value.Value{RootsBackend}
	}
	for _, item := range named {
		backend := value.Str(item)
		if backend == "git" || backend == "minion" {
			backend += "fs"
		}
		if !slices.Contains([]string{RootsBackend, GitBackend, MinionBackend, ConsoleBackend}, backend) {
			return nil, diag.Errorf(diag.Config, opts.Pos("fileserver_backend"), "Brine has no fileserver_backend '%s'", backend).
				WithHint("it has roots, gitfs, minionfs and console")
		}
		if !slices.Contains(s.backends, backend) {
			s.backends = append(s.backends, backend)
		}
	}
	if slices.Contains(s.backends, GitBackend) {
		for _, item := range value.Listed(opts.Get("gitfs_remotes")) {
			remote, err := newGitfsRemote(opts, item, opts.Pos("gitfs_remotes"), log)
			if err != nil {
				return nil, err
			}
			s.remotes = append(s.remotes, remote)
		}
	}
	if slices.Contains(s.backends, MinionBackend) {
		s.pushed = &minionFS{}
		if err := bind.Decode(opts, s.pushed); err != nil {
			return nil, err
		}
	}
	if slices.Contains(s.backends, ConsoleBackend) {
		s.console = &consoleFS{mirror.Open(opts)}
	}
	var err error
	s.roots, err = NewRoots(opts, "file_roots")
	return s, err
}

// Backends returns those that are in use, in the order that they are searched.
func (s *Server) Backends() []string { return slices.Clone(s.backends) }

// Remotes returns those of gitfs.
func (s *Server) Remotes() []*git.Remote {
	remotes := make([]*git.Remote, len(s.remotes))
	for i, r := range s.remotes {
		remotes[i] = r.Remote
	}
	return remotes
}

// Update fetches every remote. Those that fail go on serving their last good commits.
func (s *Server) Update(ctx context.Context) error {
	_, err := git.UpdateAll(ctx, s.Remotes())
	return err
}

// Client returns a view for one job, which keeps to the commits that it first sees.
func (s *Server) Client() *View { return &View{server: s} }

// Resume returns the view that View.Pin named.
func (s *Server) Resume(pin string) (*View, error) {
	v := s.Client()
	for _, r := range s.remotes {
		var id string
		id, pin, _ = strings.Cut(pin, ",")
		refs, err := r.RefsByID(id)
		if err != nil {
			return nil, err
		}
		v.refs = append(v.refs, refs)
	}
	return v, nil
}
