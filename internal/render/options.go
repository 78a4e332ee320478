package render

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/jinja/syntax"
	"github.com/brine-project/brine/internal/value"
)

func limitsOf(opts *value.Dict) py.Limits {
	limit := func(option string) int {
		n, _ := opts.Get(option).(int)
		return max(n, 0)
	}
	return py.Limits{
		TemplateSize: limit("max_template_size"),
		Output:       limit("max_render_output"),
		Nesting:      limit("max_nesting"),
		Steps:        limit("max_render_steps"),
		Memory:       limit("max_render_memory"),
	}.WithDefaults()
}

// environmentOptions are the keys of jinja_env and jinja_sls_env. It converts to syntax.Options.
type environmentOptions struct {
	BlockStart          string `arg:"block_start_string"`
	BlockEnd            string `arg:"block_end_string"`
	VariableStart       string `arg:"variable_start_string"`
	VariableEnd         string `arg:"variable_end_string"`
	CommentStart        string `arg:"comment_start_string"`
	CommentEnd          string `arg:"comment_end_string"`
	LineStatementPrefix string `arg:"line_statement_prefix"`
	LineCommentPrefix   string `arg:"line_comment_prefix"`
	Newline             string `arg:"newline_sequence"`
	TrimBlocks          bool   `arg:"trim_blocks"`
	LstripBlocks        bool   `arg:"lstrip_blocks"`
	KeepTrailingNewline bool   `arg:"keep_trailing_newline"`
}

// syntaxOf reads the option jinja_env or jinja_sls_env, whichever is named.
func syntaxOf(job *fn.Job, option string) (syntax.Options, error) {
	opts := job.Opts()
	var env environmentOptions
	if given := opts.Dict(option); given.Len() > 0 {
		if err := bind.Decode(knownKeys(job, option, given), &env); err != nil {
			return syntax.Options{}, err
		}
	}
	env.TrimBlocks = env.TrimBlocks || value.Truthy(opts.Get("jinja_trim_blocks"))
	env.LstripBlocks = env.LstripBlocks || value.Truthy(opts.Get("jinja_lstrip_blocks"))
	if err := syntax.Options(env).Check(); err != nil {
		return syntax.Options{}, diag.Errorf(diag.Config, opts.Pos(option), "%s: %w", option, err)
	}
	return syntax.Options(env), nil
}

// knownKeys returns given with its keys in lower case, and warns of those that mean nothing.
func knownKeys(job *fn.Job, option string, given *value.Dict) *value.Dict {
	known, lowered := bind.SignatureOf[environmentOptions]().Names(), value.NewDict(given.Len())
	for e := range given.Entries() {
		name := strings.ToLower(value.Str(e.Key))
		if !slices.Contains(known, name) {
			job.Log.Warn(diag.Errorf(diag.Config, e.Pos, "%s has no setting '%s'", option, name).Suggest(name, known).Error())
		}
		e.Key = name
		lowered.Put(e)
	}
	return lowered
}
