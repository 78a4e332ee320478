// Package cp is the command salt-cp, which copies files from the master's host to minions.
package cp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/cli/salt"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/value"
)

const synopsis = `[OPTIONS] TARGET SOURCE... DEST

Copy files to the minions that TARGET matches. Folders and large files need --chunked.`

// exitNoSource is Salt's exit status for a source that does not exist.
const exitNoSource = 42

type settings struct {
	TargetType string `arg:"selected_target_option"`
	Delimiter  string `arg:"delimiter"`
	Chunked    bool   `arg:"chunked"`
	Plain      bool   `arg:"no_compression"`
	ChunkSize  int    `arg:"salt_cp_chunk_size" default:"98304"`
	Largest    int    `arg:"max_message_size" default:"134217728"`
}

// Main runs salt-cp with the words after its name, and returns the exit status.
func Main(ctx context.Context, argv []string, _ io.Reader, stdout, stderr io.Writer) int {
	set := flags.New("salt-cp", synopsis, config.Master, stdout, stderr)
	salt.AddTargets(set, "LEGPNIJS")
	set.Switch("chunked", "C", "chunked", "send files piece by piece, with their modes, and folders with all that is in them")
	set.Switch("no-compression", "n", "no_compression", "do not compress the pieces")
	set.Refuse("hosts", "H", "'salt --hosts' lists the minions")
	set.AddOutput()
	if status, done := set.Parse(argv); done {
		return status
	}
	words := set.Args()
	if len(words) < 3 {
		return set.Usagef("give a target, a source and a destination, such as: salt-cp '*' motd /etc/motd")
	}
	loaded, err := set.Load(ctx)
	if err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	defer loaded.Close()
	c := &copier{sources: words[1 : len(words)-1], dest: words[len(words)-1], results: value.NewDict(0)}
	c.master, err = client.FromOptions(loaded.Opts)
	if err := errors.Join(err, bind.Decode(loaded.Opts, &c.settings)); err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	for _, source := range c.sources {
		if _, err := os.Stat(source); errors.Is(err, fs.ErrNotExist) {
			return set.Fail(exitNoSource, fmt.Errorf("%s does not exist, so nothing was copied", source))
		}
	}
	c.target = client.Target{Expression: words[0], Type: client.TargetType(c.TargetType), Delimiter: c.Delimiter}
	if c.Chunked {
		err = c.copyInPieces(ctx)
	} else {
		err = c.copyWhole(ctx)
	}
	if c.results.Len() > 0 {
		err = cmp.Or(err, flags.ShowResult(stdout, "nested", c.results, loaded.Opts, 0))
	}
	if err == nil && c.failed {
		err = salt.ErrMinionsFailed
	}
	return salt.Conclude(set, err, stdout, stderr)
}

// A copier is one run of salt-cp.
type copier struct {
	settings
	master  *client.Client
	target  client.Target
	sources []string
	dest    string

	results *value.Dict // by minion
	failed  bool
}

// call runs a function, and returns by minion its result, or why there is none. Only
// keywords are sent, as a minion would take a positional "a=b" for one.
func (c *copier) call(ctx context.Context, target client.Target, function string, keywords *value.Dict) ([]client.Return, error) {
	var returns []client.Return
	command := client.Command{Target: target, Calls: []client.Call{{Function: function, Kwargs: keywords}}}
	for ret, err := range c.master.Roll(ctx, command, client.Rollout{}) {
		if err != nil {
			return nil, err
		}
		if ret.Outcome != client.Returned {
			ret.Value = ret.Reason()
		}
		if ret.Outcome != client.DidNotMatch {
			returns = append(returns, ret)
		}
	}
	slices.SortFunc(returns, func(a, b client.Return) int { return cmp.Compare(a.Minion, b.Minion) })
	return returns, nil
}

// copyWhole sends all of the files in one job.
func (c *copier) copyWhole(ctx context.Context) error {
	files, size := value.NewDict(len(c.sources)), int64(0)
	for _, source := range c.sources {
		info, err := os.Stat(source)
		if err != nil {
			return err
		}
		if size += info.Size(); info.IsDir() {
			return fmt.Errorf("%s is a directory: give --chunked", source)
		} else if size > int64(c.Largest) {
			return fmt.Errorf("%s does not fit in max_message_size: give --chunked", source)
		}
		data, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		if files.Set(source, value.Bytes(data)); utf8.Valid(data) { // Salt's minions take only text
			files.Set(source, string(data))
		}
	}
	returns, err := c.call(ctx, c.target, "cp.recv", value.DictOf("files", files, "dest", c.dest))
	for _, ret := range returns {
		c.results.Set(ret.Minion, ret.Value)
		written, _ := ret.Value.(*value.Dict)
		c.failed = c.failed || written == nil || slices.ContainsFunc(written.Names(), func(path string) bool { return written.Get(path) != true })
	}
	return err
}
