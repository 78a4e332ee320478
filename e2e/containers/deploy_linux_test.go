//go:build integration

package containers

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/kube"
	"github.com/brine-project/brine/internal/store/pgtest"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

func (s *site) deployed(name string) string {
	path, err := filepath.Abs("../../deploy/" + name)
	s.Check(err)
	return path
}

func checkOurManifests(s *site) {
	var sls string
	for _, name := range []string{"namespace", "master", "console", "minion"} {
		sls += state(s.deployed("kubernetes/"+name+".yaml"), "kubernetes.manifest_present")
	}
	_, done := s.converge(sls)
	s.expect(done, "StatefulSet brine/brine-master was created", "Deployment brine/brine-console was created", "DaemonSet brine/brine-minion was created")
}

// A workload is a manifest's pod, run by Docker as a kubelet would have it run, but on the sandbox's network and never privileged.
type workload struct {
	*site
	name           string
	pod, container *value.Dict
	config, secret *value.Dict
}

func (s *site) startWorkload(name string, secret *value.Dict) workload {
	text, err := os.ReadFile(s.deployed("kubernetes/" + name + ".yaml"))
	s.Check(err)
	documents, err := kube.ReadDocuments(&diag.Source{Text: string(text)}, yaml.Limits{})
	s.Check(err)
	w := workload{site: s, name: name, config: kube.AsDict(documents[0]).Dict("data"), secret: secret}
	w.pod = kube.AsDict(documents[len(documents)-1]).Dict("spec").Dict("template").Dict("spec")
	w.container = kube.AsDict(value.Listed(w.pod.Get("containers"))[0])
	binds, account := value.NewList(), w.pod.Dict("securityContext")
	for _, item := range value.Listed(w.container.Get("volumeMounts")) {
		mount, mode := kube.AsDict(item), "rw"
		if mount.Get("readOnly") == true {
			mode = "ro"
		}
		if source := filepath.Join(w.volume(mount.Text("name")), mount.Text("subPath")); s.sh("ls -d "+source+" 2>/dev/null; true") != "" {
			binds.Append(source + ":" + mount.Text("mountPath") + ":" + mode)
		}
	}
	settings, err := json.Dump(value.DictOf("entrypoint", w.container.Get("command"), "binds", binds, "network_mode", "host",
		"user", fmt.Sprint(account.Get("runAsUser"), ":", account.Get("runAsGroup")), "read_only", w.container.Dict("securityContext").Get("readOnlyRootFilesystem"),
		"cap_drop", w.container.Dict("securityContext").Dict("capabilities").Get("drop")), json.Style{})
	s.Check(err)
	s.Write("salt/it.sls", fmt.Sprintf("{%% do salt.docker.create(%q, name=%q, start=True, **(%q|load_json)) %%}", w.container.Text("image"), name, settings))
	s.expect(s.call("state.apply", "it"), "{}")
	return w
}

// volume makes one with the owners and modes that a kubelet gives.
func (w workload) volume(name string) string {
	dir, group := "/run/volumes/"+w.name+"/"+name, cmp.Or[value.Value](w.pod.Dict("securityContext").Get("fsGroup"), 0)
	w.sh(fmt.Sprintf("mkdir -p %s; chgrp %v %[1]s; chmod 3777 %[1]s", dir, group))
	for _, item := range value.Listed(w.pod.Get("volumes")) {
		switch volume := kube.AsDict(item); {
		case volume.Text("name") != name:
		case volume.Has("hostPath"):
			return volume.Dict("hostPath").Text("path")
		case volume.Has("projected"):
			for _, source := range value.Listed(volume.Dict("projected").Get("sources")) {
				w.project(dir, kube.AsDict(source))
			}
		default:
			w.project(dir, volume)
		}
	}
	return dir
}

func (w workload) project(dir string, source *value.Dict) {
	files := value.NewDict(0)
	if items := value.Listed(source.Dict("secret").Get("items")); source.Has("configMap") {
		files = w.config
	} else if source.Has("secret") && items == nil {
		files = w.secret
	} else {
		for _, item := range items {
			files.Set(kube.AsDict(item).Get("path"), w.secret.Get(kube.AsDict(item).Text("key")))
		}
	}
	for _, name := range files.Names() {
		path := filepath.Join(dir, name)
		w.Check(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(files.Text(name)), 0o440))
	}
}

func (w workload) passes(kind string) bool {
	probe := w.container.Dict(kind + "Probe")
	command := fmt.Sprint("</dev/tcp/127.0.0.1/", probe.Dict("tcpSocket").Get("port"))
	if get := probe.Dict("httpGet"); get != nil {
		command = fmt.Sprintf("curl -skfo /dev/null %s://127.0.0.1:%v%s", strings.ToLower(cmp.Or(get.Text("scheme"), "http")), get.Get("port"), get.Text("path"))
	}
	return w.sh("("+command+") 2>/dev/null && echo passed || sleep 0.2") == "passed"
}

func (w workload) awaitProbes(ready bool) {
	w.Await(w.name+"'s probes", func() bool {
		if w.call("docker.state", w.name) != `"running"` {
			w.t.Fatalf("%s has ended: %s", w.name, w.call("docker.logs", w.name))
		}
		return w.passes("liveness") && w.passes("readiness") == ready
	})
}

func TestOurImageRunsAsOurManifestsSay(t *testing.T) {
	s := newDockerSite(t)
	if s == nil {
		return
	}
	s.sh(fmt.Sprintf("mkdir -p /run/image/bin; cd /run/image; cp -r %s %s .; cp %s/* %s/* bin", s.deployed("Dockerfile"), s.deployed("etc"), build(t, "brine"), build(t, "brine-minion")))
	s.converge(state("brine", "docker_image.present", "tag: latest", "build: /run/image"))
	s.expect(s.call("docker.run_container", "brine", "rm=True"), `"ExitCode":0`, "master")

	database := pgtest.Start(t)
	database.Stop()
	database.Addresses = []string{"127.0.0.1"}
	database.Resume(t)
	const connection = "postgres://postgres@127.0.0.1/postgres"
	s.sh("echo 127.0.0.1 $(hostname) brine-master-0.brine-master.brine.svc brine-master-1.brine-master.brine.svc >>/etc/hosts")
	private := s.sh("openssl genrsa -traditional 2048 2>/dev/null | tee /run/test/key")
	master := s.startWorkload("master", value.DictOf("master.pem", private, "master.pub", s.sh("openssl rsa -pubout -in /run/test/key 2>/dev/null"), "secret.conf", "brine_store: "+connection))
	console := s.startWorkload("console", value.DictOf("tls.key", private, "tls.crt", s.sh("openssl req -x509 -key /run/test/key -subj /CN=console"), "secret.conf", "postgres: "+connection))
	minion := s.startWorkload("minion", nil)
	master.awaitProbes(true)
	console.awaitProbes(true)
	minion.awaitProbes(false)
	s.Await("the minion's key", func() bool { return strings.Contains(s.call("docker.run", "master", "brine key -y -A"), "accepted.") })
	minion.awaitProbes(true)
	s.expect(s.call("docker.run", "master", `brine salt -t 60 * cmd.run 'echo managed >/etc/on-the-node; cat /etc/on-the-node'`), "managed")
	s.expect(s.sh("cat /etc/on-the-node"), "managed")

	s.call("docker.kill", "master") // its container restarts, and then its pod is made anew
	s.call("docker.start", "master")
	master.awaitProbes(true)
	s.call("docker.rm", "master", "force=True")
	s.sh("rm -r /run/volumes/master")
	s.startWorkload("master", master.secret).awaitProbes(true)
	s.Await("the minion to answer", func() bool {
		return strings.Contains(s.call("docker.run", "master", "brine salt -t 2 * test.ping"), "True")
	})

	database.Stop()
	master.awaitProbes(false)
	console.awaitProbes(false)
	database.Resume(t)
	master.awaitProbes(true)
}
