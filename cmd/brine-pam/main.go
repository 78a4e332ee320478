// Command brine-pam checks a login with PAM, for a master, which as a static program cannot load that library.
//
// Its argument is the service. Standard input has the name, a NUL and the password. It exits
// with 0 if PAM takes both the password and the account, 1 if it does not, and 2 if it cannot be asked.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

const maxInput = 64 << 10

// A refusal is PAM's no.
type refusal string

func (r refusal) Error() string { return string(r) }

func main() {
	err := run(os.Args[1:], os.Stdin)
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, err)
	if errors.As(err, new(refusal)) {
		os.Exit(1)
	}
	os.Exit(2)
}

func run(args []string, stdin io.Reader) error {
	usage := errors.New("usage: printf 'NAME\\0PASSWORD' | brine-pam SERVICE")
	if len(args) != 1 || strings.HasPrefix(args[0], "-") {
		return usage
	}
	input, err := io.ReadAll(io.LimitReader(stdin, maxInput))
	if err != nil {
		return err
	}
	login := strings.Split(string(input), "\x00")
	if len(login) != 2 {
		return usage
	}
	return check(args[0], login[0], login[1])
}
