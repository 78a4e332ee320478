//go:build unix

package engines_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	os.Exit(m.Run())
}

// A watchedFleet's master writes its events to a file.
type watchedFleet struct {
	*fleettest.Fleet
	events string
}

func newFleet(t *testing.T, config string) watchedFleet {
	path := filepath.Join(t.TempDir(), "events")
	return watchedFleet{fleettest.New(t, "auto_accept: true\nevent_return: rawfile_json\nrawfile_json.filename: "+path+"\n"+config), path}
}

// awaitEvent returns all the events, once one has every part.
func (f watchedFleet) awaitEvent(parts ...string) string {
	var text []byte
	f.Await(fmt.Sprint("an event with ", parts), func() bool {
		text, _ = os.ReadFile(f.events)
		return slices.ContainsFunc(strings.Split(string(text), "\n"), func(line string) bool {
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
		})
	})
	return string(text)
}

func writeFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAScriptsLinesBecomeEvents(t *testing.T) {
	t.Setenv("NOTIFY_SOCKET", filepath.Join(t.TempDir(), "systemd"))
	script := writeFile(t, "it.sh", `echo >>"$0.runs"
[ -z "$NOTIFY_SOCKET" ] || echo '{"tag": "shop/forged"}'
echo '{"tag": "shop/same", "data": {"n": 1}}'
echo 'not JSON' >&2
echo '{"tag": "salt/auth", "data": {"act": "forged"}}'
printf '{"tag": "shop/run", "data": {"n": %d}}\r\n\n' $(wc -l <"$0.runs")
[ $(wc -l <"$0.runs") -lt 3 ] || exec sleep 600
exit 3`)
	f := newFleet(t, "")
	minion := f.AddMinion("web1", "")
	minion.Stop()
	minion = f.StartMinion("web1", "engines: [{watcher: {engine_module: script, cmd: sh "+script+", interval: 0.01, onchange: true}}]")
	events := f.awaitEvent(`"tag": "shop/run"`, `"data": {"n": 3, "id": "web1"}`)
	if strings.Count(events, `"tag": "shop/same"}`) != 1 || strings.Contains(events, "forged") {
		t.Errorf("the events were:\n%s", events)
	}
	for _, logged := range []string{"not JSON", "belongs to the master", "exit status 3"} {
		minion.AwaitLog(logged, 2)
	}
}

func TestAWebhookOutlivesATakenPortAndBadRequests(t *testing.T) {
	port := hosttest.FreePort()
	taken, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		t.Fatal(err)
	}
	f := newFleet(t, fmt.Sprintf("engines: [reactor, {webhook: {address: 127.0.0.1, port: %d, max_size: 100}}]", port))
	f.Daemon(fleettest.Master).AwaitLog("address already in use", 1)
	taken.Close()
	status := func(method, path, body string) int {
		request, err := http.NewRequestWithContext(t.Context(), method, fmt.Sprintf("http://127.0.0.1:%d/%s", port, path), strings.NewReader(body))
		f.Check(err)
		request.Header.Set("x-token", "t0")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return 0
		}
		defer response.Body.Close()
		return response.StatusCode
	}
	f.Await("the webhook", func() bool { return status("GET", "", "") == http.StatusMethodNotAllowed })
	got := fmt.Sprint(status("POST", "big", strings.Repeat("x", 101)), status("POST", "a%0A%0Ab", ""), status("POST", "ci/done?x=1", "{{ 1 + 1 }}"))
	if got != "413 400 200" {
		t.Errorf("the statuses were %s", got)
	}
	if events := f.awaitEvent(`"tag": "salt/engines/hook/ci/done"`, `"body": "{{ 1 + 1 }}"`, `"X-Token": "t0"`); strings.Count(events, "/hook/") != 1 {
		t.Errorf("the events were:\n%s", events)
	}
}

func TestFaultyEnginesAreNamedAndStopNothing(t *testing.T) {
	f := newFleet(t, "keep_events: false\nengines:\n  - slack_bolt\n  - script: {cmnd: x}\n  - webhook: 5\n  - amqp: {}")
	for _, logged := range []string{"test.conf:5:", "Brine has no engine 'slack_bolt'", "cmnd", "'webhook' must be a mapping", "turn the option keep_events on"} {
		f.Daemon(fleettest.Master).AwaitLog(logged, 1)
	}
	f.AddMinion("web1", "engines: [amqp]").AwaitLog("Brine has no engine 'amqp'", 1)
}

func TestAMinionReactsToItsOwnEvents(t *testing.T) {
	f := newFleet(t, "")
	f.Write("salt/react.sls", `
touch: {caller.file.touch: [{args: [{name: {{ data.path }}}]}]}
elsewhere: {local.test.ping: [{tgt: '*'}]}
`)
	minion := f.AddMinion("web1", "engines: [{reactor: {worker_threads: 2}}]\nreactor: [{shop/*: [salt://react.sls]}]")
	f.Run("salt", "web1", "event.fire", "{path: "+f.Path("touched")+"}", "shop/sale")
	f.Await("the reaction", func() bool { _, err := os.Stat(f.Path("touched")); return err == nil })
	minion.AwaitLog("a minion has only caller reactions", 1)
}
