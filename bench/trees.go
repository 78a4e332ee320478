//go:build linux

package main

import (
	"fmt"
	"strings"
)

const statesPerSite = 5

// hostingTree has so many states. For each web site in the pillar there is a folder, a templated file,
// a link to it, an edit of it, and a command that runs on a change.
func hostingTree(states int) map[string]string {
	return map[string]string{
		"salt/top.sls":   "base: {'*': [hosting]}",
		"pillar/top.sls": "base: {'*': [hosting]}",
		"pillar/hosting.sls": fmt.Sprintf(`hosting:
  limits: {body: 8m}
  sites:
{%%- for n in range(%d) %%}
    site{{ n }}.example.org:
      backend: 10.0.{{ n // 250 }}.{{ n %% 250 + 1 }}:8080
      aliases: [www.site{{ n }}.example.org, site{{ n }}.example.net]
{%%- endfor %%}
`, states/statesPerSite),
		"salt/hosting/defaults.yaml": "root: $DIR/hosts\nlimits: {body: 1m, idle: 60s}\n",
		"salt/hosting/site.jinja": `server {
  server_name {{ domain }} {{ site.aliases | join(' ') }};
{%- for name, limit in limits | dictsort %}
  limit_{{ name }} {{ limit }};
{%- endfor %}
  location / { proxy_pass http://{{ site.backend }}; }
}
`,
		"salt/hosting/init.sls": `{% import_yaml 'hosting/defaults.yaml' as defaults %}
{% set hosting = salt['pillar.get']('hosting', defaults, merge=True) %}
{% for domain, site in hosting.sites.items() %}
{% set folder = [hosting.root, grains.id, domain] | join('/') %}
{{ folder }}:
  file.directory:
    - mode: '0755'
    - makedirs: true

{{ folder }}/site.conf:
  file.managed:
    - source: salt://hosting/site.jinja
    - template: jinja
    - mode: '0644'
    - context:
        domain: {{ domain }}
        site: {{ site | tojson }}
        limits: {{ hosting.limits | tojson }}
    - require:
      - file: {{ folder }}

{{ folder }}/enabled:
  file.symlink:
    - target: {{ folder }}/site.conf

{{ domain }} has no tracing:
  file.replace:
    - name: {{ folder }}/site.conf
    - pattern: '^\s*trace on;'
    - repl: ''

{{ domain }} is reloaded:
  cmd.run:
    - name: ': {{ domain }}'
    - onchanges:
      - file: {{ folder }}/site.conf
{% endfor %}
`,
	}
}

// The tree of many files has an SLS file for each service, which manages one file and a folder of others.
const services, filesPerFolder = 500, 8

func manyFilesTree() map[string]string {
	tree := map[string]string{"salt/top.sls": "base: {'*': ['services.*']}"}
	for n := range services {
		name := fmt.Sprint("service", n)
		tree["salt/services/"+name+".sls"] = fmt.Sprintf(`{%% set home = '$DIR/hosts/' ~ grains.id ~ '/%s' %%}
{{ home }}/conf.d:
  file.recurse:
    - source: salt://files/%[1]s/conf.d

{{ home }}/main.conf:
  file.managed:
    - source: salt://files/%[1]s/main.conf
    - template: jinja
`, name)
		tree["salt/files/"+name+"/main.conf"] = "name = " + name + "\nhost = {{ grains.id }}\n"
		for i := range filesPerFolder {
			tree[fmt.Sprintf("salt/files/%s/conf.d/%d.conf", name, i)] = strings.Repeat(fmt.Sprintf("%s.setting%d = on\n", name, i), 40)
		}
	}
	return tree
}
