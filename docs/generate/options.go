package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/config"
)

// optionsPage says what becomes of each option. Those with the same fate and note share a row.
func optionsPage() string {
	page := "<!-- Written by `go run ./docs/generate`. Edit internal/config/options.tsv. -->\n\n# Options\n\n" +
		"What Brine does about each option of Salt 3006, and its own, when it is set to something other than its default.\n" +
		"A proxy has a minion's options too. [Configuration](../configuration.md) describes the files.\n"
	for _, section := range []struct {
		support        config.Support
		title, meaning string
	}{
		{config.Vital, "Refused", "The program does not start, because going on would be unsafe or useless."},
		{config.Lacking, "Refused with a warning", "The program starts, and says at which line it found an option that it does not honour."},
		{config.Harmless, "Harmless", "Nothing happens: the option tunes something that Brine does not have."},
		{config.Honoured, "Honoured", "The option works."},
	} {
		page += fmt.Sprintf("\n## %s\n\n%s\n\n| Of | Options | Note |\n|---|---|---|\n%s", section.title, section.meaning, optionRows(section.support))
	}
	return page
}

func optionRows(support config.Support) string {
	type fate struct{ name, note string }
	roles := map[fate][]string{}
	var fates []fate
	for _, role := range []config.Role{config.Master, config.Minion, config.Proxy} {
		for option := range config.Options(role) {
			f := fate{option.Name, option.Note}
			if option.Support != support || role == config.Proxy && roles[f] != nil {
				continue
			}
			if roles[f] == nil {
				fates = append(fates, f)
			}
			roles[f] = append(roles[f], string(role))
		}
	}
	names := map[[2]string][]string{}
	for _, f := range fates {
		row := [2]string{strings.Join(roles[f], ", "), f.note}
		names[row] = append(names[row], f.name)
	}
	var rows []string
	for row, all := range names {
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |\n", row[0], quoted(all), strings.ReplaceAll(row[1], "_", `\_`)))
	}
	slices.Sort(rows)
	return strings.Join(rows, "")
}
