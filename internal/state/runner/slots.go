package runner

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// A slot is "__slot__:salt:module.function(args).path.into.result ~ text to append".
const slotPrefix = "__slot__:salt:"

// slotDepth is how far into an argument Salt looks: a list's dicts' values.
const slotDepth = 2

func hasSlot(v value.Value, depth int) bool {
	switch v := v.(type) {
	case string:
		return strings.HasPrefix(v, slotPrefix)
	case *value.List:
		return depth > 0 && slices.ContainsFunc(v.Items, func(item value.Value) bool { return hasSlot(item, depth-1) })
	case *value.Dict:
		for _, item := range v.All() {
			if depth > 0 && hasSlot(item, depth-1) {
				return true
			}
		}
	}
	return false
}

// fillSlots returns v with each slot replaced by its call's result; v is not changed.
func (c *call) fillSlots(ctx context.Context, v value.Value) (value.Value, error) {
	if !hasSlot(v, slotDepth) {
		return v, nil
	}
	var err error
	switch v := v.(type) {
	case *value.List:
		filled := value.NewList(slices.Clone(v.Items)...)
		for i := 0; i < len(v.Items) && err == nil; i++ {
			filled.Items[i], err = c.fillSlots(ctx, v.Items[i])
		}
		return filled, err
	case *value.Dict:
		filled := v.Clone()
		for e := range v.Entries() {
			if e.Value, err = c.fillSlots(ctx, e.Value); err != nil {
				return nil, err
			}
			filled.Put(e)
		}
		return filled, nil
	}
	return c.evaluateSlot(ctx, strings.TrimPrefix(v.(string), slotPrefix))
}

func (c *call) evaluateSlot(ctx context.Context, slot string) (value.Value, error) {
	function, rest, _ := strings.Cut(slot, "(")
	args, rest, closed := parseSlotArgs(rest)
	if !closed {
		return nil, diag.Errorf(diag.Syntax, diag.Pos{}, "the slot's call lacks a parenthesis or a quote").
			WithHint("a slot reads like %stest.echo(text)", slotPrefix)
	}
	result, err := c.job.Call(ctx, strings.TrimSpace(function), args)
	if err == nil {
		err = value.CheckFinite(result)
	}
	path, suffix, _ := strings.Cut(rest, "~")
	if path, ok := strings.CutPrefix(strings.TrimSpace(path), "."); ok {
		result, _ = value.Traverse(result, path, ".")
	}
	if text, ok := result.(string); ok {
		result = text + strings.TrimSpace(suffix)
	}
	return result, err
}

// parseSlotArgs reads up to the closing parenthesis. As in Salt, every argument
// is text, and only quotes keep a space or a comma in it.
func parseSlotArgs(text string) (args bind.Args, rest string, closed bool) {
	args.Keywords = &value.Dict{}
	var word strings.Builder
	var quote rune
	key, depth := "", 0
	for i, r := range text {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote != 0:
			word.WriteRune(r)
		case r == '\'' || r == '"':
			quote = r
		case depth == 0 && r == '=' && key == "":
			key = word.String()
			word.Reset()
		case depth == 0 && (r == ',' || r == ')'):
			if key != "" {
				args.Keywords.Set(key, word.String())
			} else if word.Len() > 0 {
				args.Positional = append(args.Positional, word.String())
			}
			if r == ')' {
				return args, text[i+1:], true
			}
			key = ""
			word.Reset()
		case !unicode.IsSpace(r):
			depth += strings.Count("([{", string(r)) - strings.Count(")]}", string(r))
			word.WriteRune(r)
		}
	}
	return args, "", false
}
