package api

import (
	"net/http"
	"os"
	"path/filepath"
)

func errNoFile() error { return refuse(http.StatusNotFound, "There is no such file") }

// file makes a handler that serves one file. With "" it finds none.
func file(name string) handler {
	return func(v *visit) error {
		info, err := os.Stat(name)
		if err != nil || !info.Mode().IsRegular() {
			return errNoFile()
		}
		content, err := os.Open(name)
		if err != nil {
			return err
		}
		defer content.Close()
		http.ServeContent(v.w, v.r, name, info.ModTime(), content)
		return nil
	}
}

func (s *Server) staticFile(v *visit) error {
	name, err := filepath.Localize(v.r.PathValue("path"))
	if err != nil || s.Static == "" {
		return errNoFile()
	}
	return file(filepath.Join(s.Static, name))(v)
}
