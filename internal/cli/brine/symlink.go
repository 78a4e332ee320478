package brine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/cli/flags"
)

const symlinkUsage = `Usage: brine symlink DIR

Link Salt's names for Brine's commands into DIR. Where brine-minion lies beside
brine, salt-minion and salt-call lead to it, as it is smaller and starts faster.
Where brine-cloud does, salt-cloud leads to that.
`

func symlink(_ context.Context, argv []string, _ io.Reader, stdout, stderr io.Writer) int {
	if len(argv) == 1 && (argv[0] == "--help" || argv[0] == "-h") {
		fmt.Fprint(stdout, symlinkUsage)
		return 0
	}
	if len(argv) != 1 || strings.HasPrefix(argv[0], "-") {
		fmt.Fprint(stderr, symlinkUsage)
		return flags.ExitUsage
	}
	if err := linkAll(argv[0], stdout); err != nil {
		fmt.Fprintln(stderr, "brine symlink:", err)
		return 1
	}
	return 0
}

// linkAll makes all of the links, or none if something that is not Brine's is in the way.
func linkAll(dir string, stdout io.Writer) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	var links [][2]string
	for _, c := range commands() {
		if c.saltName != "" {
			link := filepath.Join(dir, c.saltName+exeSuffix(program))
			links = append(links, [2]string{link, programFor(c, program)})
			err = errors.Join(err, checkReplaceable(link))
		}
	}
	if cloud, found := beside(program, "brine-cloud"); found {
		link := filepath.Join(dir, "salt-cloud"+exeSuffix(program))
		links, err = append(links, [2]string{link, cloud}), errors.Join(err, checkReplaceable(link))
	}
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, pair := range links {
		link, target := pair[0], pair[1]
		if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := os.Symlink(target, link); err != nil {
			return err
		}
		fmt.Fprintln(stdout, link, "->", target)
	}
	return nil
}

func programFor(c command, brine string) string {
	if small, found := beside(brine, "brine-minion"); found && (c.name == "call" || c.name == "minion" || c.name == "pip") {
		return small
	}
	return brine
}

func beside(brine, name string) (path string, found bool) {
	path = filepath.Join(filepath.Dir(brine), name+exeSuffix(brine))
	_, err := os.Stat(path)
	return path, err == nil
}

func checkReplaceable(link string) error {
	target, err := os.Readlink(link)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.HasPrefix(filepath.Base(target), "brine") {
		return nil
	} else if _, err := os.Lstat(link); err != nil {
		return err
	}
	return fmt.Errorf("%s is there already, and is not a link to Brine: move it away, or choose another folder", link)
}

func exeSuffix(program string) string {
	if strings.HasSuffix(program, ".exe") {
		return ".exe"
	}
	return ""
}
