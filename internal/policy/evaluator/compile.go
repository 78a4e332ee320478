package evaluator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/brine-project/brine/internal/policy"
)

const reasonVariable = "reason"

// compile refuses the slips by which Rego would quietly deny nothing: a misspelt package or field, and a deny that is no set.
func compile(ctx context.Context, setup policy.Setup) (queries, error) {
	modules, covered := map[string]*ast.Module{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(setup.Rules)) {
		module, err := ast.ParseModule(name, setup.Rules[name])
		if err != nil {
			return nil, err
		}
		if module == nil {
			continue
		}
		subject := strings.TrimPrefix(module.Package.Path.String(), "data.brine.")
		denies, err := checkDenials(module, subject)
		if err != nil {
			return nil, err
		}
		if denies {
			covered[subject] = true
		}
		if !setup.Offline || subject != policy.Jobs {
			modules[name] = module
		}
	}
	if len(covered) == 0 {
		return nil, errors.New("no .rego file there has a rule deny in the package brine.job or brine.state")
	}
	if setup.Offline {
		delete(covered, policy.Jobs)
	}
	compiler := ast.NewCompiler().WithCapabilities(capabilities(setup.Offline)).WithSchemas(inputSchema())
	if compiler.Compile(modules); compiler.Failed() {
		return nil, compiler.Errors
	}
	prepared := queries{}
	for subject := range covered {
		query := fmt.Sprintf("data.brine.%s.deny[%s]", subject, reasonVariable)
		var err error
		// By default a function that fails only makes its rule not match, which would be a yes.
		if prepared[subject], err = rego.New(rego.Compiler(compiler), rego.Query(query), rego.StrictBuiltinErrors(true)).PrepareForEval(ctx); err != nil {
			return nil, err
		}
	}
	return prepared, nil
}

func checkDenials(module *ast.Module, subject string) (denies bool, _ error) {
	for _, rule := range module.Rules {
		switch name := rule.Head.Ref(); {
		case name[0].String() != "deny":
		case subject != policy.Jobs && subject != policy.States:
			return false, fmt.Errorf("%v: deny is never asked in this package: move it to brine.job or brine.state", rule.Location)
		case len(name) > 1 || rule.Head.RuleKind() != ast.MultiValue:
			return false, fmt.Errorf(`%v: deny must be a set of reasons: write deny contains "the reason" if { ... }`, rule.Location)
		default:
			denies = true
		}
	}
	return denies, nil
}

func capabilities(offline bool) *ast.Capabilities {
	all := ast.CapabilitiesForThisVersion()
	if offline {
		// A JSON schema can refer to a file or a URL.
		reaching := []string{"http.send", "net.lookup_ip_addr", "opa.runtime", "json.match_schema", "json.verify_schema"}
		all.Builtins = slices.DeleteFunc(all.Builtins, func(b *ast.Builtin) bool { return slices.Contains(reaching, b.Name) })
		all.AllowNet = []string{}
	}
	return all
}

// inputSchema has the fields of both subjects, as they may share a package of helpers.
func inputSchema() *ast.SchemaSet {
	properties := map[string]any{}
	for _, name := range policy.Fields() {
		properties[name] = map[string]any{}
	}
	schemas := ast.NewSchemaSet()
	schemas.Put(ast.SchemaRootRef, map[string]any{"type": "object", "properties": properties, "additionalProperties": false})
	return schemas
}
