package bootstrap

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/ssh/dial"
)

// Install copies the machine's build and the script, runs that as root, and returns what it printed.
func (s *Session) Install(m Minion, builds []Build) (string, error) {
	uname, err := s.ask("uname -sm", nil)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(builds, func(b Build) bool { return slices.Contains(b.unames, uname) })
	if i < 0 {
		return "", fmt.Errorf("there is no build of %s for %q: put %[1]s-linux-ARCH into ssh_programs_dir", program, uname)
	}
	dir, err := s.ask("mktemp -d "+proc.Quote(s.TmpDir+"/brine-cloud.XXXXXX"), nil)
	if err != nil {
		return "", err
	}
	if dir = proc.Quote(dir); !s.KeepTmp {
		defer s.ask("rm -rf "+dir, nil) //nolint:errcheck // only its owner can read it
	}
	if err := s.upload(m, builds[i], dir); err != nil {
		return "", err
	}
	return s.runAsRoot("sh " + dir + "/install.sh")
}

func (s *Session) upload(m Minion, b Build, dir string) error {
	script, err := m.script([]Build{b}, "cp "+dir+`/program "$1"`)
	if err != nil {
		return err
	}
	file, err := os.Open(b.path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err = s.ask("cat >"+dir+"/program", file); err == nil {
		_, err = s.ask("cat >"+dir+"/install.sh", strings.NewReader(script))
	}
	return err
}

func (s *Session) runAsRoot(command string) (string, error) {
	var input io.Reader
	switch password := cmp.Or(s.SudoPassword, s.SSHPassword, s.Password); {
	case !*cmp.Or(s.Sudo, new(s.user != "root")):
	case password == "":
		command = "sudo -n " + command
	default: // a wrong one must meet the end of the input, which a terminal does not have
		command, input = "head -n 1 | sudo -S -p '' "+command, strings.NewReader(password+"\n")
	}
	terminal := dial.Pipes
	if s.Terminal {
		terminal = dial.Unaided
	}
	output, err := s.run(command, terminal, input)
	if err != nil {
		return "", fmt.Errorf("installing the minion as %s: %w", s.user, err)
	}
	return output, nil
}

// ask returns the last line of a command's output, as a login may print others before it.
func (s *Session) ask(command string, input io.Reader) (string, error) {
	output, err := s.run(command, dial.Pipes, input)
	if err != nil {
		return "", fmt.Errorf("%s: %w", command, err)
	}
	return output[strings.LastIndexByte(output, '\n')+1:], nil
}

func (s *Session) run(command string, terminal dial.Terminal, input io.Reader) (string, error) {
	p, err := s.conn.Start("sh -c "+proc.Quote("exec 2>&1; "+command), terminal, io.Discard)
	if err != nil {
		return "", err
	}
	defer p.Close()
	go func() {
		if input != nil {
			_, _ = io.Copy(p.Stdin, input) // the command's status, or the program's hash, tells
		}
		p.Stdin.Close()
	}()
	const most = 1 << 20
	printed, _ := io.ReadAll(io.LimitReader(p.Stdout, most))
	_, _ = io.Copy(io.Discard, p.Stdout)
	output := strings.TrimSpace(string(printed))
	status, err := p.Wait()
	if err == nil && status != 0 {
		err = fmt.Errorf("status %d: %s", status, output)
	}
	return output, err
}
