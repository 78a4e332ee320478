// Package platform describes the command lines of network devices, as data.
package platform

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// A Platform is one kind of command line. It is shared, and must not be changed. docs/devices.md explains the keys.
type Platform struct {
	// Name is Netmiko's for a built-in platform.
	Name string
	// Family is the Name of the built-in platform that this is or extends, or else its own.
	Family string

	Extends string   `arg:"extends"`
	Aliases []string `arg:"aliases"`
	Vendor  string   `arg:"vendor"`

	Dialogue
	Configuration
	Grammar
	Candidate
}

// Dialogue is how commands are typed and answered.
type Dialogue struct {
	Prompt       Pattern  `arg:"prompt"`
	AbovePrompt  Pattern  `arg:"above_prompt"`
	Escalate     Rules    `arg:"escalate"`
	OnOpen       []string `arg:"on_open"`
	Pager        Pattern  `arg:"pager"`
	Errors       Pattern  `arg:"errors"`
	Warnings     Pattern  `arg:"warnings"`
	Questions    Rules    `arg:"questions"`
	ExitStatus   string   `arg:"exit_status"`
	QuoteHelpKey bool     `arg:"quote_help_key"`
}

// Configuration is how the configuration is shown, edited and saved.
type Configuration struct {
	Running      string  `arg:"running"`
	Startup      string  `arg:"startup"`
	Noise        Pattern `arg:"noise"`
	Configure    string  `arg:"configure"`
	ConfigPrompt Pattern `arg:"config_prompt"`
	Leave        string  `arg:"leave"`
	Abandon      string  `arg:"abandon"`
	Save         string  `arg:"save"`
}

// Grammar is what the lines of a configuration mean to each other.
type Grammar struct {
	Comments    Pattern `arg:"comments"`
	Volatile    Pattern `arg:"volatile"`
	Frame       Pattern `arg:"frame"`
	Banners     Pattern `arg:"banners"`
	BannerEnd   string  `arg:"banner_end"`
	Sections    Pattern `arg:"sections"`
	Subsections Pattern `arg:"subsections"`
	Globals     Pattern `arg:"globals"`
	Closers     Pattern `arg:"closers"`
	Close       Rules   `arg:"close"`
	Bracketed   bool    `arg:"bracketed"`
	Negations   Rules   `arg:"negations"`
	OnByDefault Pattern `arg:"on_by_default"`
	Single      Pattern `arg:"single"`
	Ordered     Pattern `arg:"ordered"`
	Undo        Rules   `arg:"undo"`
}

// Candidate is for a device that gathers changes until they are committed.
type Candidate struct {
	Top             string   `arg:"top"`
	Compare         string   `arg:"compare"`
	Differs         Pattern  `arg:"differs"`
	Commit          string   `arg:"commit"`
	Committed       Pattern  `arg:"committed"`
	CommitComment   string   `arg:"commit_comment"`
	CommitConfirmed string   `arg:"commit_confirmed"`
	Confirm         []string `arg:"confirm"`
	Discard         string   `arg:"discard"`
	Clear           string   `arg:"clear"`
	CompareReplace  string   `arg:"compare_replace"`
	CommitReplace   string   `arg:"commit_replace"`
	Previous        string   `arg:"previous"`
	Shared          bool     `arg:"shared"`
	Bypasses        Pattern  `arg:"bypasses"`
	Paste           string   `arg:"paste"`
	PasteWhen       Pattern  `arg:"paste_when"`
	PasteReady      Pattern  `arg:"paste_ready"`
}

// IsError reports whether a line of output says that the command was rejected.
func (p *Platform) IsError(line string) bool {
	return p.Errors.Matches(line) && !p.Warnings.Matches(line)
}

// HasCandidate reports whether changes are gathered, compared by the device and committed.
func (p *Platform) HasCandidate() bool { return p.Commit != "" }

// ReplacesNatively reports whether the device can take a whole configuration, and work out the difference itself.
func (p *Platform) ReplacesNatively() bool { return p.Clear != "" || p.CommitReplace != "" }

// HasTimedRevert reports whether the device can itself undo a commit that is not confirmed in time.
func (p *Platform) HasTimedRevert() bool { return p.CommitConfirmed != "" }

// A Pattern is a regular expression, or a list of them of which any may match. The zero Pattern matches nothing.
type Pattern struct{ re *regexp.Regexp }

// UnmarshalValue implements bind.Unmarshaler.
func (p *Pattern) UnmarshalValue(v value.Value) error {
	var parts []string
	for _, item := range value.Listed(v) {
		re, err := compile(item)
		if err != nil {
			return err
		}
		parts = append(parts, "(?:"+re.String()+")")
	}
	if len(parts) == 0 {
		return nil
	}
	var err error
	p.re, err = compile(strings.Join(parts, "|"))
	return err
}

func compile(v value.Value) (*regexp.Regexp, error) {
	text, ok := v.(string)
	if !ok || text == "" {
		return nil, fmt.Errorf("must have regular expressions, not %s", value.Repr(v))
	}
	re, err := regexp.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("has a bad regular expression: %s", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return re, nil
}

// Given reports whether there is an expression.
func (p Pattern) Given() bool { return p.re != nil }

// Matches reports whether the pattern is found in a line.
func (p Pattern) Matches(line string) bool { return p.re != nil && p.re.MatchString(line) }

// Find returns what the pattern matched in a line and its first group that is not empty, or false.
func (p Pattern) Find(line string) (whole, group string, found bool) {
	if p.re == nil {
		return "", "", false
	}
	groups := p.re.FindStringSubmatch(line)
	if groups == nil {
		return "", "", false
	}
	for _, group = range groups[1:] {
		if group != "" {
			break
		}
	}
	return groups[0], group, true
}

// Rules map regular expressions to texts, in which ${1} stands for a group.
type Rules struct{ list []rule }

type rule struct {
	when *regexp.Regexp
	then string
}

// UnmarshalValue implements bind.Unmarshaler.
func (r *Rules) UnmarshalValue(v value.Value) error {
	given, ok := v.(*value.Dict)
	if !ok {
		return errors.New("must map regular expressions to texts, not be " + value.Describe(v))
	}
	for e := range given.Entries() {
		when, err := compile(e.Key)
		if err != nil {
			return diag.At(diag.Config, e.Pos, err)
		}
		then, ok := e.Value.(string)
		if !ok {
			return diag.Errorf(diag.Config, e.Pos, "must give a text for '%s', not %s", when, value.Describe(e.Value)).WithHint("put it in quotes")
		}
		r.list = append(r.list, rule{when, then})
	}
	return nil
}

// Given reports whether there are any rules.
func (r Rules) Given() bool { return len(r.list) > 0 }

// For returns the text of the first rule that matches a line.
func (r Rules) For(line string) (text string, found bool) {
	for _, rule := range r.list {
		if match := rule.when.FindStringSubmatchIndex(line); match != nil {
			return string(rule.when.ExpandString(nil, rule.then, line, match)), true
		}
	}
	return "", false
}
