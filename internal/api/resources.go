package api

import (
	"archive/tar"
	"cmp"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/api/low"
	"github.com/brine-project/brine/internal/value"
)

// This file has the routes that are short forms of commands.

func (s *Server) showMinions(v *visit) (value.Value, error) {
	return s.runAll(v, value.DictOf("client", "local", "tgt", cmp.Or(v.r.PathValue("id"), "*"), "fun", "grains.items"))
}

func (s *Server) startJobs(v *visit) (value.Value, error) {
	commands, err := s.readCommands(v)
	if err != nil {
		return nil, err
	}
	for _, command := range commands {
		command.Set("client", "local_async")
	}
	reply, err := s.runAll(v, commands...)
	if err != nil {
		return nil, err
	}
	links := value.NewList()
	for _, job := range value.Listed(reply.Get("return")) {
		if jid := job.(*value.Dict).Text("jid"); jid != "" {
			links.Append(value.DictOf("href", "/jobs/"+jid))
		}
	}
	reply.Set("_links", value.DictOf("jobs", links))
	return reply, nil
}

func (s *Server) listJobs(v *visit) (value.Value, error) {
	return s.runAll(v, value.DictOf("client", "runner", "fun", "jobs.list_jobs"))
}

func (s *Server) showJob(v *visit) (value.Value, error) {
	found, err := s.runOne(v, value.DictOf("client", "runner", "fun", "jobs.list_job", "jid", v.r.PathValue("jid")))
	info, _ := found.(*value.Dict)
	results := value.NewDict(0)
	for _, id := range info.Dict("Result").Names() {
		results.Set(id, info.Dict("Result").Dict(id).Get("return"))
	}
	return value.DictOf("info", value.NewList(found), "return", value.NewList(results)), err
}

// wheelResult runs a wheel function, and returns its bare result.
func (s *Server) wheelResult(v *visit, function string, command *value.Dict) (value.Value, error) {
	command.Update(value.DictOf("client", "wheel", "fun", function))
	found, err := s.runOne(v, command)
	wrapped, _ := found.(*value.Dict)
	return wrapped.Dict("data").Get("return"), err
}

func (s *Server) showKeys(v *visit) (value.Value, error) {
	function, command := "key.list_all", value.NewDict(0)
	if id := v.r.PathValue("id"); id != "" {
		function, command = "key.finger", value.DictOf("match", id)
	}
	keys, err := s.wheelResult(v, function, command)
	return value.DictOf("return", keys), err
}

// generateKey accepts a new key for a minion, and answers with the pair as a tar file.
func (s *Server) generateKey(v *visit) error {
	command, err := s.readFirst(v)
	if err != nil {
		return err
	}
	id := cmp.Or(low.Text(command, "mid"), low.Text(command, "id_"))
	if id == "" {
		return refuse(http.StatusBadRequest, "Give the minion's id as mid")
	}
	command.Delete("mid")
	command.Set("id_", id)
	result, err := s.wheelResult(v, "key.gen_accept", command)
	pair, isPair := result.(*value.Dict)
	switch {
	case err != nil:
		return err
	case !isPair:
		return refuse(http.StatusBadRequest, "%s", value.Str(result))
	case pair.Len() == 0:
		return refuse(http.StatusConflict, "A key is already accepted for this minion: add force=true to replace it")
	}
	archive, err := tarOf(pair)
	if err == nil {
		v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": "saltkeys-" + id + ".tar"}))
		send(v.w, http.StatusOK, "application/x-tar", archive)
	}
	return err
}

func tarOf(pair *value.Dict) (string, error) {
	var archive strings.Builder
	w := tar.NewWriter(&archive)
	for _, file := range []struct {
		name, text string
		mode       int64
	}{{"minion.pub", pair.Text("pub"), 0o644}, {"minion.pem", pair.Text("priv"), 0o600}} {
		if err := w.WriteHeader(&tar.Header{Name: file.name, Size: int64(len(file.text)), Mode: file.mode, ModTime: time.Now()}); err != nil {
			return "", err
		}
		if _, err := w.Write([]byte(file.text)); err != nil {
			return "", err
		}
	}
	err := w.Close()
	return archive.String(), err
}
