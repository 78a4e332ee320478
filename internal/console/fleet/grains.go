package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

const (
	maxGrainSearches = 10
	maxSuggestions   = 1000
	maxGrainDepth    = 3
)

// surveyed answers a question that needs the grains of all the minions in view. The answer is cached until any grains change.
func surveyed[T any](ctx context.Context, v view, question string, take func(Known), answer func() T) (result T, err error) {
	census, err := db.One[int64](ctx, v.DB.Handle, "SELECT n FROM console_counters WHERE name = 'census'")
	if err != nil {
		return result, err
	}
	encoded, err := v.Hub.Cached(ctx, fmt.Sprintf("grains %d %s %s", census, v.scope, question), 10*time.Minute, func(ctx context.Context) ([]byte, error) {
		q := &db.Query{From: "console_minions m"}
		v.scope.Narrow(q, "m")
		if err := db.Each(ctx, v.DB.Handle, take, q.Select("master, minion, grains"), q.Args...); err != nil {
			return nil, err
		}
		return json.Marshal(answer())
	})
	if err == nil {
		err = json.Unmarshal(encoded, &result)
	}
	return result, err
}

// withGrains returns master/id for the minions that match every search.
func (v view) withGrains(ctx context.Context, searches []string) ([]string, error) {
	var matchers []*target.Matcher
	for _, search := range searches {
		matcher, err := target.Compile("grain", search, target.Options{})
		if err != nil || !strings.Contains(search, ":") || len(search) > maxShownSize || len(searches) > maxGrainSearches {
			return nil, fault.Invalid.Errorf("grains takes at most %d searches such as os:Debian", maxGrainSearches)
		}
		matchers = append(matchers, matcher)
	}
	var found []string
	return surveyed(ctx, v, fmt.Sprintf("match %q", searches), func(m Known) {
		if !slices.ContainsFunc(matchers, func(matcher *target.Matcher) bool { return !matcher.Matches(m.asTarget()) }) {
			found = append(found, m.Master+"/"+m.ID)
		}
	}, func() []string { return found })
}

// A Suggestion is a grain's name or value, with how many minions have it.
type Suggestion struct {
	Text  string `json:"text"`
	Count int    `json:"count"`
}

type suggestArgs struct {
	Prefix string `arg:"prefix" doc:"What has been typed."`
}

// suggest returns the commonest of the texts that minions give.
func (v view) suggest(ctx context.Context, question, prefix string, textsOf func(grains *value.Dict) []string) ([]Suggestion, error) {
	counts := map[string]int{}
	all, err := surveyed(ctx, v, question, func(m Known) {
		for _, text := range textsOf(m.Grains) {
			if len(text) <= 200 {
				counts[text]++
			}
		}
	}, func() (all []Suggestion) {
		for text, count := range counts {
			all = append(all, Suggestion{text, count})
		}
		slices.SortFunc(all, func(a, b Suggestion) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.Text, b.Text)) })
		return all
	})
	all = slices.DeleteFunc(all, func(s Suggestion) bool { return !strings.HasPrefix(strings.ToLower(s.Text), strings.ToLower(prefix)) })
	return all[:min(len(all), maxSuggestions)], err
}

func grainPaths(grains *value.Dict, above string, depth int) (paths []string) {
	for name, grain := range grains.All() {
		paths = append(paths, above+value.Str(name))
		if inner, ok := grain.(*value.Dict); ok && depth > 1 {
			paths = append(paths, grainPaths(inner, above+value.Str(name)+":", depth-1)...)
		}
	}
	return paths
}

func (v view) grainNames(ctx context.Context, a suggestArgs) ([]Suggestion, error) {
	return v.suggest(ctx, "names", a.Prefix, func(grains *value.Dict) []string { return grainPaths(grains, "", maxGrainDepth) })
}

type grainValuesArgs struct {
	Name string `arg:"name,required" doc:"The grain, with : between the keys of a nested one."`
	suggestArgs
}

func (v view) grainValues(ctx context.Context, a grainValuesArgs) ([]Suggestion, error) {
	return v.suggest(ctx, fmt.Sprintf("values %.200q", a.Name), a.Prefix, func(grains *value.Dict) (texts []string) {
		grain, _ := value.Traverse(grains, a.Name, ":")
		if inner, ok := grain.(*value.Dict); ok {
			return inner.Names()
		}
		for _, item := range value.Listed(grain) {
			texts = append(texts, value.Str(item))
		}
		return texts
	})
}
