//go:build integration

package ec2_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/brine-project/brine/internal/cli/cloud/cloudtest"
	"github.com/brine-project/brine/internal/cloud/driver/ec2"
	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/value"
)

const (
	moto    = "http://127.0.0.1:5000"
	image   = "ami-03cf127a" // one of moto's
	profile = "image: " + image + "\nsize: t3.micro"
)

// A front stands before moto. It makes pages short, and refuses the requests that it is told to.
type front struct {
	sync.Mutex
	refusals []string // codes, for the next launches
	launches []url.Values
	turned   int    // pages
	last     string // action
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	f.Lock()
	defer f.Unlock()
	switch f.last = r.Form.Get("Action"); f.last {
	case "RunInstances":
		if f.launches = append(f.launches, r.Form); len(f.refusals) > 0 {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, "<Response><Errors><Error><Code>%s</Code><Message>No.</Message></Error></Errors></Response>", f.refusals[0])
			f.refusals = f.refusals[1:]
			return
		}
	case "DescribeInstances":
		if r.Form.Has("MaxResults") {
			r.Form.Set("MaxResults", "2")
		}
		if r.Form.Has("NextToken") {
			f.turned++
		}
	}
	request, _ := http.NewRequest(http.MethodPost, moto, strings.NewReader(r.Form.Encode()))
	request.Header = r.Header
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer answer.Body.Close()
	w.WriteHeader(answer.StatusCode)
	_, _ = io.Copy(w, answer.Body)
}

// start returns nil in the run that only starts the sandbox.
func start(t *testing.T) (*cloudtest.Site, *front) {
	if !hosttest.Sandboxed(t) {
		return nil, nil
	}
	hosttest.Shell(t, "moto_server -H 127.0.0.1 -p 5000 >/dev/null 2>&1 &\nawait curl -f "+moto+"/moto-api/")
	f := &front{}
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	return cloudtest.New(t, ec2.Kind(), "id: dummy-id\nkey: "+cloudtest.Secret+"\nendpoint: "+server.URL), f
}

func TestLifeCycle(t *testing.T) {
	site, f := start(t)
	if site == nil {
		return
	}
	site.LifeCycle(cloudtest.Contract{Profile: profile, Running: "running", Stopped: "stopped", Image: image, Size: "t3.micro", Location: "eu-west-1"})
	if f.turned == 0 {
		t.Error("no second page was read")
	}
}

func TestLaunches(t *testing.T) {
	site, f := start(t)
	if site == nil {
		return
	}
	site.Profile("big", profile+`
location: eu-west-1
securitygroup: default
tag: {team: db}
del_root_vol_on_destroy: True
volumes: [{size: 10, device: /dev/sdf, type: gp3, encrypted: True, kmskeyid: alias/disks}]`)
	f.refusals = []string{"RequestLimitExceeded", "InsufficientInstanceCapacity", "IdempotentInstanceTerminated"}
	site.Run("-p big db1", 1, "InsufficientInstanceCapacity")
	site.ExpectKeys("")
	site.Run("-p big db1", 0)
	var tokens []string
	for _, launch := range f.launches {
		tokens = append(tokens, launch.Get("ClientToken"))
	}
	if len(tokens) != 4 || tokens[0] != tokens[1] || tokens[1] != tokens[2] || tokens[2] == tokens[3] {
		t.Errorf("want one token until it is spent, and then another: %v", tokens)
	}
	if sent := f.launches[3].Encode(); !strings.Contains(sent, "Ebs.KmsKeyId=alias%2Fdisks") {
		t.Errorf("the volume's key was not sent: %s", sent)
	}
	site.Run("-F", 0, "eu-west-1", `"team": "db"`) // the provider's own region has no machines
	kept := site.Run("-d -y db1", 0).Dict("lab").Dict("ec2").Dict("db1").Get("kept")
	if text := value.Str(kept); strings.Count(text, "volume vol-") != 1 {
		t.Errorf("want the extra volume kept, and not the root: %s", text)
	}
	if f.last != "DescribeInstances" {
		t.Errorf("the key went after %s, with no wait for the instance's end", f.last)
	}
}
