package fleettest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/brine"
	"github.com/brine-project/brine/internal/console/instance"
	"github.com/brine-project/brine/internal/host/hosttest"
	pyjson "github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// ConsolePassword is what LogIn sets a user's password to.
const ConsolePassword = "a test's own password"

// ConsoleMaster is the id of the master of NewWithConsole.
const ConsoleMaster = "main"

// Args are the keywords of a call to a console.
type Args = map[string]any

// A Console is a user's session with one, over plain HTTP.
type Console struct {
	URL   string
	fleet *Fleet
	token string
}

// NewWithConsole is New for a master with an embedded console, at which root is logged in.
func NewWithConsole(t *testing.T, masterConfig string) (*Fleet, *Console) {
	t.Helper()
	address := fmt.Sprint("127.0.0.1:", hosttest.FreePort())
	f := New(t, EmbeddedConsole(address)+masterConfig)
	login, err := os.ReadFile(f.Path(Master + "/var/lib/brine/master/" + instance.LoginFile))
	f.Check(err)
	return f, f.LogIn("http://"+address, string(login))
}

// EmbeddedConsole returns the line of a master's configuration that NewWithConsole adds.
func EmbeddedConsole(address string) string {
	return fmt.Sprintf("console: {listen: %q, id: %s}\n", address, ConsoleMaster)
}

// StartConsole starts an instance of a central console with further lines of configuration, and waits until it listens.
func (f *Fleet) StartConsole(name, address, extra string) *Daemon {
	f.Write(name+"/console", fmt.Sprintf("root_dir: %q\nlisten: %q\n%s", f.Path(name), address, extra))
	d := f.launchAt(name, name, "brine", "console")
	d.AwaitLog("The console is ready", 1)
	return d
}

// ConsoleLogin returns what `brine console login` prints, with the configuration of a master or a central console.
func (f *Fleet) ConsoleLogin(name string) string {
	var printed, said strings.Builder
	if brine.Main(context.Background(), []string{"brine", "console", "login", "-c", f.Path(name)}, nil, &printed, &said) != 0 {
		f.fatal(said.String())
	}
	return printed.String()
}

// LogIn uses a one-time login, as `brine console login` prints it.
func (f *Fleet) LogIn(url, login string) *Console {
	var user, password string
	_, err := fmt.Sscanf(login, "user: %s\npassword: %s", &user, &password)
	f.Check(err)
	c := &Console{URL: url, fleet: f}
	reply, err := c.post("/account/login", Args{"username": user, "password": password, "new_password": ConsolePassword, "token_type": "jwt"})
	f.Check(err)
	c.token = reply.Text("jwt")
	return c
}

// At returns the same session at another instance.
func (c *Console) At(url string) *Console { return &Console{URL: url, fleet: c.fleet, token: c.token} }

func (c *Console) post(path string, fields Args) (*value.Dict, error) {
	body, err := json.Marshal(fields)
	c.fleet.Check(err)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+path, bytes.NewReader(body))
	c.fleet.Check(err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Cookie": {"_xsrf=test"}, "X-Xsrftoken": {"test"}, "Connection": {"close"}}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return nil, err
	}
	loaded, _ := pyjson.Load(string(body), nil) // what is not JSON is reported below
	reply, _ := loaded.(*value.Dict)
	if reply == nil || reply.Get("error") != nil || response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s: %s", path, response.Status, body)
	}
	return reply, nil
}

// Try calls a method, such as cmd.route_cmd, and returns its result.
func (c *Console) Try(name string, args Args) (value.Value, error) {
	resource, method, _ := strings.Cut(name, ".")
	reply, err := c.post("/rpc", Args{"resource": resource, "method": method, "kwarg": args})
	return reply.Get("ret"), err
}

// Call is Try, which ends the test if it fails.
func (c *Console) Call(name string, args Args) value.Value {
	result, err := c.Try(name, args)
	c.fleet.Check(err)
	return result
}

// List calls a method that gives a page of rows.
func (c *Console) List(name string, args Args) (rows []*value.Dict) {
	page, _ := c.Call(name, args).(*value.Dict)
	for _, item := range value.Listed(page.Get("results")) {
		row, _ := item.(*value.Dict)
		rows = append(rows, row)
	}
	return rows
}

// Start runs a function on the minions of all masters that a glob matches, and returns the jid.
func (c *Console) Start(glob, function string, args ...any) string {
	return value.Str(c.Call("cmd.route_cmd", Args{"fun": function, "tgt": Args{"*": Args{"tgt": glob}}, "arg": Args{"arg": args}}))
}

// Finish waits for a job to end, and returns its results by minion, each with its return.
func (c *Console) Finish(jid string) map[string]*value.Dict {
	c.fleet.Await("the end of job "+jid, func() bool {
		state := value.Repr(c.Call("cmd.get_cmd_status", Args{"jids": []string{jid}}))
		return strings.Contains(state, "completed") || strings.Contains(state, "stopped")
	})
	results := map[string]*value.Dict{}
	for _, row := range c.List("ret.get_returns", Args{"jid": jid, "full": true}) {
		results[row.Text("minion_id")] = row
	}
	return results
}
