package main

import (
	"context"
	"time"
)

const states = 100

// tree has a pillar that differs for each minion, and states that read it and change nothing.
func tree() map[string]string {
	return map[string]string{
		"pillar/top.sls": "base: {'*': [apps]}",
		"pillar/apps.sls": `site: {log: {level: warn}, name: {{ grains.id }}}
apps:
{% for n in range(20) %}
  app{{ n }}: {port: {{ 9000 + n }}, owner: team{{ (n + grains.swarm_number) % 7 }}, tags: [a, b, c]}
{% endfor %}`,
		"salt/top.sls":        "base: {'*': [apps]}",
		"salt/apps/map.jinja": "{% set site = salt['grains.filter_by']({'default': {'workers': 2}}, merge=salt['pillar.get']('site', {})) %}",
		"salt/apps/init.sls": `{% from 'apps/map.jinja' import site with context %}
{% for name, app in pillar.apps.items() %}{% for part in ['home', 'config', 'env', 'link', 'service'] %}
{{ name }}-{{ part }}:
  test.succeed_without_changes:
    - name: /srv/{{ site.name }}/{{ app.owner }}/{{ name }}/{{ part }}
    {% if not loop.first %}- require: [{test: {{ name }}-home}]{% endif %}
{% endfor %}{% endfor %}`,
	}
}

func (b bench) highstates(ctx context.Context) error {
	// The smaller fleet runs more often, so that both figures rest on like amounts of work.
	if err := b.highstateOf(ctx, max(b.highstate/10, 1), 5); err != nil {
		return err
	}
	return b.highstateOf(ctx, b.highstate, 1)
}

func (b bench) highstateOf(ctx context.Context, minions, runs int) error {
	s, err := newSite(b.bin, tree())
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.startMaster(ctx); err != nil {
		return err
	}
	if err := s.addSwarm(ctx, minions); err != nil {
		return err
	}
	apply := func() (time.Duration, error) {
		took, err := everyone(ctx, s, minions, "state.apply", allSucceeded)
		if err != nil {
			return 0, err
		}
		return took, s.checkStored(ctx, minions)
	}
	if _, err := apply(); err != nil { // which also fetches the files
		return err
	}
	used := processorTime(s.master)
	took, err := median(runs, apply)
	if err != nil {
		return err
	}
	row(millis(took), "ms", "Pillar and highstate of %d states on %d minions", states, minions)
	row(microsEach(s.master, used, runs*minions), "µs", "  master's processor time for each")
	return nil
}

func allSucceeded(results map[string]struct{ Result bool }) bool {
	for _, state := range results {
		if !state.Result {
			return false
		}
	}
	return len(results) == states
}
