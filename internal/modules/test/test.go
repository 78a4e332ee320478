// Package test is the execution module that probes a minion: whether it
// answers, how it reads arguments and what it runs.
package test

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"math/big"
	random "math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/version"
)

// New returns the module's functions.
func New() []*fn.Function {
	doc := fn.Docs("test")
	return []*fn.Function{
		fn.ReadOnly("ping", constant(true), doc("Return True, which shows that the minion answers.", "ping")),
		fn.ReadOnly("true", constant(true), doc("Return True.", "true")),
		fn.ReadOnly("false", constant(false), doc("Return False.", "false")),
		fn.ReadOnly("version", constant(version.Salt), doc("Return the release of Salt that the minion behaves as.", "version")),
		fn.ReadOnly("versions_information", versionsInformation, doc("Return the versions of Brine and what it runs on.", "versions_information")),
		fn.ReadOnly("versions_report", versionsReport, doc("Return the versions of Brine and what it runs on, as text.", "versions_report")),
		fn.ReadOnly("versions", versionsReport, doc("Do as test.versions_report does.", "versions")),
		fn.ReadOnly("echo", echo, doc("Return the argument.", "echo 'some words'")),
		fn.ReadOnly("outputter", outputter, doc("Return the argument, to try an outputter on.", "outputter '{a: [1, 2]}'")),
		fn.ReadOnly("arg", published("arg", arg), doc("Return the arguments as they were read, and the job's details under __pub_ keys.", "arg 1 two port=80")),
		fn.ReadOnly("arg_clean", arg, doc("Do as test.arg does, without the job's details.", "arg_clean 1 two port=80")),
		fn.ReadOnly("arg_repr", published("arg_repr", argRepr), doc("Return the arguments in Python's notation.", "arg_repr 1 two port=80")),
		fn.ReadOnly("arg_type", published("arg_type", argType), doc("Return the Python type of each argument.", "arg_type 1 two port=80")),
		fn.ReadOnly("kwarg", kwarg, doc("Return the keyword arguments.", "kwarg port=80")),
		fn.ReadOnly("retcode", retcode, doc("Return True, and end the job with an exit status.", "retcode 3")),
		fn.ReadOnly("exception", exception, doc("Fail with a message.", "exception 'on purpose'")),
		fn.ReadOnly("assertion", assertion, doc("Fail unless the argument is true.", "assertion True")),
		fn.ReadOnly("conf_test", confTest, doc("Return the option test.foo.", "conf_test")),
		fn.ReadOnly("get_opts", getOpts, doc("Return the minion's options.", "get_opts")),
		fn.ReadOnly("opts_pkg", optsPkg, doc("Return the minion's options with its grains.", "opts_pkg")),
		fn.ReadOnly("provider", provider, doc("Return Salt's name for the implementation behind a module.", "provider pkg")),
		fn.ReadOnly("providers", providers, doc("Return each module's name, under Salt's name for its implementation.", "providers")),
		fn.ReadOnly("random_hash", randomHash, doc("Return the digest of a random number.", "random_hash hash_type=sha512")),
		fn.ReadOnly("rand_str", randomHash, doc("Do as test.random_hash does.", "rand_str")),
		fn.Acting("fib", fib, doc("Return a Fibonacci number and the seconds that it took.", "fib 30")),
		fn.Acting("sleep", sleep, doc("Wait, then return True.", "sleep 5")),
		fn.Acting("rand_sleep", randSleep, doc("Wait for a random time, then return True.", "rand_sleep 10")),
		fn.Acting("cross_test", crossTest, doc("Call another function.", "cross_test test.echo '[hello]'")),
		fn.Acting("try", try, doc("Call another function, and return None if it fails.", "try file.read path=/etc/motd")),
	}
}

func constant(v value.Value) fn.Body[fn.NoArgs, value.Value] {
	return func(context.Context, *fn.Job, fn.NoArgs) (value.Value, error) { return v, nil }
}

func versions(job *fn.Job) *value.Dict {
	grains := job.Grains()
	return value.DictOf(
		"Salt Version", value.DictOf("Salt", version.Salt, "Brine", version.Brine),
		"Dependency Versions", value.DictOf("Go", runtime.Version()),
		"System Versions", value.DictOf("dist", grains.Get("osfinger"), "machine", grains.Get("cpuarch"),
			"release", grains.Get("kernelrelease"), "system", grains.Get("kernel")),
	)
}

func versionsInformation(_ context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
	return versions(job), nil
}

func versionsReport(_ context.Context, job *fn.Job, _ fn.NoArgs) (string, error) {
	var lines []string
	all := versions(job)
	for _, title := range all.Names() {
		lines = append(lines, title+":")
		for name, v := range all.Dict(title).All() {
			lines = append(lines, "    "+value.Str(name)+": "+value.Str(v))
		}
	}
	return strings.Join(lines, "\n"), nil
}

type echoArgs struct {
	Text value.Value `arg:"text,required" doc:"What to return."`
}

func echo(_ context.Context, _ *fn.Job, a echoArgs) (value.Value, error) { return a.Text, nil }

type outputterArgs struct {
	Data value.Value `arg:"data,required" doc:"What to return."`
}

func outputter(_ context.Context, _ *fn.Job, a outputterArgs) (value.Value, error) {
	return a.Data, nil
}

type anyArgs struct {
	Args []value.Value `arg:",rest" doc:"Any values."`
	keywordArgs
}

type keywordArgs struct {
	Keywords *value.Dict `arg:",extra" doc:"Any keywords."`
}

// published gives body the job's details among its keywords, when the job is a call of this very function.
func published(name string, body fn.Body[anyArgs, *value.Dict]) fn.Body[anyArgs, *value.Dict] {
	return func(ctx context.Context, job *fn.Job, a anyArgs) (*value.Dict, error) {
		a.Keywords = withDetails(job, name, a.Keywords)
		return body(ctx, job, a)
	}
}

func withDetails(job *fn.Job, name string, keywords *value.Dict) *value.Dict {
	keywords = keywords.Clone()
	if job.Publication.Text("fun") == "test."+name {
		for key, v := range job.Publication.All() {
			keywords.Set("__pub_"+value.Str(key), v)
		}
	}
	return keywords
}

func arg(_ context.Context, _ *fn.Job, a anyArgs) (*value.Dict, error) {
	return value.DictOf("args", value.Tuple(a.Args), "kwargs", a.Keywords), nil
}

func argRepr(_ context.Context, _ *fn.Job, a anyArgs) (*value.Dict, error) {
	return value.DictOf("args", value.Repr(value.Tuple(a.Args)), "kwargs", value.Repr(a.Keywords)), nil
}

func argType(_ context.Context, _ *fn.Job, a anyArgs) (*value.Dict, error) {
	class := func(v value.Value) string { return "<class '" + value.TypeName(v) + "'>" }
	positional, keywords := value.NewList(), &value.Dict{}
	for _, v := range a.Args {
		positional.Append(class(v))
	}
	for key, v := range a.Keywords.All() {
		keywords.Set(key, class(v))
	}
	return value.DictOf("args", positional, "kwargs", keywords), nil
}

func kwarg(_ context.Context, job *fn.Job, a keywordArgs) (*value.Dict, error) {
	return withDetails(job, "kwarg", a.Keywords), nil
}

type retcodeArgs struct {
	Code int `arg:"code" default:"42" doc:"The exit status."`
}

func retcode(_ context.Context, job *fn.Job, a retcodeArgs) (bool, error) {
	job.SetRetcode(a.Code)
	return true, nil
}

type exceptionArgs struct {
	Message string `arg:"message" default:"Test Exception" doc:"The error's text."`
}

func exception(_ context.Context, _ *fn.Job, a exceptionArgs) (value.Value, error) {
	return nil, errors.New(a.Message)
}

type assertionArgs struct {
	Assertion bool `arg:"assertion,required" doc:"What should be true."`
}

func assertion(_ context.Context, _ *fn.Job, a assertionArgs) (value.Value, error) {
	if !a.Assertion {
		return nil, errors.New("the assertion is false")
	}
	return nil, nil
}

func confTest(ctx context.Context, job *fn.Job, _ fn.NoArgs) (value.Value, error) {
	return job.Call(ctx, "config.option", bind.Positional("test.foo"))
}

func getOpts(_ context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
	return job.Opts(), nil
}

func optsPkg(_ context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
	opts := job.Opts().Clone()
	opts.Set("grains", job.Grains())
	return opts, nil
}

type providerArgs struct {
	Module string `arg:"module,required" doc:"The module's name."`
}

func provider(_ context.Context, job *fn.Job, a providerArgs) (string, error) {
	if !slices.Contains(job.Functions.ModuleNames(), a.Module) {
		return "", nil
	}
	return implementation(job.Grains(), a.Module), nil
}

func providers(_ context.Context, job *fn.Job, _ struct{}) (*value.Dict, error) {
	modules := value.NewDict(0)
	for _, module := range job.Functions.ModuleNames() {
		modules.Set(implementation(job.Grains(), module), module)
	}
	return modules, nil
}

func implementation(grains *value.Dict, module string) string {
	switch {
	case module == "service" && grains.Text("init") == "systemd":
		return "systemd_service"
	case module == "service" && grains.Text("os_family") == "Debian":
		return "debian_service"
	case module == "pkg" && grains.Text("os_family") == "Debian":
		return "aptpkg"
	case module == "user" || module == "group":
		return module + "add"
	case module == "cmd" || module == "sys" || module == "log":
		return module + "mod"
	}
	return module
}

type randomHashArgs struct {
	Size     int64  `arg:"size" default:"9999999999" doc:"The largest number that may be drawn."`
	HashType string `arg:"hash_type" doc:"Digest name; by default the option hash_type."`
}

func randomHash(_ context.Context, job *fn.Job, a randomHashArgs) (string, error) {
	n, err := rand.Int(rand.Reader, big.NewInt(max(a.Size, 1)))
	if err != nil {
		return "", err
	}
	return files.Text(n.String()).Digest(cmp.Or(a.HashType, job.Opts().Text("hash_type"), "sha256"))
}

type fibArgs struct {
	Num int `arg:"num,required" doc:"Which number of the sequence, from 0."`
}

func fib(ctx context.Context, _ *fn.Job, a fibArgs) (value.Tuple, error) {
	if a.Num < 0 {
		return nil, errors.New("the sequence starts at 0")
	}
	start := time.Now()
	current, next := big.NewInt(0), big.NewInt(1)
	for i := 0; i < a.Num && ctx.Err() == nil; i++ {
		current, next = next, current.Add(current, next)
	}
	return value.Tuple{value.Int(current), time.Since(start).Seconds()}, ctx.Err()
}

type sleepArgs struct {
	Length time.Duration `arg:"length,required" doc:"Seconds to wait."`
}

func sleep(ctx context.Context, _ *fn.Job, a sleepArgs) (bool, error) {
	select {
	case <-time.After(a.Length):
		return true, nil
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}

type randSleepArgs struct {
	Max time.Duration `arg:"max" default:"60" doc:"The most seconds to wait."`
}

func randSleep(ctx context.Context, job *fn.Job, a randSleepArgs) (bool, error) {
	return sleep(ctx, job, sleepArgs{random.N(max(a.Max, 1))})
}

type crossTestArgs struct {
	Func string        `arg:"func,required" doc:"The function's name."`
	Args []value.Value `arg:"args" doc:"Its positional arguments."`
}

func crossTest(ctx context.Context, job *fn.Job, a crossTestArgs) (value.Value, error) {
	return job.Call(ctx, a.Func, bind.Positional(a.Args...))
}

type tryArgs struct {
	Module      string `arg:"module,required" doc:"The function's name."`
	ReturnError bool   `arg:"return_try_exception" doc:"Return the error's text instead of None."`
	keywordArgs
}

func try(ctx context.Context, job *fn.Job, a tryArgs) (value.Value, error) {
	result, failure := job.Call(ctx, a.Module, bind.Args{Keywords: a.Keywords})
	if failure != nil && a.ReturnError {
		result = failure.Error()
	}
	return result, nil
}
