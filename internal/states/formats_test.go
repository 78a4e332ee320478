//go:build unix

package states_test

import (
	"os"
	"testing"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/scope"
	acmemodule "github.com/brine-project/brine/internal/modules/acme"
	"github.com/brine-project/brine/internal/modules/file/source"
	gitmodule "github.com/brine-project/brine/internal/modules/git"
	x509module "github.com/brine-project/brine/internal/modules/x509"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/acl"
	"github.com/brine-project/brine/internal/states/acme"
	"github.com/brine-project/brine/internal/states/archive"
	"github.com/brine-project/brine/internal/states/git"
	"github.com/brine-project/brine/internal/states/ini"
	"github.com/brine-project/brine/internal/states/logrotate"
	"github.com/brine-project/brine/internal/states/rsync"
	"github.com/brine-project/brine/internal/states/x509"
)

func fileStates(h *testHost, db *accounts.DB, sources *source.Fetcher) fn.Modules[*state.Function] {
	return fn.Modules[*state.Function]{
		"acl":       func() []*state.Function { return acl.New(h.view, db) },
		"acme":      func() []*state.Function { return acme.New(h.view, db, h.dir+"/live") },
		"archive":   func() []*state.Function { return archive.New(h.view, db, sources) },
		"git":       func() []*state.Function { return git.New(gitmodule.Host{Accounts: db, Sources: sources}) },
		"ini":       func() []*state.Function { return ini.New(h.view) },
		"logrotate": func() []*state.Function { return logrotate.New(h.view) },
		"rsync":     func() []*state.Function { return rsync.New(h.view) },
		"x509":      func() []*state.Function { return x509.New(h.view, db) },
	}
}

func TestINI(t *testing.T) {
	const conf, present = `printf 'top=1\n[a]\n# why\nx=1\n#y = 0\nlong = p\n  q\n\n[b]\nz=3' > f`, "ini.options_present {name: '@/f', "
	run(t, []example{
		{name: "set", setup: conf, state: present + "sections: {top: 1, a: {x: 2, 'y': 5, w: 6}, c: {k: v}}}",
			changes: "{a: {x: {before: '1', after: '2'}, 'y': {before: null, after: '5'}, w: {before: null, after: '6'}}, c: {before: null, after: {k: v}}}",
			check:   holds(`top=1\n[a]\n# why\nx = 2\ny = 5\nlong = p\n  q\nw = 6\n\n[b]\nz=3\n\n[c]\nk = v\n`)},
		{name: "strict", setup: conf, state: present + "strict: true, sections: {a: {x: 1}}}", check: holds(`[a]\n# why\nx=1\n#y = 0\n\n[b]\nz=3\n`)},
		{name: "a value cannot add a section", state: present + `no_spaces: true, sections: {a: {x: "1\nk=2"}}}`, check: holds(`[a]\nx=1\n  k=2\n`)},
		{name: "a heading in a value", state: present + `sections: {a: {x: "1\n[b]"}}}`, refusal: "would not be read"},
		{name: "a gap in a value", state: present + `sections: {a: {x: "1\n\n2"}}}`, refusal: "would not be read"},
		{name: "a comment for a name", state: present + `sections: {a: {'#x': 1}}}`, refusal: "cannot be the name"},
		{name: "a remark after a heading", setup: `printf '[a] ; see [b]\nx = 1\n' > f`, state: present + "sections: {a: {x: 2}}}", check: holds(`[a] ; see [b]\nx = 2\n`)},
		{name: "saved on Windows", setup: `printf '\357\273\277[a]\r\nx = 1\r\n' > f`, state: present + "sections: {a: {x: 2}}}", check: holds(`\357\273\277[a]\r\nx = 2\r\n`)},
		{name: "options absent", setup: conf, state: "ini.options_absent {name: '@/f', sections: {top: null, a: [long, none]}}", changes: `{top: '1', a: {long: "p\n  q"}}`},
		{name: "sections present", setup: conf, state: "ini.sections_present {name: '@/f', sections: [a, c]}", changes: "{c: {before: null, after: {}}}"},
		{name: "sections absent", setup: conf, state: "ini.sections_absent {name: '@/f', sections: [b, c]}", changes: "{b: {z: '3'}}"},
	})
}

func TestLogrotate(t *testing.T) {
	const conf = `mkdir d; printf 'weekly\ninclude @/d\n' > main; printf '/a /b\n{\n\trotate 1\n\tpostrotate\n\t\trotate 9\n\tendscript\n}\n' > d/f; ln -s d/f f`
	const set = "logrotate.set {name: x, conf_file: '@/main', "
	run(t, []example{
		{name: "global", setup: conf, state: set + "key: rotate, value: '4'}", changes: "{old: false, new: 4}", check: `is "$(head -1 main)" "rotate 4"`},
		{name: "deleted", setup: conf, state: set + "key: weekly, value: false}", check: "! grep weekly main"},
		{name: "in an included stanza", setup: conf, state: set + "key: /b, value: rotate, setting: 2}", changes: "{old: 1, new: 2}",
			check: holds(`/a /b\n{\n\trotate 2\n\tpostrotate\n\t\trotate 9\n\tendscript\n}\n`)},
		{name: "new stanza", setup: conf, state: set + "key: /c, value: compress, setting: true}", check: "grep -qx '    compress' main"},
		{name: "left by an upgrade", setup: conf + "; cp d/f d/f.dpkg-old", state: set + "key: /b, value: rotate, setting: 2}", check: "grep -q 'rotate 2' f; grep -q 'rotate 1' d/f.dpkg-old"},
		{name: "quoted, with an equals sign", setup: conf + `; printf '"/a" {\nsize=1M\n}\n' > d/f`, state: set + "key: /a, value: size, setting: 2M}", changes: "{old: 1M, new: 2M}",
			check: holds(`"/a" {\nsize 2M\n}\n`)},
		{name: "two logs", setup: conf, state: set + "key: /a /b, value: rotate, setting: 2}", refusal: "name one log"},
		{name: "half a script", setup: conf, state: set + "key: /a, value: prerotate, setting: true}", refusal: "several lines"},
		{name: "circle", setup: "echo include @/main > main", state: set + "key: weekly, value: true}", refusal: "include itself"},
	})
}

func TestX509(t *testing.T) {
	const key, cert = "x509.private_key_managed {algo: ec, name: ", "x509.certificate_managed {name: '@/crt', signing_private_key: '@/ca.key', "
	const leaf = cert + "signing_cert: '@/ca.crt', csr: '@/csr', authorityKeyIdentifier: keyid, "
	authority := []string{key + "'@/ca.key'}", key + "'@/key'}",
		"x509.certificate_managed {name: '@/ca.crt', signing_private_key: '@/ca.key', CN: CA, basicConstraints: 'critical CA:true', keyUsage: keyCertSign, subjectKeyIdentifier: hash}",
		"x509.csr_managed {name: '@/csr', private_key: '@/key', subject: 'CN=shop,C=NL', subjectAltName: ['DNS:shop.test', ip: '::1']}"}
	issued := append(authority[:4:4], leaf+"days_valid: 10}")
	run(t, []example{
		{name: "key", state: key + "'@/key'}", changes: "{created: '@/key'}", check: "is $(mode key) -r--------"},
		{name: "larger key", earlier: authority, state: key + "'@/key', keysize: 384}", changes: "{keysize: 384}"},
		{name: "sealed", earlier: authority, state: key + "'@/key', passphrase: sesame}", changes: "{passphrase: true}", check: "grep -q ENCRYPTED key"},
		{name: "wrong passphrase", earlier: []string{key + "'@/key', passphrase: sesame}"}, state: key + "'@/key', passphrase: barley}", refusal: "missing or wrong"},
		{name: "not a key", setup: "echo notes > key", state: key + "'@/key'}", refusal: "set overwrite"},
		{name: "request", earlier: authority, state: "x509.csr_managed {name: '@/csr', private_key: '@/key', CN: shop, C: NL}", changes: "{extensions: {added: [], changed: [], removed: [subjectAltName]}}"},
		{name: "certificate", earlier: authority, state: leaf + "append_certs: ['@/ca.crt']}", changes: "{created: '@/crt'}", check: "is $(grep -c BEGIN crt) 2"},
		{name: "renewed", earlier: issued, state: leaf + "days_remaining: 20}", changes: "{expiration: true}"},
		{name: "renamed", earlier: issued, state: leaf + "CN: till}", changes: "{subject_name: CN=till}"},
		{name: "as DER", earlier: issued, state: leaf + "encoding: der}", changes: "{encoding: der}"},
		{name: "another's key", earlier: authority, state: cert + "private_key: '@/key'}", refusal: "must be the key of"},
		{name: "unknown extension", earlier: authority, state: cert + "nameConstraints: x}", refusal: "'nameConstraints' is not"},
		{name: "bad name", earlier: authority, state: cert + "subjectAltName: 'IP:shop'}", refusal: "subjectAltName: 'IP:shop'"},
		{name: "pem", state: "x509.pem_managed {name: '@/f', text: '-----BEGIN X----- YW Jj -----END X-----'}", check: `is "$(sed -n 2p f)" YWJj`},
	})
}

// certbot is a script here, which leaves its files where the real one is documented to.
func TestACME(t *testing.T) {
	h := newTestHost(t, false)
	for _, declaration := range []string{"x509.private_key_managed {name: '@/key', algo: ec}", "x509.certificate_managed {name: '@/crt', signing_private_key: '@/key', CN: shop}"} {
		if _, err := h.apply(h.mustPlan(example{state: declaration}, "at first", true)); err != nil {
			t.Fatal(err)
		}
	}
	h.sh(`printf '#!/bin/sh\necho "$@" > @/args; mkdir -p @/live/shop; cd @/live/shop; ln -sf ../../crt cert.pem; ln -sf ../../key privkey.pem' > home/certbot; chmod +x home/certbot`)
	t.Setenv("PATH", h.dir+"/home:"+os.Getenv("PATH"))
	h.ctx = scope.Begin(t.Context())
	const cert = "acme.cert {name: shop, aliases: [www], webroot: /www, owner: me, group: us, renew: "
	h.keepsTheContract(example{state: cert + "7}", opaque: true})
	h.sh(`is $(mode key) -rw-r-----; is "$(cat args)" "certonly --non-interactive --agree-tos --authenticator=webroot --webroot-path=/www --cert-name=shop --domains=shop,www"`)
	h.keepsTheContract(example{state: cert + "60}", repeats: true})
	h.sh("grep -q force-renewal args")
	h.calls(acmemodule.New(acmemodule.Certbot{FS: h.view, Accounts: h.machine.Accounts, Live: h.dir + "/live"}), [][2]string{
		{"certs {}", `^\['shop'\]$`}, {"has [other]", "False"}, {"needs_renewal [shop, 60]", "True"}, {"renew_by [shop, 1]", `^'2.*T`},
		{"info [shop]", "'subject_str': 'CN=shop'"}, {"cert [shop]", "unchanged"}, {"cert {name: shop, renew: true, owner: me, group: us}", "renewed"},
	})
}

func TestCertificateFunctions(t *testing.T) {
	h := newTestHost(t, false)
	h.calls(x509module.New(h.view), [][2]string{
		{"create_private_key {algo: ec, path: '@/key'}", "PEM written"},
		{"create_private_key {algo: ec, path: '@/key', overwrite: false}", "error: .*exists"},
		{"create_csr {private_key: '@/key', path: '@/csr', CN: shop, C: NL, subjectAltName: 'DNS:shop.test'}", "PEM written"},
		{"read_csr ['@/csr']", `'key_size': 256, 'key_type': 'ec', 'subject': \{'C': 'NL', 'CN': 'shop'\}.*'value': \['DNS:shop.test'\]`},
		{"create_certificate {signing_private_key: '@/key', csr: '@/csr', serial_number: 258, basicConstraints: 'critical, CA:true', keyUsage: cRLSign, extendedKeyUsage: clientAuth, path: '@/a.crt'}", "PEM written"},
		{"read_certificates ['@/*']", `^\{'@/a.crt': .*'critical': True, 'ca': True, 'pathlen': None.*'cRLSign': True.*\['clientAuth'\].*'serial_number': '01:02'.*'ecdsa-with-SHA256'\}\}$`},
		{"create_private_key {algo: ec, path: '@/sealed', passphrase: sesame}", "PEM written"},
		{"get_public_key ['@/sealed', sesame]", "BEGIN PUBLIC KEY"},
		{"get_pem_entries ['@/*.crt']", "BEGIN CERTIFICATE"},
	})
	h.sh("is $(mode key) -rw-------")
}

func TestExactlyTheseKeys(t *testing.T) {
	const held = `mkdir home/.ssh; printf '# ours\nssh-rsa QUJD old\nssh-rsa REVG kept\n' > home/.ssh/authorized_keys`
	run(t, []example{
		{name: "replaced", setup: held, state: "ssh_auth.manage {name: x, user: me, ssh_keys: [ssh-rsa REVG kept, R0hJ]}", changes: "{QUJD: Key removed, R0hJ: New}",
			check: fileHolds("home/.ssh/authorized_keys", `# ours\nssh-rsa REVG kept\nssh-rsa R0hJ \n`)},
		{name: "one is broken", setup: held, state: "ssh_auth.manage {name: x, user: me, ssh_keys: ['$$']}", refusal: "key"},
	})
}
