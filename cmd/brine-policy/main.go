// Brine-policy evaluates Rego rules for brine and brine-minion, which start it. It is apart so that neither links OPA.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/brine-project/brine/internal/policy/evaluator"
)

func main() {
	if len(os.Args) > 1 {
		fmt.Fprintln(os.Stderr, "brine-policy takes no arguments: Brine starts it when the option policy_dir is set. 'brine doctor' checks the rules.")
		os.Exit(2)
	}
	if err := evaluator.Serve(context.Background(), os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "brine-policy:", err)
		os.Exit(1)
	}
}
