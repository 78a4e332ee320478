//go:build integration

package windows

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// The checks share one Wine, which is slow to start.
func TestTheMinionServesUnderWine(t *testing.T) {
	l := newLab(t)
	if l == nil {
		return
	}
	l.checkHighstate()
	l.checkFiles()
	l.checkConventions()
	l.checkOwners()
	l.checkCommands()
	l.checkRemovals()
	l.checkDaemon()
}

func (l *lab) checkHighstate() {
	const states, changers = 10, 9
	count := func(got, text string, want int) {
		l.t.Helper()
		if n := strings.Count(got, text); n != want {
			l.t.Errorf("%s appears %d times, not %d, in:\n%s", text, n, want, got)
		}
	}
	count(l.salt("state.apply", "test=True"), `"result": null`, changers)
	l.expectMissing("Shop Files")
	count(l.salt("state.apply"), `"result": true`, states)
	l.expectFile("Shop Files/conf/shop.ini", "one\r\ntwo\r\n")
	l.expectFile("Shop Files/motd.txt", "win1 runs Windows\n")
	l.expectFile("Shop Files/site/css/shop.css", "h1 {}\n")
	l.expectFile("Shop Files/unpacked/bundle/empty.txt", "")
	l.expectFile("Shop Files/stamp.txt", "\"a & b\"\r\n")
	l.expect(l.salt("cmd.run", `reg query HKLM\SOFTWARE\Shop\Web`), "Port REG_DWORD 0x1f90", "Peers REG_MULTI_SZ a")
	l.expect(l.salt("pkg.list_pkgs"), `"tool": "1.10"`, `"Brine Minion": "1.0.0"`)
	again := l.salt("state.apply")
	count(again, `"result": true`, states)
	count(again, `"changes": {}`, states)
}

func (l *lab) checkFiles() {
	must(l.t, os.Rename(l.onC("Shop Files/site/index.html"), l.onC("Shop Files/site/INDEX.html")), os.WriteFile(l.onC("Shop Files/site/css/stray"), nil, 0o644))
	l.expect(l.salt("state.single", "file.recurse", `C:\Shop Files\site`, "source=salt://site", "clean=True"), "stray", "!INDEX")
	l.expectFile("Shop Files/site/INDEX.html", "<h1>Shop</h1>\n")
	l.expect(l.salt("state.single", "file.replace", `C:\Shop Files\conf\shop.ini`, "pattern=two", "repl=three"), `"result": true`)
	l.expectFile("Shop Files/conf/shop.ini", "one\r\nthree\r\n")
	secret := []string{"state.single", "file.managed", `C:\secret.txt`, "contents=x"}
	l.expect(l.salt(append(secret, "mode=600")...), "use win_perms")
	l.expect(l.salt(append(secret, "win_perms={Nobody-here: {perms: read}}")...), "'Nobody-here' was not found")
	l.expectMissing("secret.txt")
	l.expect(l.salt(append(secret, "win_perms={Everyone: {perms: full_control}}")...), `"result": true`, "grant_perms", `!"mode"`)
	l.expectFile("secret.txt", "x\r\n")
	l.expect(l.salt("state.single", "file.absent", `C:\`, "test=True"), "never removed")
	l.expect(l.salt("state.single", "file.directory", `Q:\shop`, "makedirs=True"), "no drive")
}

func (l *lab) checkConventions() {
	l.expect(l.salt("state.single", "file.append", `C:\secret.txt`, "text=y"), `"result": true`)
	l.expect(l.salt("state.single", "file.append", `C:\secret.txt`, "text=y"), `"changes": {}`)
	l.expectFile("secret.txt", "x\r\ny\r\n")
	l.expect(l.salt("file.join", `C:\a`, `\b`, "c"), `"C:\\b\\c"`)
	l.expect(l.salt("file.dirname", `C:\a`), `"C:\\"`)
	l.expect(l.salt("file.basename", `C:\a\b`), `"b"`)
	l.expect(l.salt("file.normpath", `C:/a\..\b`), `"C:\\b"`)
	const hosts = "windows/system32/drivers/etc/hosts"
	must(l.t, os.WriteFile(l.onC(hosts), []byte("\uFEFF10.0.0.6 db0\r\n"), 0o644))
	l.expect(l.salt("state.single", "host.present", "db1", "ip=10.0.0.7"), `"result": true`)
	l.expectFile(hosts, "\uFEFF10.0.0.6 db0\r\n10.0.0.7\t\tdb1\r\n")
	l.expect(l.salt("hosts.get_ip", "db0"), `"10.0.0.6"`)
	l.expect(l.salt("disk.usage"), `"filesystem": "C:\\"`, `%"`)
	if got := l.salt("status.uptime", "human_readable=True"); !regexp.MustCompile(`"(\d+ days?, )?\d+:\d\d:\d\d"`).MatchString(got) {
		l.t.Errorf("the uptime is %s", got)
	}
}

// checkOwners is as far as Wine goes, which stores neither owners nor accounts.
func (l *lab) checkOwners() {
	l.expect(l.salt("file.stats", `C:\secret.txt`), `"uid": "S-1-5-`)
	l.expect(l.salt("file.get_uid", `C:\secret.txt`), `"S-1-5-`)
	l.expect(l.salt("file.user_to_uid", "Administrators"), `"S-1-5-32-544"`)
	l.expect(l.salt("file.set_perms", `C:\secret.txt`, "{Everyone: {perms: modify}}"), "grant_perms")
	l.expect(l.salt("file.chown", `C:\secret.txt`, "Nobody-here"), "'Nobody-here' was not found")
	l.expect(l.salt("state.single", "file.copy", `C:\copy.txt`, `source=C:\secret.txt`, "user=Administrators"), "follow it with file.managed")
	l.expect(l.salt("user.info", "nobody-here"), `"win1": {}`)
	l.expect(l.salt("user.add", strings.Repeat("x", 21)), "at most 20 characters")
	l.expect(l.salt("state.apply", "owned", "test=True"), "Would create the user shop", `"owner": "shop"`, "!not found")
}

func (l *lab) checkCommands() {
	l.expect(l.salt("cmd.run_all", "echo %COLOUR%&& exit 3", "env={COLOUR: red}"), `"stdout": "red"`, `"retcode": 3`)
	l.expect(l.salt("cmd.script", "salt://args.cmd", "args=['one two', three]"), "[one two] [three]")
	l.expect(l.salt("cmd.run", "echo", "runas=ann"), "not supported on Windows")
	l.expect(l.salt("cmd.run", `"C:\Program Files\Brine\brine-minion.exe" call --local test.sleep 1717`, "timeout=10"), "Timed out")
	l.await("the end of the command's child", func() bool { return !running("test.sleep\x001717") })
}

// running reports whether a process of the sandbox has text in its command line.
func running(text string) bool {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if line, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline"); strings.Contains(string(line), text) {
			return true
		}
	}
	return false
}

func (l *lab) checkRemovals() {
	l.expect(l.salt("pkg.install", "tool", "extra_install_flags=/S"), "extra_install_flags is not supported")
	l.expect(l.salt("state.single", "pkg.removed", "tool"), `"result": true`, `"old": "1.10"`)
	l.expect(l.salt("state.single", "reg.key_absent", `HKLM\SOFTWARE\Shop`), `"result": true`, "Removed")
	l.expect(l.salt("reg.key_exists", "HKLM", `SOFTWARE\Shop`), "false")
}

func (l *lab) checkDaemon() {
	l.expect(l.salt("grains.item", "kernel", "osfinger", "ipv4"), `"kernel": "Windows"`, `"osfinger": "Windows-`, "127.0.0.1")
	l.expect(l.salt("network.ip_addrs", "include_loopback=True"), "127.0.0.1")
	l.expect(l.salt("grains.setval", "role", "web"), "web") // the job's process tells the daemon, over the event bus
	l.expect(l.salt("grains.get", "role"), "web")
	l.expect(l.salt("config.get", "pki_dir"), `C:\\ProgramData\\Salt Project\\Salt\\conf\\pki\\minion`)
	run(l.t, wine, "msiexec", "/x", `C:\minion.msi`, "/qn")
	l.await("the end of the service", func() bool { return !running("brine-minion.exe\x00service") })
	l.expectFile("ProgramData/Salt Project/Salt/conf/minion.d/id.conf", "id: \"win1\"\r\n")
}
