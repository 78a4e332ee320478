package check

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/brine-project/brine/internal/check"
	"github.com/brine-project/brine/internal/version"
)

type object = map[string]any

func writers() map[string]func(io.Writer, *check.Report) error {
	return map[string]func(io.Writer, *check.Report) error{"text": writeText, "json": writeJSON, "sarif": writeSARIF}
}

// printable keeps a stranger's text from steering a terminal, or passing for another line.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func writeText(w io.Writer, report *check.Report) error {
	var lines []string
	for _, f := range report.Findings {
		lines = append(lines, fmt.Sprintf("%s:%d: %s [%s]", f.File, f.Line, f.Message, f.Kind))
		if len(f.Via) > 0 {
			lines = append(lines, "    from "+strings.Join(f.Via[:min(len(f.Via), 3)], ", "))
		}
		if len(f.Systems) > 0 {
			lines = append(lines, "    on "+strings.Join(f.Systems, ", "))
		}
		if f.Hint != "" {
			lines = append(lines, "    hint: "+f.Hint)
		}
	}
	for _, note := range report.Skipped {
		lines = append(lines, "not checked: "+note)
	}
	for _, line := range append(lines, counted(len(report.Findings), "finding")+" in "+counted(report.Files, "file")) {
		if _, err := fmt.Fprintln(w, printable(line)); err != nil {
			return err
		}
	}
	return nil
}

func encode(w io.Writer, document object) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

func writeJSON(w io.Writer, report *check.Report) error {
	return encode(w, object{"findings": append([]check.Finding{}, report.Findings...), "skipped": append([]string{}, report.Skipped...), "files": report.Files})
}

func writeSARIF(w io.Writer, report *check.Report) error {
	rules, results, notes := []object{}, []object{}, []object{}
	for _, kind := range slices.Sorted(maps.Keys(check.Kinds())) {
		rules = append(rules, object{"id": kind, "shortDescription": object{"text": check.Kinds()[kind]}})
	}
	for _, f := range report.Findings {
		region, level := object{"startLine": f.Line}, "error"
		if f.Column > 0 {
			region["startColumn"] = f.Column
		}
		if f.Kind == check.Unguarded {
			level = "warning"
		}
		if len(f.Systems) > 0 {
			f.Message += "\non " + strings.Join(f.Systems, ", ")
		}
		if f.Hint != "" {
			f.Message += "\nhint: " + f.Hint
		}
		place := object{"artifactLocation": object{"uri": (&url.URL{Path: f.File}).String()}, "region": region}
		results = append(results, object{"ruleId": f.Kind, "level": level, "message": object{"text": f.Message}, "locations": []object{{"physicalLocation": place}}})
	}
	for _, note := range report.Skipped {
		notes = append(notes, object{"level": "note", "message": object{"text": "not checked: " + note}})
	}
	return encode(w, object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []object{{
		"tool":        object{"driver": object{"name": "brine check", "version": version.Brine, "rules": rules}},
		"invocations": []object{{"executionSuccessful": true, "toolExecutionNotifications": notes}},
		"columnKind":  "unicodeCodePoints",
		"results":     results,
	}}})
}
