package selinux

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// FileKind returns semanage's words for the letter of a kind of file.
func FileKind(letter string) (string, error) {
	words, known := map[string]string{
		"a": "all files", "f": "regular file", "d": "directory", "c": "character device",
		"b": "block device", "s": "socket", "l": "symbolic link", "p": "named pipe",
	}[letter]
	if !known {
		return "", fmt.Errorf("filetype is one of the letters afdcbslp, not %q", letter)
	}
	return words, nil
}

// label splits a context such as system_u:object_r:etc_t:s0.
func label(context string) *value.Dict {
	parts, fields := &value.Dict{}, strings.SplitN(context, ":", 4)
	for i, name := range []string{"sel_user", "sel_role", "sel_type", "sel_level"}[:len(fields)] {
		parts.Set(name, fields[i])
	}
	return parts
}

func withOptions(args []string, pairs ...string) []string {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			args = append(args, pair[0]+"="+pair[1])
		}
	}
	return args
}

// FileRule is the label for the files that match a pattern. Empty fields stand for any.
type FileRule struct {
	Pattern string `arg:"name,required" doc:"A regular expression for paths, such as /srv/www(/.*)?."`
	Kind    string `arg:"filetype" doc:"The letter of the kind of file: a for all, or one of fdcbslp."`
	Type    string `arg:"sel_type" doc:"The type, such as httpd_sys_content_t."`
	User    string `arg:"sel_user" doc:"The SELinux user."`
	Level   string `arg:"sel_level" doc:"The range."`
}

// Find describes the policy's rule for the pattern and kind, whatever its label, or returns nil.
func (r FileRule) Find(ctx context.Context) (found *value.Dict, _ error) {
	wantedKind, err := FileKind(cmp.Or(r.Kind, "a"))
	if err != nil {
		return nil, err
	}
	listing, err := lines(ctx, "semanage", "fcontext", "--list", "--noheading")
	for _, line := range listing {
		rest, matches := strings.CutPrefix(line, r.Pattern+" ")
		if words := strings.Fields(rest); matches && len(words) > 1 && words[0] != "=" {
			if kind := strings.Join(words[:len(words)-1], " "); r.Kind == "" || kind == wantedKind {
				found = value.DictOf("filespec", r.Pattern, "filetype", kind)
				found.Update(label(words[len(words)-1]))
			}
		}
	}
	return found, err
}

// Unmet returns the parts of the label that a described rule does not have.
func (r FileRule) Unmet(described *value.Dict) *value.Dict {
	unmet := &value.Dict{}
	for key, wanted := range value.DictOf("sel_type", r.Type, "sel_user", r.User, "sel_level", r.Level).All() {
		if wanted != "" && wanted != described.Get(value.Str(key)) {
			unmet.Set(key, wanted)
		}
	}
	return unmet
}

// Command is the one that does a verb to the rule: add, modify or delete.
func (r FileRule) Command(verb string) proc.Command {
	if r.Kind == "a" { // the default, which older versions do not take by name
		r.Kind = ""
	}
	args := withOptions([]string{"semanage", "fcontext", "--" + verb}, "--ftype", r.Kind, "--type", r.Type, "--seuser", r.User, "--range", r.Level)
	return proc.Tool(append(args, "--", r.Pattern)...)
}

// Labelling is the files that are to have the labels that the policy gives them.
type Labelling struct {
	Path      string `arg:"name,required" doc:"A file or folder."`
	Recursive bool   `arg:"recursive" doc:"Take in all that is below it."`
}

func (l Labelling) restorecon(option string) []string {
	args := []string{"restorecon", "-v", option}
	if l.Recursive {
		args = append(args, "-R")
	}
	return append(args, "--", l.Path)
}

// Command relabels the files.
func (l Labelling) Command() proc.Command { return proc.Tool(l.restorecon("-F")...) }

// Pending returns restorecon's list of wrong labels, and for each path the parts that would change.
func (l Labelling) Pending(ctx context.Context) (report string, changes *value.Dict, err error) {
	listing, err := lines(ctx, l.restorecon("-n")...)
	changes = &value.Dict{}
	entry := regexp.MustCompile(`^(?:Would relabel|restorecon reset) (.*) (?:from|context) (\S+?)(?: to |->)(\S+)$`)
	for _, line := range listing {
		if match := entry.FindStringSubmatch(line); match != nil {
			before, after := label(match[2]), label(match[3])
			for _, part := range before.Names() {
				if before.Get(part) == after.Get(part) {
					before.Delete(part)
					after.Delete(part)
				}
			}
			changes.Set(match[1], value.DictOf("old", before, "new", after))
		}
	}
	return strings.Join(listing, "\n"), changes, err
}

// PortRule is the type of a port or a range of them.
type PortRule struct {
	Name     string `arg:"name,required" doc:"PROTOCOL/PORT, such as tcp/8080 or udp/6000-6010; or a label, if they are given apart."`
	Type     string `arg:"sel_type" doc:"The type, such as http_port_t."`
	Protocol string `arg:"protocol" doc:"tcp or udp."`
	Port     string `arg:"port" doc:"The port or range."`
	Range    string `arg:"sel_range" doc:"The range of levels."`
}

// Resolved takes the protocol and port from the name, if it has them.
func (r PortRule) Resolved() (PortRule, error) {
	form := regexp.MustCompile(`^(tcp|udp|sctp|dccp)/(\d+(?:-\d+)?)$`)
	for _, text := range []string{r.Name, r.Protocol + "/" + r.Port} {
		if match := form.FindStringSubmatch(text); match != nil {
			r.Protocol, r.Port = match[1], match[2]
			return r, nil
		}
	}
	return r, fmt.Errorf("%q is not like tcp/8080, and there is no such protocol and port beside it", r.Name)
}

// Find describes the type that has the port, if that is the rule's or the rule names none. Taken says that any type has it.
func (r PortRule) Find(ctx context.Context) (described *value.Dict, taken bool, err error) {
	listing, err := lines(ctx, "semanage", "port", "--list", "--noheading")
	for _, line := range listing { // such as "http_port_t  tcp  80, 443, 8008-8009"
		words := strings.Fields(strings.ReplaceAll(line, ",", " "))
		if len(words) < 3 || words[1] != r.Protocol || !slices.Contains(words[2:], r.Port) {
			continue
		}
		if taken = true; r.Type == "" || r.Type == words[0] {
			return value.DictOf("sel_type", words[0], "protocol", words[1], "port", strings.Join(words[2:], ", ")), true, err
		}
	}
	return nil, taken, err
}

// Command is the one that does a verb to the rule: add, modify or delete.
func (r PortRule) Command(verb string) proc.Command {
	if verb == "delete" {
		r.Type, r.Range = "", ""
	}
	return proc.Tool(append(withOptions([]string{"semanage", "port", "--" + verb}, "--proto", r.Protocol, "--type", r.Type, "--range", r.Range), r.Port)...)
}

// Setting returns semanage's verb for giving a rule its label: it refuses to add one that is there.
func Setting(exists bool) string {
	if exists {
		return "modify"
	}
	return "add"
}

// runAll runs a command, and reports as cmd.run_all does.
func runAll(ctx context.Context, command proc.Command) (*value.Dict, error) {
	if err := machine.Need(ctx, command.Args[0]); err != nil {
		return nil, err
	}
	r, err := command.Run(ctx)
	return value.DictOf("pid", r.PID, "retcode", r.Code, "stdout", strings.TrimSpace(r.Stdout), "stderr", strings.TrimSpace(r.Stderr)), err
}
