//go:build integration

package cloud

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/value"
)

func motoSite(t *testing.T) *site {
	s := newSite(t, "moto_server -H 127.0.0.1 -p 5000 >/dev/null 2>&1 &\nawait curl -f http://127.0.0.1:5000/moto-api/")
	t.Setenv("AWS_SECRET", credential)
	s.Write("master/cloud.conf.d/sdb.conf", "environment-variables: {driver: env}")
	s.Write("master/cloud.providers.d/aws.conf", "aws: {driver: ec2, id: dummy-id, key: 'sdb://environment-variables/AWS_SECRET', endpoint: 'http://127.0.0.1:5000'}")
	s.Write("master/cloud.profiles", `
base: {provider: aws, image: ami-03cf127a, size: t3.micro, deploy_method: cloud-init, minion_url: 'http://127.0.0.1/', wait_for_minion_timeout: 0}
large: {extends: base, size: m5.large}`)
	return s
}

func TestAMapIsCreatedOnceAndDestroyed(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	s := motoSite(t)
	master, err := client.New(s.Path(fleettest.Master))
	s.Check(err)
	events, err := master.Listen("salt/cloud/db1/")
	s.Check(err)
	defer events.Close()
	s.Write("salt/fleet.map", "base:\n{% for n in range(1, 3) %}\n  - web{{ n }}\n{% endfor %}\nlarge: [db1]")

	s.expect("salt-cloud -m salt://fleet.map", 1, "set to be created:\n  web1\n  web2\n  db1\n", "nothing was done")
	s.expect("salt-cloud -y -P -m salt://fleet.map", 0, `"size": "m5.large"`)
	s.expect("salt-key -l accepted", 0, `["db1", "web1", "web2"]`)
	first := s.expect("salt-cloud -Q", 0, "web1", "web2", "db1")
	s.expect("salt-cloud -m salt://fleet.map", 0, "Already running.", "!Proceed")
	if second := s.expect("salt-cloud -Q", 0); second != first {
		t.Errorf("a second run changed\n%sinto\n%s", first, second)
	}
	s.expect("salt-cloud -d -y -m salt://fleet.map", 0)
	s.expect("salt-cloud -Q", 0, "{}", "!web")
	s.expect("salt-key -L", 0, "!web", "!db1")

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, step := range strings.Fields("creating requesting querying created destroying destroyed") {
		e, err := events.Next(ctx)
		if err != nil || e.Tag != "salt/cloud/db1/"+step || e.Data.Text("provider") != "aws:ec2" || strings.Contains(value.Repr(e.Data), credential) {
			t.Fatalf("want the event %s, got %s %s (%v)", step, e.Tag, value.Repr(e.Data), err)
		}
	}
}

func TestTheRunnerAndTheStates(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	s := motoSite(t)
	s.Write("salt/up.sls", `
web1: {cloud.profile: [profile: base, size: t3.small]}
web2: {cloud.present: [cloud_provider: aws, image: ami-03cf127a, size: t3.nano, deploy: False]}`)
	s.Write("salt/down.sls", "web1: cloud.absent")
	s.Write("salt/wrong.sls", "web3: {cloud.profile: [profile: base, sise: t3.small]}")

	s.expect("salt-run state.orchestrate up test=True", 0, "web1 needs to be created", "web2 needs to be created")
	s.expect("salt-run state.orchestrate wrong test=True", 1, "does not support the option 'sise'", "did you mean 'size'")
	s.expect("salt-run cloud.query", 0, "!web")
	s.expect("salt-run state.orchestrate up", 0, "Created instance web1", "t3.small", "t3.nano")
	s.expect("salt-run state.orchestrate up", 0, "Already present instance web1", "!Created")
	s.expect("salt-run state.orchestrate down test=True", 0, "web1 needs to be destroyed")
	s.expect("salt-run state.orchestrate down", 0, "Destroyed instance web1")
	s.expect("salt-run state.orchestrate down", 0, "Already absent instance web1")

	s.expect("salt-run cloud.profile large db1,db2", 0, `"db2": {`, "m5.large")
	s.expect("salt-run cloud.create aws db3 image=no-such-image size=t3.nano", 1, "has no image 'no-such-image'")
	s.expect(`salt-run cloud.map_run map_data={"base":["db2","db3"]}`, 0, "Already running.", `"db3": {"id"`)
	s.expect("salt-run cloud.action stop instance=db1", 0, `"stopped": true`)
	s.expect("salt-run cloud.destroy db1,web2", 0, `"key_removed": "db1"`)
	s.expect("salt-run cloud.full_query", 0, "db2", "!db1", "!web")
}
