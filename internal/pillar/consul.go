package pillar

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/vault"
	"github.com/brine-project/brine/internal/yaml"
)

type consulArgs struct {
	Conf string `arg:"conf" doc:"A profile's name, and any of root=, pillar_root=, target= and expand_keys=."`
}

type consulQuery struct {
	Profile    string `arg:"profile"`
	Root       string `arg:"root"`
	PillarRoot string `arg:"pillar_root"`
	Target     string `arg:"target"`
	ExpandKeys string `arg:"expand_keys"`
}

type consulProfile struct {
	Host        string      `arg:"consul.host" default:"127.0.0.1"`
	Port        string      `arg:"consul.port" default:"8500"`
	Scheme      string      `arg:"consul.scheme" default:"http"`
	Token       string      `arg:"consul.token"`
	Consistency string      `arg:"consul.consistency" default:"default"`
	Datacenter  value.Value `arg:"consul.dc"`
	Verify      value.Value `arg:"consul.verify"`
	Cert        value.Value `arg:"consul.cert"`
}

func (a consulArgs) parse() (q consulQuery, err error) {
	words, err := proc.Split(a.Conf)
	if err != nil {
		return q, err
	}
	settings := &value.Dict{}
	for _, word := range words {
		name, text, ok := strings.Cut(word, "=")
		if !ok {
			name, text = "profile", word
		}
		settings.Set(name, text)
	}
	return q, bind.SignatureOf[consulQuery]().Bind("consul", bind.Args{Keywords: settings}, &q)
}

func (b *build) consul(ctx context.Context, a consulArgs, _ *value.Dict) (value.Value, error) {
	q, err := a.parse()
	if err != nil {
		return nil, err
	}
	if q.Target != "" {
		matcher, err := target.Compile("compound", q.Target, b.targetOptions())
		if err != nil || !matcher.Matches(b.minion()) {
			return nil, err
		}
	}
	root := strings.NewReplacer(
		"%(minion_id)s", b.req.ID, "%(role)s", value.Str(b.req.Grains.Get("role")), "%(environment)s", value.Str(b.req.Grains.Get("environment")),
	).Replace(strings.Trim(q.Root, "/"))
	// An empty grain, or one with dots, would widen the root to other minions' keys.
	if q.Root != "" && q.Root != "/" {
		if slices.ContainsFunc(strings.Split(root, "/"), func(part string) bool { return part == "" || part == "." || part == ".." }) {
			return nil, fmt.Errorf("'%s' is no folder in Consul", root)
		}
		root += "/"
	}
	items, err := b.consulKeys(ctx, q.Profile, root)
	if err != nil {
		return nil, err
	}
	tree, err := b.consulTree(items, root, !strings.EqualFold(q.ExpandKeys, "false"))
	return nest(strings.FieldsFunc(q.PillarRoot, func(r rune) bool { return r == '/' }), tree), err
}

func (b *build) consulKeys(ctx context.Context, profile, root string) ([]value.Value, error) {
	settings := b.opts
	if profile != "" {
		if settings = b.opts.Dict(profile); settings == nil {
			return nil, fmt.Errorf("the configuration has no profile '%s'", profile)
		}
	}
	var p consulProfile
	if err := bind.Decode(settings, &p); err != nil {
		return nil, err
	} else if value.Truthy(p.Cert) {
		return nil, errors.New("consul.cert is not supported: log in with consul.token")
	}
	query := url.Values{"recurse": {"true"}}
	if p.Consistency != "default" {
		if query.Set(p.Consistency, "true"); p.Consistency != "consistent" && p.Consistency != "stale" {
			return nil, errors.New("consul.consistency may be default, consistent or stale")
		}
	}
	if dc, err := b.datacenter(p.Datacenter); err != nil {
		return nil, err
	} else if dc != "" {
		query.Set("dc", dc)
	}
	client, err := vault.HTTPClient(p.Verify)
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: p.Scheme, Host: net.JoinHostPort(p.Host, p.Port), Path: "/v1/kv/" + root, RawQuery: query.Encode()}
	items, err := b.getJSON(ctx, client, address.String(), http.Header{"X-Consul-Token": {cmp.Or(p.Token, os.Getenv("CONSUL_HTTP_TOKEN"))}})
	if errors.Is(err, errNotFound) {
		return nil, nil
	}
	return value.Listed(items), err
}

// datacenter takes a name, or a mapping from patterns for the pillarenv to names, of which the longest that matches wins.
func (b *build) datacenter(setting value.Value) (string, error) {
	byEnv, ok := setting.(*value.Dict)
	if !ok {
		name, _ := setting.(string)
		return name, nil
	}
	patterns := byEnv.Names()
	slices.SortFunc(patterns, func(x, y string) int { return cmp.Or(len(y)-len(x), strings.Compare(x, y)) })
	for _, pattern := range patterns {
		re, err := pyre.Compile(pattern, 0, pyre.TimeoutFrom(b.opts))
		if err != nil {
			return "", err
		}
		if match, err := re.Match(cmp.Or(b.req.Pillarenv, "base")); err != nil {
			return "", err
		} else if match != nil {
			name := byEnv.Text(pattern)
			for group, text := range match.GroupDict().All() {
				name = strings.ReplaceAll(name, "{"+value.Str(group)+"}", value.Str(text))
			}
			return name, nil
		}
	}
	return "", nil
}

func (b *build) consulTree(items []value.Value, root string, expand bool) (*value.Dict, error) {
	tree := &value.Dict{}
	for _, item := range slices.Backward(items) { // a key's own value wins over the keys below it
		entry, _ := item.(*value.Dict)
		key := strings.TrimPrefix(entry.Text("Key"), root)
		if key == "" || strings.HasSuffix(key, "/") || entry.Get("Value") == nil {
			continue
		}
		text, err := base64.StdEncoding.DecodeString(entry.Text("Value"))
		var v value.Value = string(text)
		if err == nil && expand {
			v, err = yaml.Load(string(text), nil, yaml.LimitsFrom(b.opts))
		}
		if err != nil {
			return nil, fmt.Errorf("the key %s is not YAML, which expand_keys=false would allow: %w", entry.Text("Key"), err)
		}
		keys := strings.Split(key, "/")
		tree.Merge(nest(keys[:len(keys)-1], value.DictOf(keys[len(keys)-1], v)), false)
	}
	return tree, nil
}
