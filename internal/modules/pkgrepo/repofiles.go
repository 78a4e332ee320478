package pkgrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// repoFiles is the format of the .repo files of dnf, yum and zypper.
type repoFiles struct {
	Repos
	folder string
	zypper bool
}

// section is one repository: the lines of a file from its heading up to end.
type section struct {
	id         string
	file       *machine.File
	start, end int
}

func (r repoFiles) sections() ([]*section, error) {
	all, err := r.read(r.folder, ".repo")
	var sections []*section
	for _, file := range all {
		var current *section
		for i, line := range file.Lines {
			if id, ok := strings.CutPrefix(line, "["); ok {
				id, _, _ = strings.Cut(id, "]")
				current = &section{id: id, file: file, start: i}
				sections = append(sections, current)
			}
			if current != nil && !isRemark(line) { // remarks after the last setting may be the next section's
				current.end = i + 1
			}
		}
	}
	return sections, err
}

func (r repoFiles) find(id string) (*section, error) {
	sections, err := r.sections()
	if i := slices.IndexFunc(sections, func(s *section) bool { return s.id == id }); i >= 0 {
		return sections[i], err
	}
	return nil, err
}

func isRemark(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#' || line[0] == ';'
}

// setting is a key and its text, which indented lines continue up to end.
type setting struct {
	key, text  string
	start, end int
}

func (s *section) settings() (all []setting) {
	for i := s.start + 1; i < s.end; i++ {
		switch line, last := s.file.Lines[i], len(all)-1; {
		case isRemark(line):
		case last >= 0 && (line[0] == ' ' || line[0] == '\t'):
			all[last].text, all[last].end = all[last].text+"\n"+strings.TrimSpace(line), i+1
		default:
			key, text, _ := strings.Cut(line, "=")
			all = append(all, setting{strings.TrimSpace(key), strings.TrimSpace(text), i, i + 1})
		}
	}
	return all
}

func (s *section) describe() *value.Dict {
	about := value.DictOf("file", s.file.Path)
	for _, setting := range s.settings() {
		about.Set(setting.key, setting.text)
	}
	return about
}

func (s *section) replace(start, end int, lines ...string) {
	s.file.Lines = slices.Replace(s.file.Lines, start, end, lines...)
	s.end += len(lines) - (end - start)
}

// set gives a key a text, or with "" deletes it.
func (s *section) set(key, text string) {
	old := setting{start: s.end, end: s.end}
	for _, setting := range s.settings() {
		if setting.key == key {
			old = setting
		}
	}
	switch {
	case asSwitch(old.text) == asSwitch(text):
	case text == "":
		s.replace(old.start, old.end)
	default:
		s.replace(old.start, old.end, strings.Split(key+"="+strings.ReplaceAll(text, "\n", "\n "), "\n")...)
	}
}

// asSwitch gives each spelling of yes and no as a digit, and other text as it is.
func asSwitch(text string) string {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return "1"
	case "false", "no", "off":
		return "0"
	}
	return text
}

// settingText spells an argument, with each item of a list on a line.
func settingText(v value.Value) string {
	var lines []string
	for _, item := range value.Listed(v) {
		text := value.Str(item)
		if _, ok := item.(bool); ok {
			text = asSwitch(text)
		}
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	text := strings.TrimSpace(strings.Join(lines, "\n"))
	lines = strings.Split(text, "\n") // the first follows the key, so only the others could be taken for remarks
	return strings.Join(append(lines[:1], slices.DeleteFunc(lines[1:], isRemark)...), "\n")
}

func (r repoFiles) list() (*value.Dict, error) {
	sections, err := r.sections()
	byID := value.NewDict(len(sections))
	for _, s := range sections {
		byID.Set(s.id, s.describe())
	}
	return byID, err
}

// wanted returns the settings that a request asks for, given those that there are.
func (r repoFiles) wanted(req Request, has *value.Dict) (*value.Dict, error) {
	wanted := value.DictOf("name", cmp.Or(req.HumanName, has.Text("name"), req.Name))
	for _, key := range req.Settings.Names() {
		if strings.ContainsAny(key, "=[#; \t\r\n") {
			return nil, fmt.Errorf("%q cannot be a setting of a repository", key)
		}
		if !strings.HasPrefix(key, "__") && key != "gpgautoimport" {
			wanted.Set(key, req.Settings.Get(key))
		}
	}
	if has == nil || has.Has("enabled") || !req.enabled() {
		wanted.Set("enabled", req.enabled())
	}
	if r.zypper {
		if req.Refresh != nil {
			wanted.Set("autorefresh", *req.Refresh)
		}
		for _, names := range [][2]string{{"cache", "keeppackages"}, {"url", "baseurl"}} {
			if v, ok := wanted.Delete(names[0]); ok {
				wanted.Set(names[1], v)
			}
		}
	}
	switch direct, mirrored := value.Truthy(wanted.Get("baseurl")), value.Truthy(wanted.Get("mirrorlist")); {
	case direct && mirrored:
		return nil, errors.New("give only one of baseurl and mirrorlist")
	case direct:
		wanted.Set("mirrorlist", "")
	case mirrored:
		wanted.Set("baseurl", "")
	}
	return wanted, nil
}

func (r repoFiles) define(ctx context.Context, req Request) (Edit, error) {
	id, project := r.identify(req)
	s, err := r.find(id)
	if err = errors.Join(err, machine.FileName("a repository's id", id)); err != nil {
		return Edit{}, err
	}
	edit := Edit{Name: req.Name}
	switch {
	case s != nil:
		edit.Before = s.describe()
	case project != "":
		return r.enableCopr(ctx, project)
	default:
		file, err := r.Host.Read(r.Host.Path(r.folder + "/" + id + ".repo"))
		if err != nil {
			return Edit{}, err
		}
		file.Lines = append(file.Lines, "["+id+"]")
		s = &section{id: id, file: file, start: len(file.Lines) - 1, end: len(file.Lines)}
	}
	wanted, err := r.wanted(req, edit.Before)
	if err != nil {
		return Edit{}, err
	}
	for _, key := range wanted.Names() {
		s.set(key, settingText(wanted.Get(key)))
	}
	for _, comment := range slices.Backward(req.Comments) {
		if line := "# " + strings.TrimLeft(comment, "# "); !slices.Contains(s.file.Lines, line) {
			s.replace(s.start+1, s.start+1, line)
		}
	}
	edit.After, edit.Effects = s.describe(), s.file.Save()
	if !slices.ContainsFunc([]value.Value{"baseurl", "mirrorlist", "metalink"}, edit.After.Has) {
		return Edit{}, fmt.Errorf("the repository %s needs a baseurl, a mirrorlist or a metalink", id)
	}
	if r.zypper && len(edit.Effects) > 0 && req.enabled() && value.Truthy(req.Settings.Get("gpgautoimport")) {
		edit.Effects = append(edit.Effects, machine.Run(proc.Tool("zypper", "--non-interactive", "--gpg-auto-import-keys", "refresh", id)))
	}
	return edit, nil
}

// identify returns the id of a request's section, and its Copr project if it has one.
func (r repoFiles) identify(req Request) (id, project string) {
	project = strings.TrimPrefix(req.Copr, "copr:")
	if named, ok := strings.CutPrefix(req.Name, "copr:"); ok && strings.Contains(named, "/") {
		project = cmp.Or(project, named)
	}
	if r.zypper || project == "" {
		return req.Name, ""
	}
	return "copr:copr.fedorainfracloud.org:" + strings.NewReplacer("/", ":", "@", "group_").Replace(project), project
}

func (r repoFiles) enableCopr(ctx context.Context, project string) (Edit, error) {
	edit := Edit{Name: "copr:" + project, After: value.DictOf("copr", project)}
	if _, assumed := machine.Assumed[bool](r.Host, edit.Name); !assumed {
		enable := proc.Tool(cmp.Or(proc.Which(ctx, "dnf"), "yum"), "--assumeyes", "copr", "enable", project)
		edit.Effects = machine.Effects{r.Host.Change(edit.Name, true, func(ctx context.Context) error {
			defer r.Host.FS.Forget()
			return enable.Do(ctx)
		})}
	}
	return edit, machine.Word("a Copr project", project)
}

func (r repoFiles) remove(_ context.Context, req Request) (Edit, error) {
	id, _ := r.identify(req)
	s, err := r.find(id)
	if s == nil {
		return Edit{Name: req.Name}, err
	}
	before := s.describe()
	s.replace(s.start, s.end)
	return Edit{Name: req.Name, Before: before, Effects: r.saveOrDelete(s.file)}, err
}
