// Package version names this release of Brine, and the release of Salt that it behaves as.
package version

// Brine is this release. It is a variable only so that scripts/release can have the linker set it.
var Brine = "0.1.0"

// Salt's release, whole and in parts.
const (
	Salt = "3006.14"

	SaltMajor = 3006
	SaltMinor = 14
)

// Line is what a command prints for --version. It begins as Salt's does, for the scripts that read that.
func Line(command string) string { return command + " " + Salt + " (Brine " + Brine + ")" }
