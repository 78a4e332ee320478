package docker

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// An engine offers a range of versions, of which docker.version may fix one.
type engine struct{ oldest, newest, fixed string }

// writes returns the requests that act sends, a line each, and its error.
func (e engine) writes(t *testing.T, settings string, act func(*Client, *Spec) error) string {
	t.Helper()
	var sent strings.Builder
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method != http.MethodGet {
			fmt.Fprintln(&sent, r.URL.Path, string(body))
		}
		fmt.Fprintf(w, `{"Id": "1", "MinAPIVersion": %q, "ApiVersion": %q}`, e.oldest, e.newest)
	}))
	c, err := Connect(t.Context(), server.URL, e.fixed)
	args := load(t, settings)
	networks, _ := args.Delete("networks")
	spec, specErr := NewSpec("shop", networks, args, Reading{})
	if err = cmp.Or(err, specErr); err == nil {
		err = act(c, spec)
	}
	server.Close()
	return fmt.Sprint(sent.String(), err)
}

func TestASettingGoesInAVersionThatHasItOrIsRefused(t *testing.T) {
	const (
		subpath = "mounts: [{type: volume, source: a, target: /a, volume_options: {Subpath: b}}]"
		mac     = "mac_address: '02:00:00:00:00:0a'"
	)
	old, current := engine{"1.12", "1.41", ""}, engine{"1.44", "1.54", ""}
	for _, c := range []struct {
		engine
		settings, want string
	}{
		{old, "tty: true", "/v1.41/containers/create"},
		{current, "tty: true", "/v1.44/containers/create"},
		{engine{"1.52", "1.60", ""}, "tty: true", "/v1.52/containers/create"},
		{current, subpath, "/v1.45/containers/create"},
		{current, "mounts: [{type: image, source: a, target: /a, image_options: {Subpath: b}}]", "/v1.48/containers/create"},
		{current, "networks: {back: {" + mac + "}}", "/v1.54/networks/back/connect"},
		{current, "networks: [back]", "/v1.44/networks/back/connect"},
		{engine{fixed: "latest"}, "tty: true", "'latest' is no version"},
		{old, subpath, "Subpath needs Docker's API 1.45, and the daemon or docker.version stops at 1.41"},
		{engine{"1.44", "1.54", "1.44"}, subpath, "stops at 1.44"},
		{old, "healthcheck: {test: 'true', start_interval: 1000000}", "start_interval needs Docker's API 1.44"},
		{old, "host_config: {Annotations: {a: b}}", "Annotations needs Docker's API 1.43"},
		{engine{fixed: "1.52"}, mac, `"EndpointsConfig": {"default": {"MacAddress": "02:00:00:00:00:0a"}}`},
		{engine{fixed: "1.52"}, mac + "\nnetwork_mode: back", `"EndpointsConfig": {"back": {"MacAddress"`},
	} {
		got := c.writes(t, c.settings, func(client *Client, s *Spec) error {
			_, err := client.Create(t.Context(), "web", s, false)
			return err
		})
		if !strings.Contains(got, c.want) {
			t.Errorf("%v, %s\ngot  %s\nwant %s", c.engine, c.settings, got, c.want)
		}
	}
}

func TestAContainerStaysConnectedIfItsMACAddressIsRightOrCannotBeSet(t *testing.T) {
	container := load(t, "{Id: '1', NetworkSettings: {Networks: {back: {MacAddress: '02:00:00:00:00:0a'}}}}")
	for address, want := range map[string]string{"02:00:00:00:00:0A": "<nil>", "02:00:00:00:00:0b": "mac_address on a network needs Docker's API 1.54"} {
		got := engine{"1.44", "1.52", ""}.writes(t, "networks: {back: {mac_address: '"+address+"'}}", func(c *Client, s *Spec) error {
			return c.Rewire(t.Context(), container, s)
		})
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s gave %s", address, got)
		}
	}
}
