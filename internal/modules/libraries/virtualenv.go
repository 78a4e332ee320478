package libraries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// VirtualenvFunctions returns the module virtualenv.
func (h Host) VirtualenvFunctions() []*fn.Function {
	return []*fn.Function{
		fn.Acting("create", h.createVenv, doc("Make a virtual environment, and return what the program said.", "virtualenv.create /srv/venv")),
		fn.Acting("get_site_packages", h.sitePackages, doc("Return the folder of a virtual environment's packages.", "virtualenv.get_site_packages /srv/venv")),
	}
}

// Venv holds the arguments that describe a virtual environment.
type Venv struct {
	VenvBin            string   `arg:"venv_bin" doc:"The program that makes it, or venv for Python's own module; by default virtualenv, if that is installed."`
	SystemSitePackages bool     `arg:"system_site_packages" doc:"Let it see the system's packages."`
	Distribute         bool     `arg:"distribute" doc:"Makes no difference, as since virtualenv 1.10."`
	Clear              bool     `arg:"clear" doc:"Empty it first."`
	Python             string   `arg:"python" doc:"The interpreter that it is for."`
	ExtraSearchDir     []string `arg:"extra_search_dir" doc:"Folders in which virtualenv looks for pip and setuptools."`
	NeverDownload      bool     `arg:"never_download" doc:"Keep virtualenv from fetching newer ones."`
	Prompt             string   `arg:"prompt" doc:"Its prefix for the shell's prompt."`
	User               string   `arg:"user" doc:"User to make it as."`
	Symlinks           bool     `arg:"symlinks,keyword" doc:"Link to the interpreter instead of copying it."`
	UseVT              bool     `arg:"use_vt,keyword" doc:"Makes no difference: there is no terminal."`
}

// VenvCommand describes the run that makes a virtual environment.
func (h Host) VenvCommand(ctx context.Context, job *fn.Job, path string, v Venv) (proc.Command, error) {
	if !filepath.IsAbs(path) {
		return proc.Command{}, fmt.Errorf("'%s' is not an absolute path", path)
	}
	program := cmp.Or(v.VenvBin, job.Opts().Text("venv_bin"), proc.Which(ctx, "virtualenv"), "venv")
	f := flags{program}
	if name := filepath.Base(program); name == "venv" || strings.HasPrefix(name, "pyvenv") {
		if len(v.ExtraSearchDir) > 0 {
			return proc.Command{}, errors.New("extra_search_dir needs the program virtualenv")
		}
		f = flags{cmp.Or(v.Python, "python3"), "-m", "venv"}
	} else {
		f.each("--python", v.Python)
		f.each("--extra-search-dir", splitCommas(v.ExtraSearchDir...)...)
		f.on("--never-download", v.NeverDownload)
	}
	f.each("--prompt", v.Prompt)
	f.on("--clear", v.Clear)
	f.on("--symlinks", v.Symlinks)
	f.on("--system-site-packages", v.SystemSitePackages)
	return h.tool(ctx, v.User, "", nil, append(f, path)...)
}

type createVenvArgs struct {
	Path string `arg:"path,required" doc:"Its folder."`
	Venv
	Pip     bool        `arg:"pip,keyword" doc:"Makes no difference: it always has pip."`
	Upgrade bool        `arg:"upgrade,keyword,unsupported" doc:"Move it to a newer Python in place."`
	Extra   *value.Dict `arg:",extra"`
}

func (h Host) createVenv(ctx context.Context, job *fn.Job, a createVenvArgs) (*value.Dict, error) {
	command, err := h.VenvCommand(ctx, job, a.Path, a.Venv)
	if err != nil {
		return nil, err
	}
	return h.report(ctx, job, command)
}

type venvArgs struct {
	Venv string `arg:"venv,required" doc:"Its folder."`
}

func (Host) sitePackages(ctx context.Context, _ *fn.Job, a venvArgs) (string, error) {
	out, err := proc.Tool(filepath.Join(a.Venv, "bin", "python"), "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").Output(ctx)
	return strings.TrimSpace(out), err
}
