package file

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type keyValueArgs struct {
	Name              string      `arg:"name,required" doc:"Absolute path of the file."`
	Key               string      `arg:"key" doc:"The key."`
	Value             value.Value `arg:"value" doc:"Its value."`
	KeyValues         *value.Dict `arg:"key_values" doc:"Several keys and their values."`
	Separator         string      `arg:"separator" default:"=" doc:"What stands between a key and its value."`
	AppendIfNotFound  bool        `arg:"append_if_not_found" doc:"Add missing keys at the end."`
	PrependIfNotFound bool        `arg:"prepend_if_not_found" doc:"Add missing keys at the start."`
	SearchOnly        bool        `arg:"search_only,unsupported" doc:"Salt accepts this, and edits the file all the same."`
	ShowChanges       bool        `arg:"show_changes" default:"true" doc:"Report the changed lines."`
	IgnoreIfMissing   bool        `arg:"ignore_if_missing" doc:"Do nothing if the file does not exist."`
	Count             int         `arg:"count" default:"1" doc:"How many lines a key may have; the rest are deleted. -1 for any number."`
	Uncomment         string      `arg:"uncomment" doc:"Characters to strip from the start of a line, so that a commented key is used."`
	KeyIgnoreCase     bool        `arg:"key_ignore_case" doc:"Compare keys without regard to case."`
	ValueIgnoreCase   bool        `arg:"value_ignore_case" doc:"Likewise, values."`
}

// setting is one wanted key.
type setting struct {
	key   string
	value value.Value
	room  int // how many more lines it may have; negative for any number
}

func (m module) planKeyValue(ctx context.Context, _ *state.Run, a keyValueArgs) (state.Plan, error) {
	if single := a.Key != "" && a.Value != nil; single == (a.KeyValues.Len() > 0) {
		return state.Plan{}, errors.New("give either key and value, or key_values")
	} else if single {
		a.KeyValues = value.DictOf(a.Key, a.Value)
	}
	e, err := m.editable(ctx, a.Name, a.IgnoreIfMissing)
	if err != nil || !e.info.Exists() {
		return state.Settled("File %s is not present", e.path), err
	}
	var settings []*setting
	for key, v := range a.KeyValues.All() {
		settings = append(settings, &setting{key: value.Str(key), value: v, room: a.Count})
	}
	var edited, diff strings.Builder
	for line := range strings.Lines(e.text) {
		edited.WriteString(a.revise(line, settings, &diff))
	}
	after, shown := a.addMissing(edited.String(), diff.String(), settings)
	plan, err := m.rewrite(e, after, nil, "", false)
	if len(plan.Steps) > 0 {
		if plan.Steps[0].Changes = nil; a.ShowChanges {
			plan.Steps[0].Changes = value.DictOf("diff", shown)
		}
	}
	return plan, err
}

func sameText(a, b string, ignoreCase bool) bool {
	return a == b || ignoreCase && strings.EqualFold(a, b)
}

// revise returns what a line becomes, and notes any change in diff.
func (a keyValueArgs) revise(line string, settings []*setting, diff *strings.Builder) string {
	bare := strings.TrimLeft(line, cmp.Or(a.Uncomment, " \t"))
	key, held, isPair := strings.Cut(bare, a.Separator)
	i := slices.IndexFunc(settings, func(s *setting) bool { return sameText(s.key, key, a.KeyIgnoreCase) })
	if !isPair || i < 0 {
		return line
	}
	s, commented := settings[i], bare != line
	room := s.room
	if room > 0 {
		s.room--
	}
	right := sameText(strings.TrimSpace(held), strings.TrimSpace(value.Str(s.value)), a.ValueIgnoreCase)
	if commented && room <= 0 || !commented && right && room != 0 {
		return line
	}
	diff.WriteString("- " + line)
	if room == 0 {
		return ""
	}
	revised, note := key+a.Separator+value.Str(s.value), ""
	if _, isText := s.value.(string); !isText {
		note = " (from " + value.TypeName(s.value) + " type)"
	}
	diff.WriteString("+ " + revised + note + "\n")
	if strings.HasSuffix(line, "\r\n") {
		revised += "\r"
	}
	return revised + "\n"
}

func (a keyValueArgs) addMissing(text, diff string, settings []*setting) (string, string) {
	var lines []string
	for _, s := range settings {
		if s.room > 0 {
			lines = append(lines, s.key+a.Separator+value.Str(s.value))
		}
	}
	switch {
	case len(lines) == 0:
	case a.AppendIfNotFound:
		return file.AppendLines(text, lines...), diff + "- <EOF>\n+ " + strings.Join(lines, "\n+ ") + "\n+ <EOF>\n"
	case a.PrependIfNotFound:
		slices.Reverse(lines)
		return file.AppendLines("", lines...) + text, "  <SOF>\n+ " + strings.Join(lines, "\n+ ") + "\n" + diff
	}
	return text, diff
}
