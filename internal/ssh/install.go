package ssh

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// This file puts brine-minion on a host, with no more than sh and POSIX's tools.

// survey makes the folder $1 and describes it, with the folders above. The folder is listed before it is
// entered: once it is known to be ours and no link, nobody else can put another in its place.
const survey = `cd 2>/dev/null; umask 022; [ -d "$1" ] || mkdir -p "$1" || exit;
	echo; echo "system=$(uname -sm)"; echo "user=$(id -u)"; echo "folder=$(ls -ldn "$1")";
	cd -P "$1" || exit; echo "path=$PWD";
	command -v gzip >/dev/null && echo gzip=yes;
	for f in brine-minion-*; do [ -x "$f" ] && echo "program=$f"; done;
	p=$PWD; set -- /; while p=${p%/*}; [ -n "$p" ]; do set -- "$@" "$p"; done;
	echo above=; ls -ldn "$@"`

const canExecute = `f=$1/$2; touch "$f" && chmod 700 "$f" || exit; [ -x "$f" ]; status=$?; rm -f "$f";
	[ $status = 0 ] || echo "it is on a file system that is mounted noexec" >&2; exit $status`

// receive gives a program its name only once it is whole, and clears away those of former releases.
const receive = `cd "$1" || exit; draft=$2; trap "rm -f $draft" EXIT; $6 >$draft || exit;
	[ $(wc -c <$draft) -eq $4 ] || { echo "the upload was cut short" >&2; exit 1; };
	sum=$(sha256sum <$draft || shasum -a 256 <$draft || sha256 <$draft) 2>/dev/null;
	case $sum in ""|$5*) ;; *) echo "the upload has the wrong hash" >&2; exit 1;; esac;
	chmod 755 $draft && mv -f $draft $3 || exit;
	rm -f $(find brine-minion-* -mtime +7 2>/dev/null)`

const remove = `cd "$1" && rm -f brine-minion-* && cd / && rmdir "$1"`

// An installation is a program in a safe folder.
type installation struct{ dir, program string }

// folders lists those to try. The second is in the user's home, for hosts whose /var/tmp runs no programs.
func (v *visit) folders() []string {
	if v.host.Dir != "" {
		return []string{path.Clean(strings.TrimPrefix(v.host.Dir, "~/"))}
	}
	name := ".brine_" + url.PathEscape(v.host.User)
	if v.job.options.RandomDir {
		name += "_" + rand.Text()
	}
	return []string{"/var/tmp/" + name, "./" + name}
}

// An unfitError is a reason to try another folder.
type unfitError struct{ error }

func (v *visit) install() (installation, error) {
	var reasons []string
	for _, dir := range v.folders() {
		in, err := v.installIn(dir)
		if !errors.As(err, new(unfitError)) {
			return in, err
		}
		v.job.log.Info("A folder is unfit for "+programName, "host", v.host.ID, "folder", dir, "reason", err)
		reasons = append(reasons, fmt.Sprintf("not %s: %v", dir, err))
	}
	return installation{}, fmt.Errorf("there is no folder for %s (%s): give the host a thin_dir", programName, strings.Join(reasons, "; "))
}

func unfitIfFailed(err error) error {
	if errors.As(err, new(exitError)) {
		return unfitError{err}
	}
	return err
}

func (v *visit) installIn(dir string) (in installation, err error) {
	printed, err := v.script(survey, nil, dir)
	if err != nil {
		return in, unfitIfFailed(err)
	}
	found := parseSurvey(printed)
	if err := found.check(); err != nil {
		return in, unfitError{err}
	}
	p, err := v.job.programs.of(platformOf(found.facts.Get("system")))
	if err != nil {
		return in, err
	}
	in = installation{found.facts.Get("path"), found.facts.Get("path") + "/" + p.name()}
	if slices.Contains(found.facts["program"], p.name()) && !v.job.options.Reupload {
		return in, nil
	}
	if _, err := v.script(canExecute, nil, in.dir, ".probe-"+rand.Text()); err != nil {
		return in, unfitIfFailed(err)
	}
	v.job.log.Info("Uploading "+programName, "host", v.host.ID, "to", in.program)
	if err := v.upload(p, in.dir, found.facts.Has("gzip")); err != nil {
		return in, fmt.Errorf("cannot upload %s to %s: %w", programName, in.dir, err)
	}
	return in, nil
}

func (v *visit) upload(p *program, dir string, hasGzip bool) error {
	send := func(content io.Reader, unpack string) error {
		_, err := v.script(receive, content, dir, ".draft-"+rand.Text(), p.name(), strconv.FormatInt(p.size, 10), p.sum, unpack)
		return err
	}
	if hasGzip {
		packed, err := p.compressed()
		if err != nil {
			return err
		}
		return send(bytes.NewReader(packed), "gzip -dc")
	}
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	return send(file, "cat")
}

// findings are what survey has printed.
type findings struct {
	facts url.Values
	above []string // lines of ls -ldn
}

func parseSurvey(printed string) findings {
	found := findings{facts: url.Values{}}
	head, listing, _ := strings.Cut(printed, "\nabove=\n")
	_, head, _ = strings.Cut(head, "\nsystem=") // after whatever a login script has printed
	for line := range strings.SplitSeq("system="+head, "\n") {
		name, text, _ := strings.Cut(line, "=")
		found.facts.Add(name, text)
	}
	found.above = strings.Split(strings.TrimSpace(listing), "\n")
	return found
}

// check refuses a folder in which anyone but the login user and root could replace the program.
func (f findings) check() error {
	user := f.facts.Get("user")
	mode, owner, _, err := parseListing(f.facts.Get("folder"))
	switch {
	case err != nil:
		return err
	case mode[0] != 'd':
		return errors.New("it is a link")
	case owner != user:
		return fmt.Errorf("it belongs to the user with id %s", owner)
	case mode[5] == 'w' || mode[8] == 'w':
		return errors.New("others can write in it")
	}
	for _, line := range f.above {
		mode, owner, name, err := parseListing(line)
		if err != nil {
			return err
		}
		if shared := mode[5] == 'w' || mode[8] == 'w'; owner != user && owner != "0" || shared && mode[9] != 't' && mode[9] != 'T' {
			return fmt.Errorf("others can write in %s", name)
		}
	}
	return nil
}

func parseListing(line string) (mode, owner, name string, err error) {
	fields := strings.Fields(line)
	_, name, _ = strings.Cut(line, " /")
	if len(fields) < 4 || len(fields[0]) < len("drwxr-xr-x") {
		return "", "", "", fmt.Errorf("the host's shell printed %.200q in place of a listing", line)
	}
	return fields[0], fields[2], "/" + name, nil
}
