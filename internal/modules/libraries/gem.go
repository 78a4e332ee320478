package libraries

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// GemFunctions returns the module gem.
func (h Host) GemFunctions() []*fn.Function {
	return []*fn.Function{
		fn.Acting("install", h.gemInstall, doc("Install Ruby gems.", "gem.install rake")),
		fn.Acting("uninstall", h.gemVerb("uninstall", "--all", "--executables"), doc("Remove every version of some gems.", "gem.uninstall rake")),
		fn.Acting("update", h.gemVerb("update"), doc("Upgrade gems.", "gem.update rake")),
		fn.Acting("list", h.gemList, doc("Map each installed gem to its versions.", "gem.list ra")),
		fn.Acting("version", h.gemVersion, doc("Return the version of RubyGems.", "gem.version")),
	}
}

// GemProgram holds the arguments that say which gem to run.
type GemProgram struct {
	Ruby   string `arg:"ruby,unsupported" doc:"A Ruby of RVM or rbenv; give its gem_bin instead."`
	GemBin string `arg:"gem_bin" doc:"The gem program to use."`
}

// GemOptions holds the arguments of an installation.
type GemOptions struct {
	Version     string `arg:"version" doc:"A version, or a requirement such as '~> 2.1'."`
	RDoc        bool   `arg:"rdoc" doc:"Generate RDoc pages."`
	RI          bool   `arg:"ri" doc:"Generate RI pages."`
	PreReleases bool   `arg:"pre_releases" doc:"Accept pre-releases."`
	Proxy       string `arg:"proxy" doc:"The HTTP proxy to use."`
	Source      string `arg:"source" doc:"A further place to get gems from."`
}

// Gem is one Ruby's gem program, run as one user.
type Gem struct {
	Host
	GemProgram
	User string
}

func (g Gem) command(ctx context.Context, f flags, operands ...string) (proc.Command, error) {
	command, err := g.tool(ctx, g.User, "", nil, slices.Concat([]string{cmp.Or(g.GemBin, "gem")}, f, operands)...)
	return command, errors.Join(err, checkOperands(operands...))
}

// Do runs a verb, such as uninstall, on some gems.
func (g Gem) Do(ctx context.Context, verb []string, gems ...string) (string, error) {
	command, err := g.command(ctx, verb, gems...)
	if err != nil {
		return "", err
	}
	return g.act(ctx, command)
}

// Has reports whether a gem is installed at a version that will do. RubyGems judges that itself.
func (g Gem) Has(ctx context.Context, name, version string) (bool, error) {
	f := flags{"list", "--installed", "--exact"}
	f.each("--version", version)
	command, err := g.command(ctx, f, name)
	if err != nil {
		return false, err
	}
	err = command.Do(ctx)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && strings.TrimSpace(exit.Stdout) == "false" {
		return false, nil
	}
	return err == nil, err
}

// Sources lists the places that gems come from.
func (g Gem) Sources(ctx context.Context) ([]string, error) {
	command, err := g.command(ctx, flags{"sources", "--list"})
	if err != nil {
		return nil, err
	}
	out, err := command.Output(ctx)
	_, listed, _ := strings.Cut(out, "\n") // after a heading
	return strings.Fields(listed), err
}

// Install installs gems.
func (g Gem) Install(ctx context.Context, o GemOptions, gems ...string) (string, error) {
	f, documents := flags{"install"}, flags{}
	documents.on("rdoc", o.RDoc)
	documents.on("ri", o.RI)
	f.on("--no-document", len(documents) == 0)
	f.each("--document", strings.Join(documents, ","))
	f.each("--version", o.Version)
	f.each("--source", o.Source)
	f.on("--prerelease", o.PreReleases)
	command, err := g.command(ctx, f, gems...)
	if err != nil {
		return "", err
	}
	if o.Proxy != "" { // it may hold a password
		command.Env = append(command.Env, "http_proxy="+o.Proxy, "https_proxy="+o.Proxy)
	}
	return g.act(ctx, command)
}

type gemArgs struct {
	GemProgram
	RunAs string `arg:"runas" doc:"User to run gem as."`
}

type gemsArgs struct {
	Gems []string `arg:"gems,required" doc:"The gems, in a list or between spaces."`
	gemArgs
}

func (a gemsArgs) names() []string { return strings.Fields(strings.Join(a.Gems, " ")) }

type gemInstallArgs struct {
	gemsArgs
	GemOptions
}

func (h Host) gemInstall(ctx context.Context, _ *fn.Job, a gemInstallArgs) (string, error) {
	return Gem{h, a.GemProgram, a.RunAs}.Install(ctx, a.GemOptions, a.names()...)
}

func (h Host) gemVerb(verb ...string) fn.Body[gemsArgs, string] {
	return func(ctx context.Context, _ *fn.Job, a gemsArgs) (string, error) {
		if len(a.names()) == 0 { // gem would take that for all of them
			return "", errors.New("name at least one gem")
		}
		return Gem{h, a.GemProgram, a.RunAs}.Do(ctx, verb, a.names()...)
	}
}

func (h Host) gemVersion(ctx context.Context, _ *fn.Job, a gemArgs) (string, error) {
	return Gem{h, a.GemProgram, a.RunAs}.Do(ctx, flags{"--version"})
}

type gemListArgs struct {
	Prefix string `arg:"prefix" doc:"List only the names that match this."`
	gemArgs
}

func (h Host) gemList(ctx context.Context, _ *fn.Job, a gemListArgs) (*value.Dict, error) {
	out, err := Gem{h, a.GemProgram, a.RunAs}.Do(ctx, flags{"list"}, strings.Fields(a.Prefix)...)
	gems := value.NewDict(0)
	for line := range strings.Lines(out) { // such as "rake (13.1.0, default: 13.0.6)"
		if name, versions, ok := strings.Cut(strings.TrimSpace(line), " ("); ok {
			gems.Set(name, value.Strings(strings.Split(strings.TrimSuffix(versions, ")"), ", ")))
		}
	}
	return gems, err
}
