package files

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pmezard/go-difflib/difflib"
)

// maxDiffSize is the largest file that is shown line by line.
const maxDiffSize = 8 << 20

// Diff describes the change from one content to another, as Salt's results
// do: a unified diff between texts, and otherwise a fixed phrase.
func Diff(before, after Content) (string, error) {
	if max(before.size, after.size) > maxDiffSize {
		return "Replace large file", nil
	}
	old, err := before.Bytes()
	if err != nil {
		return "", err
	}
	fresh, err := after.Bytes()
	if err != nil {
		return "", err
	}
	switch wasText, isText := IsText(old), IsText(fresh); {
	case wasText && isText:
		return DiffText(string(old), string(fresh)), nil
	case wasText:
		return "Replace text file with binary file", nil
	case isText:
		return "Replace binary file with text file", nil
	}
	return "Replace binary file", nil
}

// DiffText returns a unified diff without file names, or "" for equal texts.
func DiffText(before, after string) string {
	if before == after {
		return ""
	}
	// The only errors are a writer's, and this one writes to memory.
	hunks, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{
		A: slices.Collect(strings.Lines(before)), B: slices.Collect(strings.Lines(after)), Context: 3,
	})
	return "--- \n+++ \n" + strings.ToValidUTF8(hunks, "\uFFFD")
}

// IsText reports whether data is UTF-8 without a NUL.
func IsText(data []byte) bool {
	return bytes.IndexByte(data, 0) < 0 && utf8.Valid(data)
}
