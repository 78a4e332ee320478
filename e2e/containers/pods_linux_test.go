//go:build integration

package containers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	utilexec "k8s.io/utils/exec"
)

// A kubelet serves exec with Kubernetes' own streaming code. Its containers are folders under /run/pods.
type kubelet struct{}

func (k kubelet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	options, err := remotecommand.NewOptions(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	remotecommand.ServeExec(w, r, k, r.PathValue("pod"), "", r.PathValue("container"), r.URL.Query()["command"], options, time.Hour, time.Minute, remotecommand.SupportedStreamingProtocols)
}

func (kubelet) ExecInContainer(ctx context.Context, pod, _, container string, args []string, in io.Reader, out, complaints io.WriteCloser, _ bool, _ <-chan remotecommand.TerminalSize, _ time.Duration) error {
	if !filepath.IsAbs(args[0]) {
		args[0] = "/bin/" + args[0]
	}
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Dir, command.Env, command.Stdout, command.Stderr = "/", []string{"PATH=/bin", "CONTAINER=" + container}, out, complaints
	command.SysProcAttr = &syscall.SysProcAttr{Chroot: "/run/pods/" + pod}
	if in != nil {
		pipe, err := command.StdinPipe()
		if err != nil {
			return err
		}
		go func() { _, _ = io.Copy(pipe, in) }()
	}
	err := command.Run()
	if ended, ok := errors.AsType[*exec.ExitError](err); ok {
		return utilexec.CodeExitError{Err: err, Code: ended.ExitCode()}
	}
	return err
}

func (s *site) startNode() {
	routes := http.NewServeMux()
	routes.Handle("/exec/{namespace}/{pod}/{container}", kubelet{})
	server := httptest.NewTLSServer(routes)
	s.t.Cleanup(server.Close)
	s.api("POST", "/api/v1/nodes", fmt.Sprintf(`{"metadata": {"name": "worker"}, "status": {"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
		"daemonEndpoints": {"kubeletEndpoint": {"Port": %d}}}}`, server.Listener.Addr().(*net.TCPAddr).Port))
}

const podsPath = "/api/v1/namespaces/default/pods"

func (s *site) addPod(name, labels, phase string) {
	s.sh(`mkdir -p /run/pods/` + name + `; cd /run/pods/` + name + `; [ -d bin ] && exit; mkdir bin dev etc proc tmp; cp /bin/busybox bin
for applet in $(busybox --list); do [ -e bin/$applet ] || ln -s busybox bin/$applet; done
mount --bind /dev dev; mount -t proc proc proc; echo root:x:0:0::/:/bin/sh >etc/passwd; echo root:x:0: >etc/group; printf 'ID=alpine\nNAME="Alpine Linux"\nVERSION_ID=3.20\n' >etc/os-release`)
	s.api("POST", podsPath, fmt.Sprintf(`{"metadata": {"name": %q, "labels": {%s}}, "spec": {"nodeName": "worker", "terminationGracePeriodSeconds": 0,
		"containers": [{"name": "main", "image": "a"}, {"name": "sidecar", "image": "b"}]}}`, name, labels))
	s.api("PATCH", podsPath+"/"+name+"/status", `{"status": {"phase": "`+phase+`"}}`)
}

// build returns a folder that holds the programs of a package.
func build(t *testing.T, program string) string {
	dir := t.TempDir()
	command := exec.Command("go", "build", "-buildvcs=false", "-o", dir, "../../cmd/"+program)
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return dir
}

func (s *site) awaitKeys(want string) {
	s.t.Helper()
	s.Await("exactly the keys "+want, func() bool {
		files, _ := filepath.Glob(s.Path("master/etc/salt/pki/master/minions*/*"))
		return strings.ReplaceAll(strings.Join(files, " "), s.Path("master/etc/salt/pki/master/minions")+"/", "") == want
	})
}

func (s *site) salt(words ...string) string {
	got := s.Run("salt", append([]string{"--timeout=120", "--out=json", "--out-indent=-1"}, words...)...)
	s.said.WriteString(got.Stdout + got.Stderr)
	return got.Stdout + got.Stderr
}

func (s *site) awaitAnswer(want string, words ...string) {
	s.Await(want, func() bool {
		return strings.Contains(s.salt(append([]string{"--timeout=2", "--hide-timeout"}, words...)...), want)
	})
}

func TestPodsAsMinions(t *testing.T) {
	s := newCluster(t, "auto_accept: false\ngather_job_timeout: 2\nautosign_grains_dir: /run/autosign")
	if s == nil {
		return
	}
	const token, a, b = "a-long-random-token", "a.default.pods", "b.default.pods"
	programs := build(t, "brine-minion")
	s.sh("mkdir /run/autosign; echo " + token + " >/run/autosign/pod_token; cd " + programs + "; mv brine-minion brine-minion-linux-$(go env GOARCH)")
	s.startNode()
	s.addPod("a", `"app": "web", "tier": "front", "id": "master"`, "Running")
	s.addPod("b", `"app": "web"`, "Pending")
	s.addPod("other", `"app": "db"`, "Running")
	s.Write("pillar/top.sls", "base: {pods: [pods], '*.default.pods': [web]}")
	s.Write("pillar/web.sls", "greeting: hello")
	settings := "proxy: {proxytype: kubernetes, kubeconfig: " + kubeconfig + ", autosign_grains: {pod_token: " + token + "}, ssh_programs_dir: " + programs + ", %s}"
	s.Write("pillar/pods.sls", fmt.Sprintf(settings, "selecter: app=web"))
	proxy := s.StartProxy("pods", "")
	s.Await("the proxy's key", func() bool { return strings.Contains(s.Run("salt-key", "-y", "-a", "pods").Stdout, "pods accepted") })
	s.awaitAnswer("did you mean 'selector'", "pods", "test.ping")
	for setting, want := range map[string]string{"selector: 'a b c'": "unable to parse", "selector: app=web, context: guest": "403 Forbidden"} {
		s.Write("pillar/pods.sls", fmt.Sprintf(settings, setting))
		s.salt("pods", "saltutil.refresh_pillar")
		s.awaitAnswer(want, "pods", "test.ping")
	}
	s.Write("pillar/pods.sls", fmt.Sprintf(settings, "selector: app=web"))
	s.salt("pods", "saltutil.refresh_pillar")
	s.awaitKeys(a + " pods")
	s.awaitAnswer(`{"`+a+`": true}`, "-G", "tier:front", "test.ping")
	s.expect(s.salt(a, "grains.items"), `"id": "`+a+`"`, `"labels": {"app": "web", "id": "master", "tier": "front"}`, `"node": "worker"`)

	s.expect(s.salt(a, "pod.exec", "--", "sh", "-c", "echo $CONTAINER; echo bad >&2; exit 3"), `"retcode": 3, "stdout": "main", "stderr": "bad"`)
	s.expect(s.salt(a, "cmd.run", "cat; ls /", "stdin=given"), `"givenbin\ndev\netc\nproc\ntmp"`)
	s.awaitAnswer(a+`": true`, "-G", "os:Alpine", "test.ping")
	s.Write("salt/page", "{{ pillar.greeting }} {{ grains.tier }} {{ grains.os }}")
	s.Write("salt/site.sls", "/tmp/page-of-a-pod: {file.managed: [{source: 'salt://page'}, {template: jinja}]}")
	s.expect(s.salt(a, "state.apply", "site", "test=True"), `"result": null`)
	s.expect(s.salt(a, "state.apply", "site"), `"result": true`, "New file")
	s.expect(s.salt(a, "state.apply", "site"), `"changes": {}`)
	s.expect(s.sh("cat /run/pods/a/tmp/page-of-a-pod; [ ! -e /tmp/page-of-a-pod ]; rm -r /run/pods/a/tmp/*  /run/pods/a/tmp/.brine"), "hello front Alpine")
	s.expect(s.salt(a, "file.file_exists", "/tmp/page-of-a-pod"), ": false}") // as after a restart of the container

	s.api("PATCH", podsPath+"/a", `{"metadata": {"labels": {"tier": "back"}}}`)
	s.awaitAnswer(a+`": true`, "-G", "labels:tier:back", "test.ping")
	s.api("PATCH", podsPath+"/b/status", `{"status": {"phase": "Running"}}`)
	s.awaitAnswer(b+`": true`, b, "test.ping")
	s.sh("rm /run/pods/b/bin/sh")
	s.expect(s.salt(b, "cmd.run", "true"), "pod.exec needs neither")
	s.api("DELETE", podsPath+"/b", "")
	s.addPod("b", `"app": "web", "life": "second"`, "Running")
	s.awaitAnswer(b+`": true`, "-G", "life:second", "test.ping")
	s.api("PATCH", podsPath+"/b", `{"metadata": {"labels": {"app": "retired"}}}`)
	s.awaitKeys(a + " pods")

	s.addPod("c", `"app": "web"`, "Running")
	s.awaitKeys(a + " c.default.pods pods")
	proxy.Stop()
	s.expect(s.said.String()+proxy.Log(), "!"+token)
	s.api("DELETE", podsPath+"/a", "")
	s.Write("pillar/pods.sls", fmt.Sprintf(settings, "selector: app=web, all_namespaces: true, container: sidecar, gather_grains: true"))
	s.StartProxy("pods", "")
	s.awaitKeys("c.default.pods pods")
	s.awaitAnswer(`{"c.default.pods": "sidecar"}`, "-G", "os:Alpine", "environ.get", "CONTAINER")
	s.Await("the proxy's own files to go", func() bool { return s.sh("find "+s.Path("pods")+" -name '[ab].default.pods'") == "" })
}
