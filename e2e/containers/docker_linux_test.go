//go:build integration

package containers

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"github.com/brine-project/brine/internal/host/hosttest"
)

const dockerSetting = "docker.url: unix:///run/test/docker.sock\n"

const startDocker = `mkdir -p /run/test/root/bin; cd /run/test; mount -t tmpfs fresh /var/lib
dockerd -H unix:///run/test/docker.sock --data-root /run/test/data --exec-root /run/test/exec --pidfile /run/test/pid --storage-driver vfs \
	--iptables=false --ip-masq=false --ip 127.0.0.1 --exec-opt native.cgroupdriver=cgroupfs >dockerd.log 2>&1 &
cp /bin/busybox root/bin; for applet in $(busybox --list); do [ -e root/bin/$applet ] || ln -s busybox root/bin/$applet; done
tar -C root -cf busybox.tar .
await curl -sf --unix-socket docker.sock http://docker/_ping || { cat dockerd.log; exit 1; }`

// newDockerSite returns nil in the run that only starts the sandbox. The daemon has the image busybox.
func newDockerSite(t *testing.T) *site {
	if !hosttest.WithContainers(t) {
		return nil
	}
	s := newSite(t, "", dockerSetting)
	s.sh(startDocker)
	s.expect(s.call("docker.import", "/run/test/busybox.tar", "busybox"), `"Image":"busybox:latest"`)
	return s
}

func (s *site) idOf(container string) string {
	_, id, _ := strings.Cut(s.call("docker.inspect_container", container), `"Id":"`)
	return id[:64]
}

func sleeper(name string, more ...string) string {
	return state(name, "docker_container.running", append([]string{"image: busybox", "command: sleep 9999", "shutdown_timeout: 0"}, more...)...)
}

func TestAContainerIsReplacedOnlyWhenItDiffers(t *testing.T) {
	s := newDockerSite(t)
	if s == nil {
		return
	}
	_, done := s.converge(sleeper("web", "environment: [A=1, B=2]"))
	s.expect(done, `"container_id":{"added":`, `"state":{"new":"running","old":null}`)
	first := s.idOf("web")
	s.settled(sleeper("web", "env: {B: 2, A: 1}"))
	s.expect(s.idOf("web"), first)

	foreseen, done := s.converge(sleeper("web", "environment: [{A: 1}, {B: 3}]"))
	s.expect(foreseen, `{"container":{"Config":{"Env":{"new":["A=1","B=3"],"old":["A=1","B=2"]}}}}`, "would be replaced")
	s.expect(done, `"removed":["`+first)
	s.expect(s.call("docker.run", "web", "env"), "B=3")

	foreseen, _ = s.converge(sleeper("web", "shm_size: 32m", "restart_policy: always", "mem_limit: 64m"))
	s.expect(foreseen, `"ShmSize":{"new":33554432,"old":67108864}`, `"Env":{"new":[]`)
	s.sh(`curl -sf --unix-socket /run/test/docker.sock -H 'Content-Type: application/json' -d '{"RestartPolicy": {"Name": "no"}}' http://docker/containers/web/update`)
	foreseen, _ = s.converge(sleeper("web", "shm_size: 32m", "restart_policy: always", "mem_limit: 64m"))
	s.expect(foreseen, "RestartPolicy", "!ShmSize")
	foreseen, _ = s.converge(sleeper("web"))
	s.expect(foreseen, `"ShmSize":{"new":null,"old":33554432}`)

	s.call("docker.commit", "web", "busybox")
	foreseen, _ = s.converge(sleeper("web"))
	s.expect(foreseen, `{"image":{"new":"sha256:`)

	kept := s.idOf("web")
	for _, action := range []string{"docker.kill", "docker.pause"} {
		s.call(action, "web")
		s.converge(sleeper("web"))
	}
	for want, arguments := range map[string][]string{
		"executable file not found":          {"entrypoint: nothing"},
		`status 3, having written "no good"`: {"entrypoint: [sh, -c, 'echo no good; exit 3']"},
		"The old container is untouched":     {"binds: ['/a:b']"},
		"did you mean 'environment'":         {"enviroment: [A=1]"},
		"they cannot both be used":           {"env: A=1", "environment: A=1"},
		"it.sls:7:7: the argument 'publish'": {"publish: [2222:22]"},
		"not a valid IP address":             {"dns: [nowhere]"},
		"the network 'none2' is not present": {"networks: [none2]"},
	} {
		s.refuses(sleeper("web", arguments...), want)
	}
	s.expect(s.idOf("web")+s.call("docker.state", "web")+s.call("docker.list_containers", "all=True"), kept+`"running"["web"]`)

	const change = "change: test.succeed_with_changes\n"
	s.expect(s.apply(change+sleeper("web", "watch: [change]", "watch_action: SIGCONT")).text, `{"signal":"SIGCONT"}`)
	s.expect(s.apply(change+sleeper("web", "watch: [change]")).text, `"forced_update":true`, kept)

	s.refuses(state("web", "docker_container.absent"), "set force to True")
	s.refuses(state("other", "docker_container.stopped"), "are absent: other")
	s.converge(state("web", "docker_container.stopped", "shutdown_timeout: 0", "error_on_absent: false") + state("web", "docker_container.absent"))

	once := state("job", "docker_container.run", "image: busybox", "rm: true", `command: sh -c 'echo out; exit 4'`)
	s.refuses(once, `"ExitCode":4`, `"Logs":"out\n"`)
	if r := s.apply(once + "    - failhard: false\n"); r.failed > 0 {
		t.Errorf("without failhard: %+v", r)
	}
	s.expect(s.call("docker.list_containers", "all=True"), "[]")
}

func TestAContainerThatOthersMadeIsAdopted(t *testing.T) {
	s := newDockerSite(t)
	if s == nil {
		return
	}
	s.Write("image/Dockerfile", "FROM busybox\nENV PATH=/bin A=0\nLABEL maker=us\nEXPOSE 1\nVOLUME /own\nWORKDIR /own\nCMD [\"sleep\", \"9999\"]\n")
	s.converge(state("base", "docker_image.present", "tag: '1'", "build: "+s.Path("image")))
	s.call("docker.create", "base:1", "name=db", "start=True")
	settings := []string{
		"binds=[/run/test/root:/data:ro, named:/named]", "cap_add=[net_admin]", "cap_drop=CAP_MKNOD", "devices=[/dev/null:/dev/nothing]", "dns=[10.0.0.2, 10.0.0.1]",
		"dns_search=example.com", "dns_opt=[ndots:2]", "domainname=example.com", "environment={A: 1, C: a b}", "extra_hosts=[a:10.0.0.3]", "group_add=[5]",
		"healthcheck={test: 'true', interval: 60000000000}", "hostname=shop", "labels=[one, two=2]", "links=db:store", "log_driver=local", "mac_address='02:00:00:00:00:01'",
		"mounts=[{type: tmpfs, target: /m}]", "oom_score_adj=500", "port_bindings=['8080-8081:80-81', '127.0.0.1::53/udp']", "ports=[99/udp]", "read_only=True",
		"restart_policy=on-failure:3", "security_opt=[no-new-privileges]", "shm_size=1m", "stdin_open=True", "stop_signal=SIGKILL", "stop_timeout=0",
		"sysctls={net.ipv4.ip_forward: 1}", "tmpfs={/t: size=1m}", "tty=True", "ulimits=[nofile=100:200]", "user=7", "volumes=[/v]", "working_dir=/t",
	}
	s.call(append([]string{"docker.create", "base:1", "name=web", "start=True"}, settings...)...)
	declare := func(settings []string) string {
		arguments := []string{"image: base:1"}
		for _, setting := range settings {
			arguments = append(arguments, strings.Replace(setting, "=", ": ", 1))
		}
		return state("web", "docker_container.running", arguments...)
	}
	s.settled(declare(settings) + state("db", "docker_container.running", "image: base:1"))
	s.expect(s.call("docker.run", "web", "sh -c 'id -u; ulimit -Hn; hostname; ls /data /dev/nothing; cat /etc/hosts; echo $C'"), `7\n200\nshop`, "bin", "/dev/nothing", "store", `10.0.0.3\ta`, "a b")
	s.expect(s.call("docker.port", "web", "81"), `{"81/tcp":[{"HostIp":"127.0.0.1","HostPort":"8081"}]}`)

	s.expect(s.apply(declare(append(settings, "force=True"))).text, "Replaced")
	s.settled(declare(settings))
	s.apply(state("db", "docker_container.running", "image: base:1", "force: true", "shutdown_timeout: 0"))
	foreseen, _ := s.converge(declare(settings))
	s.expect(foreseen, `"Links":{"new":["db:store"],"old":`)
	for i, setting := range settings {
		if r := s.apply(declare(slices.Delete(slices.Clone(settings), i, i+1)), "test=True"); r.pending != 1 {
			t.Errorf("it makes no difference to drop %s: %+v", setting, r)
		}
	}
}

func TestNetworksAndVolumes(t *testing.T) {
	s := newDockerSite(t)
	if s == nil {
		return
	}
	network := func(more ...string) string { return state("back", "docker_network.present", more...) }
	web := func(alias string) string {
		return sleeper("web", "binds: data:/data", "networks: [{back: [{ipv4_address: 10.9.0.7}, {aliases: "+alias+"}]}]")
	}
	s.converge(network("subnet: 10.9.0.0/24") + state("data", "docker_volume.present") + web("www"))
	first := s.idOf("web")
	s.expect(s.call("docker.run", "web", "ip address"), "10.9.0.7", "!172.17.")
	foreseen, _ := s.converge(web("shop"))
	s.expect(foreseen, `{"Networks":{"back":{"Aliases":{"new":["shop"],"old":["www"]}}}}`)

	s.converge(sleeper("db") + network("subnet: 10.9.0.0/24", "containers: [db]"))
	s.call("docker.kill", "db")
	foreseen, _ = s.converge(network("ipam_pools: [{subnet: 10.9.0.0/23}]", "labels: [a=b]"))
	s.expect(foreseen, `"Labels":{"new":{"a":"b"}`, `"reconnected":["db","web"]`)
	s.expect(s.call("docker.start", "db"), `"result":true`)
	s.refuses(network("driver: nothing"), "The old network was put back")
	s.refuses(network("subnet: 10.9.0.0"), "not a valid subnet")
	s.settled(network("subnet: 10.9.0.0/23", "labels: {a: b}") + web("shop"))
	s.expect(s.idOf("web")+s.call("docker.run", "db", "ping -c 1 shop"), first, "10.9.0.7")

	s.refuses(state("data", "docker_volume.present", "driver: other"), "set force to True")
	s.refuses(state("data", "docker_volume.absent"), "volume is in use")
	s.fails("check the name", "docker.remove_volume", "/data")
	_, done := s.converge(state("back", "docker_network.absent") + state("web", "docker_container.absent", "force: true") + state("data", "docker_volume.absent"))
	s.expect(done, `"disconnected":["db","web"]`)
}

func TestImagesAndTheirRegistry(t *testing.T) {
	s := newDockerSite(t)
	if s == nil {
		return
	}
	const password, image = "open sesame", "127.0.0.1:5000/shop"
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	s.Check(err)
	s.Write("registry/users", "me:"+string(hash))
	s.Write("registry/config", fmt.Sprintf("{version: '0.1', http: {addr: '127.0.0.1:5000'}, storage: {filesystem: {rootdirectory: /run/test/registry}}, auth: {htpasswd: {realm: r, path: %s}}}", s.Path("registry/users")))
	s.sh("docker-registry serve " + s.Path("registry/config") + " >/run/test/registry.log 2>&1 & await curl -s 127.0.0.1:5000")

	s.Write("image/Dockerfile", "FROM busybox\nARG WORD\nENV WORD=$WORD\nCOPY . /app\n")
	s.Write("image/.dockerignore", "\ufeff# comment\r\n**/*.key\r\nlogs\r\n!logs/keep\r\n")
	for _, name := range []string{"main", "deep/er/a.key", "logs/old", "logs/keep"} {
		s.Write("image/"+name, "")
	}
	built := state(image, "docker_image.present", "tag: 2", "build: "+s.Path("image"), "kwargs: {buildargs: {WORD: hello}}")
	s.converge(built)
	s.expect(s.apply(built+"    - force: true\n").text, "there were no changes")
	s.expect(s.call("docker.run_container", image+":2", "command=sh -c 'echo $WORD; find /app'", "rm=True"), "hello", "/app/main", "logs/keep", "!a.key", "!logs/old")
	s.fails("no basic auth credentials", "docker.push", image+":2")

	s.Write("pillar/top.sls", "base: {'*': [logins]}")
	s.Write("pillar/logins.sls", "shop-docker-registries: {'http://127.0.0.1:5000/v2/': {username: me, password: "+password+"}}")
	s.expect(s.call("docker.push", image+":2"), `"Pushed":[`)
	absent := state(image+":2", "docker_image.absent")
	s.converge(absent)
	foreseen, done := s.converge(state("web", "docker_container.running", "image: "+image+":2", "command: sleep 9999"))
	s.expect(foreseen+done, "would be pulled", "Downloaded newer image")
	s.refuses(absent, "is using its referenced image")
	first := s.idOf("web")
	s.call("docker.tag", image+":2", image, "same")
	s.call("docker.push", image+":same")
	s.call("docker.rmi", image+":same")
	_, done = s.converge(state("web", "docker_container.running", "image: "+image+":same", "command: sleep 9999"))
	s.expect(done+s.idOf("web"), "has that image already", first)
	s.call("docker.rmi", image+":same")
	s.call("docker.rm", "web", "force=True")

	s.expect(s.call("docker.login"), `"Results":{"http://127.0.0.1:5000/v2/":true}`)
	s.Write("pillar/logins.sls", "{}")
	pulled := state(image, "docker_image.present", "tag: 2")
	s.converge(absent)
	s.converge(pulled)
	s.Write("helper/docker-credential-test", `#!/bin/sh`+"\n"+`[ "$1 $(cat)" = 'get 127.0.0.1:5000' ] && echo '{"Username": "me", "Secret": "`+password+`"}'`)
	s.sh(`chmod +x ` + s.Path("helper/*") + `; echo '{"credHelpers": {"127.0.0.1:5000": "test"}}' >$DOCKER_CONFIG/config.json`)
	t.Setenv("PATH", os.Getenv("PATH")+":"+s.Path("helper"))
	s.converge(absent)
	s.converge(pulled)
	s.expect(s.said.String(), "!"+password)

	s.sh("curl -sf --unix-socket /run/test/docker.sock -o " + s.Path("salt/shop.tar") + " http://docker/images/" + image + ":2/get")
	s.converge(absent)
	s.converge(state("loaded", "docker_image.present", "tag: new", "load: salt://shop.tar"))
	s.expect(s.call("docker.list_tags"), `["127.0.0.1:5000/shop:2","busybox:latest","loaded:new"]`)
	s.refuses(state("x", "docker_image.present", "tag: 1", "sls: web"), "does not support the argument 'sls'")
}

func TestCopiesKeepModesOwnersAndLinks(t *testing.T) {
	s := newDockerSite(t)
	if s == nil {
		return
	}
	s.Write("salt/page", "text")
	s.call("docker.create", "busybox", "web", "command=sleep 9999", "read_only=True", "volumes=/data", "start=True")
	s.call("docker.run", "web", "sh -c 'cd /data; touch run; chown 7:8 run; chmod 750 run; ln -s run link'")
	s.call("docker.copy_to", "web", "salt://page", "/data/link", "overwrite=True")
	s.call("docker.copy_to", "web", "salt://page", "/data/new/er/page", "makedirs=True")
	s.expect(s.call("docker.run", "web", "stat -c '%F %a %u:%g %s' /data/run /data/link /data/new/er/page"),
		`regular file 750 7:8 4\nsymbolic link`, "regular file 644 0:0 4")
	s.call("docker.copy_from", "web", "/data/link", s.Path("copy"))
	s.expect(s.sh("stat -c '%a %u %s' "+s.Path("copy")), "750 0 4")
}

func TestAContainerThatOnceCrashedIsUnpaused(t *testing.T) {
	s := newDockerSite(t)
	if s == nil {
		return
	}
	const command = "sh -c 'mkdir /crashed && exit 1; touch /run/test/up; exec sleep 9999'"
	s.call("docker.create", "busybox", "web", "command="+command, "binds=/run/test/shared:/run/test", "restart_policy=always", "start=True")
	s.sh(`await test -e /run/test/shared/up`)
	s.call("docker.pause", "web")
	s.converge(state("web", "docker_container.running", "image: busybox", "command: "+command, "binds: /run/test/shared:/run/test", "restart_policy: always"))
}

func TestDockersFunctions(t *testing.T) {
	s := newDockerSite(t)
	if s == nil {
		return
	}
	s.Write("salt/page", "text")
	copied := s.Path("out/page")
	for _, step := range []struct {
		words []string
		want  string
	}{
		{[]string{"version"}, `"ApiVersionInfo":[1,`},
		{[]string{"info"}, `"Driver":"vfs"`},
		{[]string{"create", "busybox", "web", "command=sh -c 'echo a; echo b >&2; exec sleep 9999'", "labels=role=web"}, `"Name":"web"`},
		{[]string{"start", "web"}, `{"result":true,"state":{"new":"running","old":"stopped"}}`},
		{[]string{"start", "web"}, "already running"},
		{[]string{"run_all", "web", "sh -c 'cat; echo bad >&2; exit 2'", "stdin=given"}, `"retcode":2,"stderr":"bad","stdout":"given"`},
		{[]string{"retcode", "web", "false"}, "1"},
		{[]string{"logs", "web", "stdout=False"}, `"b\n"`},
		{[]string{"top", "web"}, `"CMD":"sleep 9999"`},
		{[]string{"ps", "filters={label: role=web}", "verbose=True"}, `"Info":{`},
		{[]string{"ps", "filters={label: role=db}"}, `{}`},
		{[]string{"copy_to", "web", "salt://page", "/srv/www/page", "makedirs=True"}, "true"},
		{[]string{"copy_to", "web", "salt://page", "/srv"}, "true"},
		{[]string{"run_stdout", "web", "cat /srv/page /srv/www/page"}, `"texttext"`},
		{[]string{"copy_from", "web", "/srv/page", copied, "makedirs=True"}, "true"},
		{[]string{"diff", "web"}, `"Added":["/srv",`},
		{[]string{"restart", "web", "0"}, `"restarted":true`},
		{[]string{"create_network", "back", "internal=True"}, `"Id":`},
		{[]string{"connect_container_to_network", "web", "back"}, "true"},
		{[]string{"connected", "back"}, `["web"]`},
		{[]string{"networks", "names=back"}, `"Internal":true`},
		{[]string{"disconnect_container_from_network", "web", "back"}, "true"},
		{[]string{"remove_network", "back"}, "true"},
		{[]string{"create_volume", "data"}, `"Driver":"local"`},
		{[]string{"inspect", "data"}, `"Mountpoint":`},
		{[]string{"volumes"}, `"Name":"data"`},
		{[]string{"signal", "/web", "SIGCONT"}, "true"},
		{[]string{"remove_volume", "data"}, "true"},
		{[]string{"tag", "busybox", "other", "1"}, "true"},
		{[]string{"resolve_tag", "other:1", "all=True"}, `["busybox:latest","other:1"]`},
		{[]string{"rmi", "other:1"}, `{"Layers":[],"Tags":["other:1"],"retcode":0}`},
		{[]string{"resolve_image_id", "other:1"}, "false"},
		{[]string{"images"}, `MiB"`},
		{[]string{"commit", "web", "snapshot"}, `"Id":"sha256:`},
		{[]string{"tag", "busybox", "snapshot"}, "true"},
		{[]string{"dangling", "prune=True"}, `{"Removed":{"Layers":["sha256:`},
		{[]string{"rename", "web", "shop"}, "true"},
		{[]string{"exists", "web"}, "false"},
	} {
		s.expect(s.call(append([]string{"docker." + step.words[0]}, step.words[1:]...)...), step.want)
	}
	s.expect(s.sh("cat "+copied), "text")
	s.settled("start of an id: {docker_container.absent: [{name: '" + s.idOf("shop")[:2] + "'}, {force: true}]}")
	s.fails("use overwrite=True", "docker.copy_to", "shop", "salt://page", "/srv")
	s.fails("write sh -c", "docker.run", "shop", "ls | wc")
	s.fails("use force=True", "docker.rm", "shop")
	s.expect(s.call("docker.stop", "shop", "0")+s.call("docker.wait", "shop", "True"), `"new":"stopped"`, `"exit_status":137`)
	s.expect(s.call("docker.prune", "containers=True"), `"ContainersDeleted":["`)

	s.configure("docker.url: unix:///run/test/nothing.sock")
	s.refuses(sleeper("web"), "does not answer at unix:///run/test/nothing.sock")
	if r := s.apply("install: {cmd.run: [{name: 'true'}]}\n"+sleeper("web"), "test=True"); r.pending != 2 {
		t.Errorf("a dry run does not wait for Docker to be installed: %+v", r)
	}
}
