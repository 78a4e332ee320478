package packages

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// ComparePorts orders two of FreeBSD's versions, VERSION[_REVISION][,EPOCH], as `pkg version -t` does.
func ComparePorts(a, b string) int {
	aVersion, aRevision, aEpoch := splitPorts(a)
	bVersion, bRevision, bEpoch := splitPorts(b)
	byBlocks := comparePadded(strings.Split(aVersion, "+"), strings.Split(bVersion, "+"), func(a, b string) int {
		return comparePadded(portsComponents(a), portsComponents(b), portsComponent.compare)
	})
	return cmp.Or(comparePart(aEpoch, bEpoch), byBlocks, comparePart(aRevision, bRevision))
}

func splitPorts(text string) (version, revision, epoch string) {
	text, epoch, _ = strings.Cut(strings.ToLower(text), ",")
	version, revision, _ = strings.Cut(text, "_")
	return version, revision, epoch
}

// comparePadded is slices.CompareFunc with zeros after the shorter one's end.
func comparePadded[T any](a, b []T, compare func(a, b T) int) int {
	length := max(len(a), len(b))
	a, b = append(a, make([]T, length-len(a))...), append(b, make([]T, length-len(b))...)
	for i := range length {
		if order := compare(a[i], b[i]); order != 0 {
			return order
		}
	}
	return 0
}

// portsComponent is a number, a letter and a patch level, as in 2b1. A missing number, and a letter's missing level, are -1.
type portsComponent struct{ number, letter, level int }

func (c portsComponent) compare(other portsComponent) int {
	return cmp.Or(cmp.Compare(c.number, other.number), cmp.Compare(c.letter, other.letter), cmp.Compare(c.level, other.level))
}

var portsPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\d*)(?:([a-z]+)(\d*))?`) })

func portsComponents(block string) (components []portsComponent) {
	number := func(digits string) int {
		if digits == "" {
			return -1
		}
		n, _ := strconv.Atoi(digits) // one that is too large counts as the largest
		return n
	}
	for _, match := range portsPattern().FindAllStringSubmatch(block, -1) {
		digits, word := match[1], match[2]
		switch word {
		case "":
			if digits != "" {
				components = append(components, portsComponent{number: number(digits)})
			}
			continue
		case "pl", "snap", "alpha", "beta", "pre", "rc": // a stage stands alone, which puts 1rc before 1 though 1r comes after
			if digits != "" {
				components, digits = append(components, portsComponent{number: number(digits)}), ""
			}
		}
		letter := int(word[0])
		if word == "pl" {
			letter = 0
		}
		components = append(components, portsComponent{number(digits), letter, number(match[3])})
	}
	return components
}
