package call

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestGrainsModule(t *testing.T) {
	newBox(t, map[string]string{"conf/grains": "os_family: Suse\nroles: [db, web]\nsite: {rack: 4}\n"}).expect(`
		grains.get site:row none => 'none'
		grains.item id site:rack sanitize=True => {'id': 'MINION.DOMAINNAME', 'site:rack': 4}
		grains.filter_by '{all: {a: 1, b: 1}, S*: {b: 2}}' base=all merge='{c: 3}' => {'a': 1, 'b': 2, 'c': 3}
		grains.filter_by '{web: w, db: d}' roles => 'd'
		grains.filter_by '{Arch: 1}' => None
		grains.append site:tags new => {'site': {'rack': 4, 'tags': ['new']}}
		grains.append roles web => 'The val web was already in the list roles'
		grains.remove roles db => {'roles': ['web']}
		grains.set site:rack:side left force=True => {'comment': '', 'changes': {'site': {'rack': {'side': 'left'}, 'tags': ['new']}}, 'result': True}
		grains.delkey site:rack:side => {'comment': '', 'changes': {'site': {'rack': {}, 'tags': ['new']}}, 'result': True}
		grains.setval os_family None destructive=True => {'os_family': None}
		grains.equals os_family None => False
		grains.item roles site => {'roles': ['web'], 'site': {'rack': {}, 'tags': ['new']}}`)
}

func TestSettingsModules(t *testing.T) {
	t.Setenv("BRINE_TEST_TOKEN", "t0k")
	newBox(t, map[string]string{
		"conf/minion.d/a.conf":   "shop: {port: 1, tags: [o]}\nshop.host: h\nvars: {driver: env}\nvault: {driver: yaml, files: [@/v.yaml]}\ntoken: sdb://vars/BRINE_TEST_TOKEN\n",
		"conf/grains":            "shop: {port: 2, zone: g}\n",
		"v.yaml":                 "db: {pw: s3}\n",
		"pillar/top.sls":         "base: {'*': [p]}\n",
		"pillar/p.sls":           "shop: {user: p}\npw: sdb://vault/db:pw\n",
		"salt/web/defaults.yaml": "port: 80\n",
	}).expect(`
		config.get shop:port => 1
		config.get shop:port omit_opts=True => 2
		config.get shop merge=recurse => {'user': 'p', 'port': 1, 'zone': 'g', 'tags': ['o']}
		config.get hosts.file => '/etc/hosts'
		config.option redis.port omit_all=True => 6379
		config.merge aliases.file => '/etc/aliases'
		config.dot_vals redis => {}
		config.get pw => 's3'
		config.option token => 't0k'
		config.option 'shop.*' wildcard=True => {'shop.host': 'h'}
		config.merge shop => {'user': 'p', 'port': 1, 'tags': ['o']}
		sdb.get sdb://nowhere/key => 'sdb://nowhere/key'
		environ.item '[BRINE_TEST_TOKEN, BRINE_UNSET]' => {'BRINE_TEST_TOKEN': 't0k', 'BRINE_UNSET': ''}
		defaults.get web:port => 80
		defaults.update '{a: {l: [2]}, b: null}' '{l: [1]}' => {'a': {'l': [1, 2]}, 'b': {'l': [1]}}
		match.compound 'web* and G@shop:zone:g' => True
		match.pillar shop:user:q => False
		match.ifelse db* 1 web* 2 3 => 2`)
}

func TestTreeModules(t *testing.T) {
	newBox(t, map[string]string{
		"salt/web/init.sls":     "n: {{ n + 1 }}\n",
		"salt/web/files/a.conf": "for {{ grains.id }}\n",
		"salt/web/files/b?.txt": "b",
		"salt/webby":            "",
	}).expect(`
		cp.list_states => ['web']
		cp.is_cached salt://webby => ''
		cp.cache_file salt://webby => '@/var/cache/salt/minion/files/base/webby'
		cp.is_cached salt://webby => '@/var/cache/salt/minion/files/base/webby'
		file.get_mode @/var/cache/salt/minion/files/base/webby => '0600'
		cp.cache_file salt://../conf/minion => False
		cp.is_cached salt://../conf/minion => ''
		cp.cache_dir salt://web exclude_pat='E@(sls|txt)$' => ['@/var/cache/salt/minion/files/base/web/files/a.conf']
		cp.get_dir salt://web/files @/got => ['@/got/files/a.conf', '@/got/files/b?.txt']
		cp.get_template salt://web/files/a.conf @/new/a makedirs=True => '@/new/a'
		cp.get_url file://@/new/a None => 'for web1\n'
		file.symlink a @/new/link => True
		cp.get_file salt://web/files/b?.txt @/new/link => '@/new/link'
		file.read @/new/a => 'b'
		cmd.run '[echo, "{{ 6 * 7 }}"]' template=jinja => '42'
		archive.zip @/a.zip got cwd=@/ => ['got/', 'got/files/', 'got/files/a.conf', 'got/files/b?.txt']
		test.try archive.unzip True zip_file=@/a.zip dest=@/flat options=-j => "@/a.zip cannot be unpacked: it is a zip file, and Brine lacks unzip's option -j"
		cp.get_file salt://absent @/x => ''
		slsutil.renderer salt://web/init.sls n=1 => {'n': 2}
		slsutil.findup web/files '[map.jinja, init.sls]' => 'web/init.sls'
		slsutil.dir_exists webby => False
		slsutil.merge '{a: [1], b: 1}' '{a: [2]}' merge_lists=True => {'a': [1, 2], 'b': 1}
		slsutil.banner 14 title=T text='a well-known thing' => '##############\n#            #\n#     T      #\n#            #\n# a well-    #\n# known      #\n# thing      #\n##############'`)
}

func TestADownloadIsCachedUnderItsOwnName(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "package") }))
	defer web.Close()
	host := web.Listener.Addr().String()
	newBox(t, nil).expect(strings.NewReplacer("URL", web.URL+"/tool.deb", "PATH", "@/var/cache/salt/minion/extrn_files/base/"+strings.ReplaceAll(host, ":", "")+"/tool.deb").Replace(`
		cp.is_cached URL => ''
		cp.cache_file URL => 'PATH'
		cp.is_cached URL => 'PATH'`))
}

// The wanted digests and seeded numbers are Python's.
func TestCalculatingModules(t *testing.T) {
	newBox(t, nil).expect(`
		hashutil.md5_digest brine => 'caeaf54eb7da989e71f07c6a282490bf'
		hashutil.github_signature m k 'challenge_hmac=sha1=772b71c8a2997e768be01d9711e4a4f34a24ef33' => True
		hashutil.base64_b64decode /w== => b'\xff'
		random.seed 60 => 52
		random.shuffle '[1, 2, 3, 4]' seed=x => [4, 3, 2, 1]
		random.get_str 3 chars=é => 'ééé'
		network.calc_net 10.9.8.7 255.255.240.0 => '10.9.0.0/20'
		network.convert_cidr 10.9.8.7/30 => {'network': '10.9.8.4', 'netmask': '255.255.255.252', 'broadcast': '10.9.8.7'}
		network.ip_in_subnet 2001:db8::1 2001:db8::/32 => True
		network.is_private 203.0.113.9 => True
		network.reverse_ip 10.9.8.7 => '7.8.9.10.in-addr.arpa'
		network.ip_addrs include_loopback=True cidr=127.0.0.1/32 => ['127.0.0.1']
		sys.list_functions 'log.e*' => ['log.error', 'log.exception']
		sys.argspec test.retcode => {'test.retcode': {'args': ['code'], 'defaults': (42,), 'varargs': None, 'kwargs': None}}`)
}
