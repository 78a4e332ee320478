//go:build unix

package states_test

import (
	"testing"

	"github.com/brine-project/brine/internal/modules/selinux"
)

// A kernel's policy is the whole machine's, so these scripts stand in for the tools, and print as they do.
func TestSELinux(t *testing.T) {
	setup := standIns(t, map[string]string{
		"semanage": `[ $2 != --list ] || exec cat $1
echo "$@" > ran; for last; do :; done
case $1$2 in
fcontext--delete | port--delete) : > $1;;
fcontext*) echo "$last    all files          system_u:object_r:web_t:s0 " > $1;;
port*) echo "web_t   tcp      $last, 443" > $1;;
esac`,
		"setsebool":  `echo "$@" > ran; echo 'net_any   (on   ,   on)  Allow (any) port' > boolean`,
		"semodule":   `case $1 in --list*) cat modules;; --disable=*) echo '100 zebra pp disabled' > modules;; --remove=*) : > modules;; *) echo '400 shop pp' >> modules;; esac`,
		"restorecon": `if [ $2 = -n ]; then cat wrong; else : > wrong; fi`,
	}) + `mkdir -p etc/selinux sys/fs/selinux; printf 0 > sys/fs/selinux/enforce; printf '# a\nSELINUX=permissive\nSELINUXTYPE=targeted\n' > etc/selinux/config
		echo 'net_any   (off  ,  off)  Allow (any) port' > boolean; echo '100 zebra   pp ' > modules; echo 'mail_t   tcp      25, 8000-8010' > port; touch srv/shop.pp
		echo '/srv(/.*)?      all files          system_u:object_r:var_t:s0-s0:c0.c9 ' > fcontext
		echo 'Would relabel /srv/a b from user_u:object_r:tmp_t:s0 to user_u:object_r:var_t:s0' > wrong; `
	ran := func(command string) string { return `is "$(cat ran)" '` + command + "'" }
	run(t, []example{
		{name: "mode", setup: setup, state: "selinux.mode {name: enforcing}", changes: "{old: Permissive, new: Enforcing}", check: "grep -qx SELINUX=enforcing etc/selinux/config; is $(cat sys/fs/selinux/enforce) 1"},
		{name: "after a reboot", setup: setup, state: "selinux.mode {name: disabled}", check: "grep -qx SELINUX=disabled etc/selinux/config"},
		{name: "not installed", state: "selinux.mode {name: enforcing}", refusal: "not installed"},
		{name: "boolean", setup: setup, state: "selinux.boolean {name: net_any, value: true, persist: true}", changes: "{State: {old: 'off', new: 'on'}, Default: {old: 'off', new: 'on'}}", check: ran("-P net_any=on")},
		{name: "no boolean", setup: setup, state: "selinux.boolean {name: other, value: 1}", refusal: "no boolean other"},
		{name: "module", setup: setup, state: "selinux.module {name: zebra, module_state: Disabled}", check: "grep -q disabled modules"},
		{name: "installed", setup: setup, state: "selinux.module {name: shop, install: true, source: 'salt://shop.pp'}", repeats: true, check: "grep -q shop modules"},
		{name: "from a file", setup: setup, state: "selinux.module_install {name: 'salt://shop.pp'}", repeats: true, check: "grep -q shop modules"},
		{name: "removed", setup: setup, state: "selinux.module_remove {name: zebra}"},
		{name: "new rule", setup: setup, state: "selinux.fcontext_policy_present {name: /www, sel_type: web_t}", changes: "{old: {}, new: {/www: {filetype: all files, sel_type: web_t}}}",
			check: ran("fcontext --add --type=web_t -- /www")},
		{name: "other type", setup: setup, state: "selinux.fcontext_policy_present {name: '/srv(/.*)?', sel_type: web_t}", check: ran("fcontext --modify --type=web_t -- /srv(/.*)?")},
		{name: "rule gone", setup: setup, state: "selinux.fcontext_policy_absent {name: '/srv(/.*)?'}"},
		{name: "labels", setup: setup, state: "selinux.fcontext_policy_applied {name: '@/srv'}", changes: "{/srv/a b: {old: {sel_type: tmp_t}, new: {sel_type: var_t}}}"},
		{name: "port", setup: setup, state: "selinux.port_policy_present {name: x, protocol: tcp, port: 25, sel_type: web_t}",
			changes: "{old: null, new: {sel_type: web_t, protocol: tcp, port: '25, 443'}}", check: ran("port --modify --proto=tcp --type=web_t 25")},
		{name: "port gone", setup: setup, state: "selinux.port_policy_absent {name: tcp/8000-8010}", check: ran("port --delete --proto=tcp 8000-8010")},
	})
	h := newTestHost(t, false)
	h.sh(setup)
	h.calls(selinux.New(h.machine, h.sources), [][2]string{
		{"setenforce {mode: 1}", "'Enforcing'"},
		{"getsebool {boolean: net_any}", `^\{'State': 'off', 'Default': 'off', 'Description': 'Allow \(any\) port'\}$`},
		{"fcontext_get_policy {name: '/srv(/.*)?'}", `'sel_level': 's0-s0:c0.c9'`},
		{"port_get_policy {name: tcp/2}", "None"},
	})
}

func TestFileLabels(t *testing.T) {
	setup := standIns(t, map[string]string{"stat": "cat label", "chcon": "echo $2 > label", "semanage": `[ $2 = --list ] || echo "$@" > ran`}) + "echo user_u:object_r:tmp_t:s0:c1 > label; "
	const labelled = "file.managed {name: '@/f', contents: a, selinux: "
	run(t, []example{
		{name: "new", opaque: true, setup: setup, state: labelled + "{seuser: system_u, setype: etc_t}}", check: "is $(cat label) system_u:object_r:etc_t:s0:c1; grep -e '--add --type=etc_t --seuser=system_u' ran"},
		{name: "changed", opaque: true, setup: setup + "echo a > f", state: labelled + "{seuser: user_u, setype: etc_t}}", changes: "{selinux: {Old: 'Type: tmp_t', New: 'Type: etc_t'}}"},
		{name: "misspelt", setup: setup, state: labelled + "{type: etc_t}}", refusal: "'type'"},
		{name: "not enabled", setup: setup + "touch f; echo ? > label", state: labelled + "{setype: etc_t}}", refusal: "no SELinux context"},
	})
}
