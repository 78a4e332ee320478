package secret_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
)

func TestMasksKeysValuesLinesAndQuotedForms(t *testing.T) {
	var secrets secret.Set
	for _, text := range []string{"first line\nsecond line\n", `pa"ss`, "4711", "first line and more", "no"} {
		secrets.Add(text)
	}
	data := value.DictOf("diff", "+first line\n+second line\n", `{"p": "pa\"ss"}`, value.NewList(4711, 47110, "first line and more", "no"))
	got := strings.ReplaceAll(value.Repr(secrets.Value(data)), secret.Mask, "#")
	if want := `{'diff': '+#\n+#\n', '{"p": "#"}': ['#', 47110, '#', 'no']}`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestMasksWhatJSONYAMLAndShellsMakeOfASecret(t *testing.T) {
	var secrets secret.Set
	secrets.Add("l'été")
	secrets.Add("12.75")
	for _, form := range []value.Value{`l'\u00e9t\u00e9`, `l''été`, `l'"'"'été`, `l'\''été`, 12.75} {
		if got := secrets.Value(form); got != secret.Mask {
			t.Errorf("%v became %v", form, got)
		}
	}
}

func TestLoggerMasksSecretsLearnedLater(t *testing.T) {
	var secrets secret.Set
	var out strings.Builder
	log := secrets.Logger(slog.New(slog.NewTextHandler(&out, nil)))
	secrets.Add("hunter2")
	log.With("before", "hunter2").Info("echo hunter2", "args", []string{"-phunter2"})
	if strings.Contains(out.String(), "hunter2") || strings.Count(out.String(), secret.Mask) != 3 {
		t.Errorf("logged %s", out.String())
	}
}
