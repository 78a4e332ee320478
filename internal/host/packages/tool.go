package packages

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
)

// run runs a tool on some operands, none of which may look like an option.
// The exit statuses in benign are no failure.
func run(ctx context.Context, args, operands []string, benign ...int) (string, error) {
	if err := checkOperands(operands); err != nil {
		return "", err
	}
	out, err := proc.Tool(slices.Concat(args, operands)...).Output(ctx)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && slices.Contains(benign, exit.Code) {
		return exit.Stdout, nil
	}
	return out, err
}

func checkOperands(operands []string) error {
	for _, operand := range operands {
		if operand == "" || strings.HasPrefix(operand, "-") {
			return fmt.Errorf("'%s' is not the name of a package", operand)
		}
	}
	return nil
}

// flagIf returns the flags if on is set.
func flagIf(on bool, flags ...string) []string {
	if on {
		return flags
	}
	return nil
}

// addOffer notes a version of a package. The newest is the candidate.
func addOffer(offers map[string]Offer, name, version string, compare func(a, b string) int) {
	offer := offers[name]
	if !slices.Contains(offer.Versions, version) {
		offer.Versions = append(offer.Versions, version)
	}
	if offer.Candidate == "" || compare(version, offer.Candidate) > 0 {
		offer.Candidate = version
	}
	offers[name] = offer
}

// add lists a package, and under those of its aliases that are free.
func (l Listing) add(p Package, name string, aliases ...string) {
	l[name] = p
	p.Alias = true
	for _, alias := range aliases {
		if _, taken := l[alias]; !taken {
			l[alias] = p
		}
	}
}

// markHeld marks those of names that are installed.
func (l Listing) markHeld(names []string) {
	for _, name := range names {
		if p, ok := l[name]; ok {
			p.Held = true
			l[name] = p
		}
	}
}
