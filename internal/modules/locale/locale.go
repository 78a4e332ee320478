// Package locale is the execution module for the machine's locales.
package locale

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
)

// Locales generates locales, and sets the default one.
type Locales struct{ Host *machine.View }

// name is language_TERRITORY.codeset@modifier, which a space and a character map may follow.
type name struct{ base, codeset, modifier, charmap string }

func parse(text string) (n name) {
	text, n.charmap, _ = strings.Cut(strings.Join(strings.Fields(text), " "), " ")
	if at := strings.Index(text, "@"); at >= 0 {
		text, n.modifier = text[:at], text[at:]
	}
	n.base, n.codeset, _ = strings.Cut(text, ".")
	return n
}

// key is the same for all spellings of a locale, such as en_US.UTF-8 and en_US.utf8.
func key(text string) string {
	n := parse(text)
	return strings.ToLower(n.base + "." + strings.ReplaceAll(n.codeset, "-", "") + n.modifier)
}

func (l Locales) list(ctx context.Context, _ *fn.Job, _ fn.NoArgs) ([]string, error) {
	text, err := proc.Tool("locale", "-a").Output(ctx)
	return machine.Lines(text), err
}

// Available reports whether a locale has been generated.
func (l Locales) Available(ctx context.Context, locale string) (bool, error) {
	if _, ok := machine.Assumed[bool](l.Host, "locale "+key(locale)); ok {
		return true, nil
	}
	all, err := l.list(ctx, nil, fn.NoArgs{})
	return slices.ContainsFunc(all, func(have string) bool { return key(have) == key(locale) }), err
}

// Generate returns what it takes to generate a locale. With locale-gen it is also listed, to outlive upgrades.
func (l Locales) Generate(ctx context.Context, locale string) (machine.Effects, error) {
	n := parse(locale)
	whole, _, _ := strings.Cut(strings.TrimSpace(locale), " ")
	if err := machine.FileName("a locale", whole); err != nil {
		return nil, err
	}
	generated := func(args ...string) machine.Effect {
		return l.Host.Change("locale "+key(locale), true, proc.Tool(args...).Do)
	}
	if proc.Which(ctx, "locale-gen") == "" {
		if !l.Host.Has("/usr/share/i18n/locales/" + n.base + n.modifier) {
			return nil, fmt.Errorf("/usr/share/i18n/locales has no source for the locale '%s'; is the package of locales installed?", locale)
		}
		return machine.Effects{generated("localedef", "-i", n.base+n.modifier, "-f", cmp.Or(n.charmap, n.codeset, "UTF-8"), whole)}, nil
	}
	supported, err := l.Host.Read(l.Host.Path("/usr/share/i18n/SUPPORTED"))
	wanted, wantedErr := l.Host.Read(l.Host.Path("/etc/locale.gen"))
	at := slices.IndexFunc(supported.Lines, func(line string) bool {
		return key(line) == key(locale) && (n.charmap == "" || strings.EqualFold(parse(line).charmap, n.charmap))
	})
	if at < 0 || wantedErr != nil {
		return nil, cmp.Or(err, wantedErr, fmt.Errorf("the locale '%s' is not in %s", locale, supported.Path))
	}
	entry := supported.Lines[at]
	wanted.Put(func(line string) bool { return parse(strings.TrimLeft(line, "# \t")) == parse(entry) }, entry)
	return append(wanted.Save(), generated("locale-gen")), nil
}

// setting returns the file and the variable that hold the default locale.
func (l Locales) setting(job *fn.Job) (_ *machine.File, variable string, _ error) {
	path, variable := "/etc/locale.conf", "LANG"
	switch family := job.Grains().Text("os_family"); {
	case family == "Debian":
		path = "/etc/default/locale"
	case l.Host.Systemd() || l.Host.Has(path):
	case family == "Suse":
		path, variable = "/etc/sysconfig/language", "RC_LANG"
	case family == "RedHat":
		path = "/etc/sysconfig/i18n"
	}
	file, err := l.Host.Read(l.Host.Path(path))
	return file, variable, err
}

// SetDefault returns what it takes to make a locale the default.
func (l Locales) SetDefault(job *fn.Job, locale string) (machine.Effects, error) {
	if strings.ContainsAny(locale, "\"'$`\\\r\n") { // shells read the file
		return nil, fmt.Errorf("%q is not a locale", locale)
	}
	file, variable, err := l.setting(job)
	if have, _ := file.Variable(variable); err != nil || have == locale {
		return nil, err
	}
	file.SetVariable(variable, `"`+locale+`"`)
	return file.Save(), nil
}

type localeArg struct {
	Locale string `arg:"locale,required" doc:"The locale, such as en_GB.UTF-8."`
}

type generateArgs struct {
	localeArg
	Verbose bool `arg:"verbose,keyword,unsupported"`
}

// New returns the module's functions.
func New(host *machine.View) []*fn.Function {
	l := Locales{host}
	doc := fn.Docs("locale")
	return []*fn.Function{
		fn.ReadOnly("list_avail", l.list, doc("List the generated locales.", "list_avail")),
		fn.ReadOnly("avail", func(ctx context.Context, _ *fn.Job, a localeArg) (bool, error) { return l.Available(ctx, a.Locale) },
			doc("Report whether a locale has been generated.", "avail en_GB.UTF-8")),
		fn.ReadOnly("get_locale", l.getLocale, doc("Return the default locale.", "get_locale")),
		fn.Acting("set_locale", l.setLocale, doc("Set the default locale.", "set_locale en_GB.UTF-8")),
		fn.Acting("gen_locale", l.genLocale, doc("Generate a locale.", "gen_locale en_GB.UTF-8")),
	}
}

func (l Locales) getLocale(_ context.Context, job *fn.Job, _ fn.NoArgs) (string, error) {
	file, variable, err := l.setting(job)
	locale, _ := file.Variable(variable)
	return locale, err
}

func (l Locales) setLocale(ctx context.Context, job *fn.Job, a localeArg) (bool, error) {
	effects, err := l.SetDefault(job, a.Locale)
	return true, cmp.Or(err, effects.Apply(ctx))
}

func (l Locales) genLocale(ctx context.Context, _ *fn.Job, a generateArgs) (bool, error) {
	effects, err := l.Generate(ctx, a.Locale)
	return true, cmp.Or(err, effects.Apply(ctx))
}
