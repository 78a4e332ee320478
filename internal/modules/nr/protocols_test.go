package nr_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/brine-project/brine/internal/device/devicetest"
	"github.com/brine-project/brine/internal/device/peertest"
)

func TestHTTP(t *testing.T) {
	var drops atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/data/drop" {
			drops.Add(1)
			panic(http.ErrAbortHandler)
		}
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"path": %q, "body": %q, "note": %q}`, r.URL.Path, body, r.Header.Get("X-Note"))
	}))
	defer server.Close()
	l := newLab(t, "hosts: {r1: {connection_options: {http: {extras: {timeout: 60, base_url: '"+server.URL+"/data'}}}}}", devicetest.Script{})
	l.write("body.j2", "name {{ host.name }}")
	l.expect(0, "{'r1': {'get': {'path': '/data/system', 'body': '', 'note': 'hi'}}}", "nr.http", "get", "system", "headers={X-Note: hi}", "dry_run=True")
	l.expect(0, "'body': 'name r1'...'changed': True", "nr.http", "put", "url=system", "data=salt://body.j2", "add_details=True")
	l.expect(0, `{"next": "http://localhost:1/"}`, "nr.http", "post", `data={next: "http://localhost:1/"}`)
	l.expect(refused, "a dry run does not send it", "nr.http", "post", "drop", "dry_run=True")
	l.expect(1, "closed the connection", "nr.http", "post", "drop")
	if drops.Load() != 1 {
		t.Errorf("a write was sent %d times", drops.Load())
	}
	l.expect(1, "'task_retry': 3", "nr.http", "get", "drop", "add_details=True")
}

func TestGNMI(t *testing.T) {
	target := peertest.GNMI(t)
	l := newLab(t, fmt.Sprintf("hosts: {r1: {connection_options: {pygnmi: {port: %d, password: secret, extras: {insecure: true, gnmi_timeout: 60}}}}}", target.Port), devicetest.Script{})
	const path = "openconfig:/interfaces/interface[name=Et1/1]/config"
	l.expect(0, "{'r1': {'capabilities': {'supported_models': [], 'supported_encodings': ['json_ietf']", "nr.gnmi", "capabilities")
	l.expect(0, "'op': 'UPDATE'...'changed': True", "nr.gnmi", "update", path, "name=Et1/1", "mtu=9000", "add_details=True")
	l.expect(0, "'op': 'REPLACE'...'changed': False", "nr.gnmi", "replace", "path="+path, "name=Et1/1", "mtu=9000", "add_details=True")
	l.expect(0, "'val': {'name': 'Et1/1', 'mtu': 9000}", "nr.gnmi", "get", path, "datatype=config")
	l.write("set.sls", "update: [[system/hostname, {{ 'r' ~ 1 }}]]\ndelete: [interfaces]")
	l.expect(0, "'DELETE'...'system/hostname', 'op': 'UPDATE'", "nr.gnmi", "set", "filename=salt://set.sls")
	l.expect(1, "rejected 'get': NotFound", "nr.gnmi", "get", path)
	l.expect(0, "'DELETE'", "nr.gnmi", "delete", "system", "other")
	l.expect(refused, "a dry run does not send it", "nr.gnmi", "update", path, "mtu=1", "dry_run=True")
	l.expect(refused, "nr.gnmi subscribe", "nr.gnmi", "subscribe")
	l.expect(refused, "did you mean 'datatype'", "nr.gnmi", "get", "datatyp=config")
	if sets := target.Sets.Load(); sets != 4 {
		t.Errorf("the target had %d writes", sets)
	}
}
