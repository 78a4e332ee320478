package secret

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/value"
)

func TestPasswordsAreMaskedAsWholeWords(t *testing.T) {
	var w Words
	w.Add("cisco", "cisco 2", "!x", `a"b`, "", "r&d <1>", "café")
	for text, want := range map[string]string{
		"platform cisco_ios":           "platform cisco_ios",
		"username a secret 0 cisco":    "username a secret 0 " + Mask,
		`"key:\ncisco\n" ncisco`:       `"key:\n` + Mask + `\n" ncisco`,
		"<key>r&amp;d &lt;1&gt;</key>": "<key>" + Mask + "</key>",
		`"key: caf\xE9"`:               `"key: ` + Mask + `"`,
		"?key=r%26d+%3C1%3E":           "?key=" + Mask,
		"cisco 2, cisco 22":            Mask + ", " + Mask + " 22",
		"key!x but not !xy":            "key" + Mask + " but not !xy",
		`{"password": "a\"b"} sisco`:   `{"password": "` + Mask + `"} sisco`,
	} {
		if got := w.Text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestNamedPasswordsAreFoundAndMaskedInValues(t *testing.T) {
	settings := value.DictOf("lab", value.DictOf(
		"username", "ops", "password", 4711, "port", 4711, "data", value.DictOf("community", "65000:1", "enable_secret", "lab"),
		"logins", value.NewList(value.DictOf("extras", value.DictOf("community", "hush"))),
		"snmp-server community hush", "done"))
	var w Words
	w.AddNamed(settings)
	want := "{'lab': {'username': 'ops', 'password': '**********', 'port': 4711, 'data': {'community': '65000:1', 'enable_secret': '**********'}, " +
		"'logins': [{'extras': {'community': '**********'}}], 'snmp-server community **********': 'done'}}"
	if got := value.Repr(w.Value(settings)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAConnectionsCredentialsAreFound(t *testing.T) {
	var w Words
	w.AddNamed(value.DictOf("data", value.DictOf("token", "ring"), "extras", value.DictOf(
		"auth", value.NewList("ops", "one"), "priv", value.DictOf("method", "aes", "password", 2.5), "token", "three",
		"headers", value.DictOf("Authorization", "Bearer four", "X-API-Key", "five", "Accept", "json"))))
	want := strings.ReplaceAll("ring ops * aes * * Bearer * * json", "*", Mask)
	if got := w.Text("ring ops one aes 2.5 three Bearer four five json"); got != want {
		t.Errorf("got %s", got)
	}
}
