package packages

import (
	"cmp"
	"strings"
	"unicode"
)

// CompareRPM orders two versions of the form [epoch:]version[-release] as rpm
// does. Releases count only when both have one, so 1.2 equals 1.2-3.
func CompareRPM(a, b string) int {
	aEpoch, aVersion, aRelease := splitDebian(a)
	bEpoch, bVersion, bRelease := splitDebian(b)
	if aRelease == "" || bRelease == "" {
		aRelease, bRelease = "", ""
	}
	return cmp.Or(comparePart(aEpoch, bEpoch), compareSegments(aVersion, bVersion), compareSegments(aRelease, bRelease))
}

// The kinds of segment in an rpm version, in ascending order.
const (
	rpmTilde = iota
	rpmEnd
	rpmCaret
	rpmLetters
	rpmNumber
)

func compareSegments(a, b string) int {
	for {
		aKind, aText, aRest := cutSegment(a)
		bKind, bText, bRest := cutSegment(b)
		order := cmp.Compare(aKind, bKind)
		if order == 0 && aKind == rpmNumber {
			order = cmp.Compare(len(aText), len(bText))
		}
		if order = cmp.Or(order, strings.Compare(aText, bText)); order != 0 || aKind == rpmEnd {
			return order
		}
		a, b = aRest, bRest
	}
}

// cutSegment takes the next segment off a version. Other punctuation only separates.
func cutSegment(version string) (kind int, text, rest string) {
	version = strings.TrimLeftFunc(version, func(r rune) bool { return !isLetter(r) && !strings.ContainsRune("0123456789~^", r) })
	switch {
	case version == "":
		return rpmEnd, "", ""
	case version[0] == '~':
		return rpmTilde, "", version[1:]
	case version[0] == '^':
		return rpmCaret, "", version[1:]
	case isLetter(rune(version[0])):
		rest = strings.TrimLeftFunc(version, isLetter)
		return rpmLetters, version[:len(version)-len(rest)], rest
	}
	text, rest = cutNumber(version)
	return rpmNumber, text, rest
}

func isLetter(r rune) bool { return r < unicode.MaxASCII && unicode.IsLetter(r) }
