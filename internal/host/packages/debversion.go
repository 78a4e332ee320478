package packages

import (
	"cmp"
	"strings"
)

// CompareDebian orders two versions by section 5.6.12 of the Debian Policy Manual.
func CompareDebian(a, b string) int {
	aEpoch, aUpstream, aRevision := splitDebian(a)
	bEpoch, bUpstream, bRevision := splitDebian(b)
	return cmp.Or(comparePart(aEpoch, bEpoch), comparePart(aUpstream, bUpstream), comparePart(aRevision, bRevision))
}

func splitDebian(version string) (epoch, upstream, revision string) {
	upstream = version
	if before, after, found := strings.Cut(version, ":"); found {
		epoch, upstream = before, after
	}
	if cut := strings.LastIndexByte(upstream, '-'); cut >= 0 {
		upstream, revision = upstream[:cut], upstream[cut+1:]
	}
	return epoch, upstream, revision
}

// comparePart compares runs of other characters and runs of digits in turn.
func comparePart(a, b string) int {
	for a != "" || b != "" {
		for weight(a) != 0 || weight(b) != 0 {
			if order := cmp.Compare(weight(a), weight(b)); order != 0 {
				return order
			}
			a, b = a[1:], b[1:]
		}
		var aNumber, bNumber string
		aNumber, a = cutNumber(a)
		bNumber, b = cutNumber(b)
		if order := cmp.Or(cmp.Compare(len(aNumber), len(bNumber)), strings.Compare(aNumber, bNumber)); order != 0 {
			return order
		}
	}
	return 0
}

// weight ranks text's first character: a tilde, then a digit or the end, then letters, then the rest.
func weight(text string) int {
	if text == "" {
		return 0
	}
	switch c := text[0]; {
	case c == '~':
		return -1
	case '0' <= c && c <= '9':
		return 0
	case 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z':
		return int(c)
	default:
		return int(c) + 256
	}
}

// cutNumber splits off leading digits, which may be too many for an int, less their leading zeros.
func cutNumber(text string) (number, rest string) {
	rest = strings.TrimLeft(text, "0123456789")
	return strings.TrimLeft(text[:len(text)-len(rest)], "0"), rest
}
