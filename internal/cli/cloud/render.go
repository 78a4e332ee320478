package cloud

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
)

// A renderer gives templates the master's files and the execution functions, and neither grains nor pillar.
type renderer struct {
	opts *value.Dict
	log  *slog.Logger
}

func (r renderer) open() (*fn.Job, fileserver.Client, error) {
	server, err := fileserver.Open(r.opts, r.log)
	if err != nil {
		return nil, nil, err
	}
	files := server.Client()
	job, err := minion.NewJob(minion.Environment{Opts: r.opts, Grains: &value.Dict{}, Pillar: &value.Dict{}, Log: r.log, Files: files})
	return job, files, err
}

func (r renderer) file(ctx context.Context, name string) (value.Value, error) {
	job, files, err := r.open()
	if err != nil {
		return nil, err
	}
	defer job.Close()
	request := render.Request{Path: name, Saltenv: "base"}
	if saltenv, path, ok := fileserver.ParseURL(name, "base"); ok {
		request = render.Request{Saltenv: saltenv}
		request.Source, err = fileserver.ReadSource(ctx, files, saltenv, path)
	} else {
		request.Source, err = readSource(name)
	}
	if err != nil {
		return nil, err
	}
	return render.New(files, nil).Data(scope.Begin(ctx), job, request)
}

func readSource(name string) (*diag.Source, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("cannot read the map: %w", err)
	}
	return diag.NewSource(name, data)
}

func (r renderer) text(ctx context.Context, source *diag.Source, pipeline string) (string, error) {
	job, files, err := r.open()
	if err != nil {
		return "", err
	}
	defer job.Close()
	return render.New(files, nil).Text(scope.Begin(ctx), job, render.Request{Source: source, Path: source.Name, Saltenv: "base", Pipeline: pipeline})
}
