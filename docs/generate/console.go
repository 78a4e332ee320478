package main

import (
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/console"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/rpc"
)

const consoleIntroduction = `# The console's RPC

[The console's manual](../console.md#the-rpc) has the envelope, logins and errors. The envelope and many names are Tanzu Salt's, taken
from its public documentation. **It has not been tried against Tanzu Salt's own clients.**

Arguments can be given by position in the order shown, but those in italics only by name. Results are written as TypeScript [types](#types).
A time is text in RFC 3339, or null.
`

// consolePages returns the reference, and the declarations that the console's pages are checked against.
func consolePages() (reference, declarations string) {
	types, methods := typeScript{}, console.Methods()
	declarations = types.module(methods)

	var b strings.Builder
	b.WriteString(notice + consoleIntroduction + "\n## Permissions\n\n| Name | Allows | Built in from | Only on the role's own minions |\n|---|---|---|---|\n")
	for _, p := range access.Permissions() {
		fmt.Fprintf(&b, "| `%s` | %s | %s | %s |\n", p.Name, p.Meaning, p.From, map[bool]string{true: "yes"}[p.WithinRole])
	}
	for _, m := range methods {
		fmt.Fprintf(&b, "\n## %s\n\n%s\n\n%s\n%s", m.Name, m.Summary, methodTraits(m, types.result(m.Result)), methodArguments(m))
	}
	fmt.Fprintf(&b, "\n## Types\n\n```ts\n%s```\n", types.interfaces())
	return b.String(), declarations
}

func methodTraits(m rpc.Method, result string) string {
	traits := "Gives `" + result + "`."
	if m.Topic != "" {
		traits = "A feed, whose news is `" + result + "`."
	}
	if m.Needs != access.Anyone {
		traits += " Needs `" + string(m.Needs) + "`."
	}
	if m.Changes {
		traits += " Audited."
	}
	return traits
}

func methodArguments(m rpc.Method) string {
	table := arguments(m.Signature)
	for _, p := range m.Signature.Params {
		if p.Keyword {
			table = strings.Replace(table, "\n| `"+p.Name+"` |", "\n| *`"+p.Name+"`* |", 1)
		}
	}
	return table
}
