package napalm

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/device/textfsm"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

//go:embed getters
var files embed.FS

// recipes are one platform's file in getters. The shapes say which columns each kind of row may have.
type recipes struct {
	// LongNames are the kinds of interface that the device abbreviates, and Aliases the abbreviations that are no prefix.
	LongNames []string    `arg:"long_names"`
	Aliases   *value.Dict `arg:"aliases"`
	// DownMeansDisabled says that the column admin is "down" only by configuration.
	DownMeansDisabled bool `arg:"down_means_disabled"`
	// SpellsPortMACs says that a neighbor's port, if it is a MAC address, is spelled as one in the brief list.
	SpellsPortMACs bool `arg:"spells_port_macs"`

	probes *value.Dict
}

// A probe is a command, and the way from its answer to rows: a TextFSM template, or else paths into JSON.
type probe struct {
	// Commands are tried in turn, until one is not rejected.
	Commands []string `arg:"command"`
	// Optional passes over a rejection, and Empty over one that has these words.
	Optional bool   `arg:"optional"`
	Empty    string `arg:"empty"`
	// Template is the text, or a file's name.
	Template string      `arg:"template"`
	Each     []string    `arg:"each"`
	Take     *value.Dict `arg:"take"`
	// Always are columns with a fixed text, and Units are added to columns that have a bare number.
	Always *value.Dict `arg:"always"`
	Units  *value.Dict `arg:"units"`
	// Rewrite has for each column patterns and their replacements.
	Rewrite *value.Dict `arg:"rewrite"`
	// Split is a column with a list, for each item of which there is then a row.
	Split string `arg:"split"`
	// Fills is a column that the probe gives, row by row, to the rows before it. It runs only if they lack it.
	Fills string `arg:"fills"`

	timeout time.Duration
}

// recipesOf reads the file each time, which takes less than a device's answer does. A family without one has no probes.
func recipesOf(family string) (*recipes, error) {
	name := "getters/" + family + ".yaml"
	text, err := files.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return &recipes{}, nil
	}
	data, err := yaml.LoadStandard(string(text), &diag.Source{Name: name, Text: string(text)}, yaml.Limits{})
	if err != nil {
		return nil, err
	}
	r := &recipes{}
	r.probes, _ = data.(*value.Dict)
	return r, bind.Decode(r.probes, r)
}

func (r *recipes) probesFor(kind string) ([]probe, error) {
	probes := make([]probe, len(value.Listed(r.probes.Get(kind))))
	for i, keys := range value.Listed(r.probes.Get(kind)) {
		if err := device.ReadOptions(kind, keys.(*value.Dict), &probes[i]); err != nil {
			return nil, err
		}
	}
	return probes, nil
}

// extend returns the rows of earlier probes with this one's.
func (p probe) extend(ctx context.Context, s *terminal.Session, rows []row) ([]row, error) {
	if p.Fills != "" && (len(rows) == 0 || rows[0][p.Fills] != "") {
		return rows, nil
	}
	found, err := p.run(ctx, s)
	if err != nil || p.Fills == "" {
		return append(rows, found...), err
	} else if len(found) != len(rows) {
		return nil, lasting("'%s' lists %d entries where the command before it listed %d; try again", p.Commands[0], len(found), len(rows))
	}
	for i, r := range rows {
		r[p.Fills] = found[i][p.Fills]
	}
	return rows, nil
}

func (p probe) run(ctx context.Context, s *terminal.Session) (_ []row, err error) {
	for _, command := range p.Commands {
		var answer string
		answer, err = s.Run(ctx, terminal.Command{Text: command, Timeout: p.timeout})
		if err == nil {
			return p.read(command, answer)
		}
		rejected, ok := errors.AsType[*device.Rejected](err)
		if !ok {
			break
		} else if p.Optional || p.Empty != "" && strings.Contains(rejected.Answer, p.Empty) {
			return nil, nil
		}
	}
	return nil, err
}

func (p probe) read(command, answer string) ([]row, error) {
	parse := p.rowsOfJSON
	if p.Template != "" {
		parse = p.rowsOfText
	}
	rows, err := parse(answer)
	if err != nil {
		const shown = 200
		return nil, lasting("cannot read the answer to '%s': %w. It begins: %.*s", command, err, shown, answer)
	}
	for _, r := range rows {
		for _, column := range p.Always.Names() {
			r[column] = p.Always.Text(column)
		}
		for _, column := range p.Units.Names() {
			r[column] += p.Units.Text(column)
		}
	}
	for _, column := range p.Rewrite.Names() {
		rewrite(rows, column, p.Rewrite.Dict(column))
	}
	if p.Split != "" {
		rows = split(rows, p.Split)
	}
	return rows, nil
}

func split(rows []row, column string) (all []row) {
	separator := regexp.MustCompile(`, *| +`)
	for _, r := range rows {
		items := separator.Split(r[column], -1)
		for _, item := range items {
			r[column] = item
			all = append(all, maps.Clone(r))
		}
	}
	return all
}

func rewrite(rows []row, column string, rules *value.Dict) {
	for _, pattern := range rules.Names() {
		re := regexp.MustCompile(pattern)
		for _, r := range rows {
			r[column] = re.ReplaceAllString(r[column], rules.Text(pattern))
		}
	}
}

// lasting is a failure that no new connection would mend.
func lasting(format string, args ...any) error {
	return diag.Errorf(diag.Execution, diag.Pos{}, format, args...)
}

// rowsOfText joins the items of a List with commas.
func (p probe) rowsOfText(answer string) ([]row, error) {
	text := []byte(p.Template)
	if path.Ext(p.Template) == ".textfsm" {
		var err error
		if text, err = files.ReadFile("getters/" + p.Template); err != nil {
			return nil, err
		}
	}
	template, err := textfsm.Compile(fmt.Sprint(p.Commands), string(text))
	if err != nil {
		return nil, err
	}
	records, err := template.Parse(answer)
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, record := range records.Items {
		r := row{}
		for column, items := range record.(*value.Dict).All() {
			var texts []string
			for _, item := range value.Listed(items) {
				texts = append(texts, value.Str(item))
			}
			r[value.Str(column)] = strings.Join(texts, ",")
		}
		rows = append(rows, r)
	}
	return rows, nil
}
