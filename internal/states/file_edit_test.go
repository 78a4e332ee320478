//go:build unix

package states_test

import "testing"

// holds is a check that the file f holds what printf makes of format.
func holds(format string) string {
	return "printf '" + format + "' | cmp - f || { cat f; exit 1; }"
}

func TestFileLine(t *testing.T) {
	const conf, line = `printf '[a]\n  x = 1\n  y = 2\n[b]\n' > f`, "file.line {name: '@/f', "
	run(t, []example{
		{name: "replace", setup: conf, state: line + "mode: replace, match: 'x =', content: x = 9}", check: holds(`[a]\n  x = 9\n  y = 2\n[b]\n`)},
		{name: "delete, hidden", setup: conf, state: line + "mode: delete, match: y, show_changes: false}", changes: "{diff: true}", check: holds(`[a]\n  x = 1\n[b]\n`)},
		{name: "delete an unended line", setup: `printf 'a\nb' > f`, state: line + "mode: delete, content: b}", check: holds(`a\n`)},
		{name: "indented once", setup: conf, state: line + "mode: ensure, after: 'x =', content: z}", check: holds(`[a]\n  x = 1\n  z\n  y = 2\n[b]\n`)},
		{name: "between", setup: conf, state: line + `mode: ensure, after: 'x =', before: '^\[b', content: z}`, check: holds(`[a]\n  x = 1\n  z\n[b]\n`)},
		{name: "before the first", setup: conf, state: line + `mode: ensure, before: '^\[a', content: z}`, check: "is $(head -1 f) z"},
		{name: "Windows endings", setup: `printf 'a\r\nb\r\n' > f`, state: line + "mode: insert, after: a$, content: z}", check: holds(`a\r\nz\r\nb\r\n`)},
		{name: "created", state: line + "mode: insert, location: start, content: z, create: true, file_mode: 600}", repeats: true, check: holds(`z\n`) + "; is $(mode f) -rw-------"},
		{name: "at the end", setup: "echo a > f", state: line + "mode: insert, location: end, content: z}", repeats: true, check: holds(`a\n\nz`)},
		{name: "ambiguous", setup: conf, state: line + "mode: ensure, after: '=', content: z}", refusal: "matches lines 2 and 3"},
		{name: "no anchor", setup: conf, state: line + "mode: ensure, after: q, content: z}", refusal: "no line matches 'q'"},
		{name: "no mode", setup: conf, state: line + "content: z}", refusal: "mode must be"},
	})
}

func TestFileBlocks(t *testing.T) {
	const block = "file.blockreplace {name: '@/f', marker_start: '#<', marker_end: '#>', backup: false, "
	gather := []string{"file.accumulated {name: one, filename: '@/f', text: [p, q]}", "file.accumulated {name: two, filename: '@/f', text: r}", "file.accumulated {name: one, filename: '@/f', text: p}"}
	run(t, []example{
		{name: "replaced", setup: `printf 'a\n#< x\nold\n#> y\nb' > f`, state: block + "content: new}", check: holds(`a\n#< x\nnew\n#> y\nb`)},
		{name: "appended", setup: "printf a > f", state: block + "content: new, append_if_not_found: true}", check: holds(`a\n#<\nnew\n#>\n`)},
		{name: "inserted", setup: `printf 'a\r\nb\r\n' > f`, state: block + "content: new, insert_before_match: ^b}", check: holds(`a\r\n#<\r\nnew\r\n#>\r\nb\r\n`)},
		{name: "all accumulators", setup: "touch f", earlier: gather, state: block + "prepend_if_not_found: true}", check: holds(`#<\np\nq\nr\n#>\n`)},
		{name: "a required accumulator", setup: "touch f", earlier: gather, state: block + "prepend_if_not_found: true, require: [file: two]}", check: holds(`#<\nr\n#>\n`)},
		{name: "in a template", earlier: gather, state: `file.managed {name: '@/f', template: jinja, contents: '{{ accumulator.one | join }}'}`, check: "is $(cat f) pq"},
		{name: "never closed", setup: `printf 'a\n#<\nb\n' > f`, state: block + "content: new}", refusal: "opens on line 2"},
		{name: "no markers", setup: "touch f", state: block + "content: new}", refusal: "append_if_not_found"},
	})
}

func TestFileCommentsAndKeys(t *testing.T) {
	const conf = `printf 'a=1\n#b=2\nc=3\nc=4\n' > f`
	run(t, []example{
		{name: "comment", setup: conf, state: "file.comment {name: '@/f', regex: '.*=[12]$'}", check: holds(`#a=1\n#b=2\nc=3\nc=4\n`) + "; test -f f.bak"},
		{name: "uncomment", setup: conf, state: "file.uncomment {name: '@/f', regex: ^b}", check: holds(`a=1\nb=2\nc=3\nc=4\n`)},
		{name: "no such line", setup: conf, state: "file.uncomment {name: '@/f', regex: ^z}", refusal: "no line matches"},
		{name: "which may be so", setup: conf, state: "file.comment {name: '@/f', regex: ^z, ignore_missing: true}", changes: "{}"},
		{name: "keys", setup: conf, state: "file.keyvalue {name: '@/f', key_values: {b: x, c: 3, d: z}, uncomment: '#', append_if_not_found: true}",
			changes: `{diff: "- #b=2\n+ b=x\n- c=4\n- <EOF>\n+ d=z\n+ <EOF>\n"}`, check: holds(`a=1\nb=x\nc=3\nd=z\n`)},
		{name: "every line of a key", setup: conf, state: "file.keyvalue {name: '@/f', key: C, value: 5, count: -1, key_ignore_case: true}", check: holds(`a=1\n#b=2\nc=5\nc=5\n`)},
		{name: "no key", setup: conf, state: "file.keyvalue {name: '@/f'}", refusal: "give either"},
	})
}

func TestFileData(t *testing.T) {
	run(t, []example{
		{name: "yaml", state: "file.serialize {name: '@/f', dataset: {b: [1], a: 'no'}}", check: holds(`a: '\''no'\''\nb:\n- 1\n`)},
		{name: "pillar", state: "file.serialize {name: '@/f', dataset_pillar: tls, formatter: json, serializer_opts: [indent: 1]}", check: holds(`{\n "key": "secret"\n}\n`)},
		{name: "merged", setup: `echo '{"a": {"x": 1, "y": 1}}' > f`, state: "file.serialize {name: '@/f', serializer: json, merge_if_exists: true, dataset: {a: {x: 2}}}",
			changes: "{diff: {a: {x: {old: 1, new: 2}}}}", check: `grep -q '"y": 1' f`},
		{name: "unreadable", setup: "echo '{' > f", state: "file.serialize {name: '@/f', serializer: json, merge_if_exists: true, dataset: {a: 1}}", refusal: "@/f:"},
		{name: "decoded", state: "file.decode {name: '@/f', encoded_data: 'AP8='}", check: holds(`\000\377`)},
		{name: "not base64", state: "file.decode {name: '@/f', encoded_data: '!'}", refusal: "not base64"},
		{name: "show_diff", setup: "echo old > f", state: "file.managed {name: '@/f', contents: new, show_diff: false}", changes: "{diff: <show_changes=False>}"},
		{name: "cached", setup: "printf a > srv/a", state: "file.cached {name: 'salt://a', source_hash: md5=0cc175b9c0f1b6a831c399e269772661}", changes: "{hash: {old: null, new: 0cc175b9c0f1b6a831c399e269772661}}"},
		{name: "wrong digest", setup: "printf b > srv/a", state: "file.cached {name: 'salt://a', source_hash: md5=0cc175b9c0f1b6a831c399e269772661}", refusal: "does not have the digest"},
		{name: "not cached", setup: "printf a > srv/a", earlier: []string{"file.cached {name: 'salt://a'}"}, state: "file.not_cached {name: 'salt://a'}", changes: "{deleted: true}"},
		{name: "out of the cache", state: "file.not_cached {name: 'http://h/../../../x'}", refusal: "leads out of the cache"},
	})
}

func TestFileCopiesAndTidying(t *testing.T) {
	const tree = "mkdir -p d/sub; echo a > d/sub/a; chmod 640 d/sub/a; ln -s sub d/link; "
	run(t, []example{
		{name: "copy a tree", setup: tree, state: "file.copy {name: '@/x/e', source: '@/d', makedirs: true}", changes: "{'@/x/e': '@/d'}", check: "test -h x/e/link; is $(mode x/e/sub/a) -rw-r-----"},
		{name: "copy into", setup: tree, state: "file.copy {name: '@/home', source: '@/d/sub/a', subdir: true, mode: 600}", changes: "{'@/home/a': '@/d/sub/a', mode: '0600'}"},
		{name: "copy onto itself", setup: tree, state: "file.copy {name: '@/d', source: '@/d/sub', force: true}", refusal: "one holds the other"},
		{name: "rename", setup: tree, state: "file.rename {name: '@/home', source: '@/d', force: true}", changes: "{'@/home': '@/d'}", check: "test ! -e d; is $(cat home/sub/a) a"},
		{name: "rename unforced", setup: tree, state: "file.rename {name: '@/home', source: '@/d'}", changes: "{}"},
		{name: "hard link", setup: tree, state: "file.hardlink {name: '@/f', target: '@/d/sub/a'}", changes: "{new: '@/f'}", check: "test f -ef d/sub/a"},
		{name: "hard link over a file", setup: tree + "touch f", state: "file.hardlink {name: '@/f', target: '@/d/sub/a'}", refusal: "set force"},
		{name: "pipe over a file", setup: "touch f", state: "file.mknod {name: '@/f', ntype: p}", refusal: "not that fifo pipe"},
		{name: "old files", setup: tree + "touch -t 200001010000 d/old d/old.keep", state: "file.tidied {name: '@/d', age: 9, age_size_only: age, time_comparison: mtime, exclude: ['.*keep']}", changes: "{removed: ['@/d/old']}"},
		{name: "spared files keep their directory", setup: tree + "mkdir d/empty", state: "file.tidied {name: '@/d', rmdirs: true, rmlinks: false, exclude: [a]}", changes: "{removed: ['@/d/empty']}"},
		{name: "a misspelt test", setup: tree, state: "file.tidied {name: '@/d', age: 9, age_size_only: true}", refusal: "must be age or size"},
		{name: "a misspelt time", setup: tree, state: "file.tidied {name: '@/d', time_comparison: modified}", refusal: "must be atime"},
		{name: "large files", setup: tree + "head -c 1000 /dev/zero > d/big", state: "file.tidied {name: '@/d', size: 1KB, age: 9}", changes: "{removed: ['@/d/big']}"},
	})
}
