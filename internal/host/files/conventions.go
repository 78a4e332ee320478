package files

import (
	"cmp"
	"os"
	"runtime"
)

// LineEnd returns what ends a line of text on this system.
func LineEnd() string {
	if runtime.GOOS == "windows" {
		return "\r\n"
	}
	return "\n"
}

// HasModes is false where an entry's Mode and numbered owner mean nothing.
const HasModes = runtime.GOOS != "windows"

// Etc returns the folder of the system's own tables, such as hosts. On Windows, any user may create \etc.
func Etc() string {
	if runtime.GOOS == "windows" {
		return cmp.Or(os.Getenv("SystemRoot"), `C:\Windows`) + `\System32\drivers\etc`
	}
	return "/etc"
}
