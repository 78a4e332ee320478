package libraries

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var (
	requirementPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)\s*(\[[^\]]*\])?\s*(?:\(?([<>=!~][^;()]*)\)?|(@[^;]*))?(;.*)?$`)
	})
	pythonVersionPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|beta|preview|pre|rc|a|b|c)[-_.]?(\d*))?` +
			`(?:-(\d+)|[-_.]?(post|rev|r)[-_.]?(\d*))?(?:[-_.]?(dev)[-_.]?(\d*))?(?:\+.*)?$`)
	})
)

// Requirement is something for pip to install, as PEP 508 writes it, or a URL or a path.
type Requirement struct {
	Text       string
	Name       string // "" when the text does not tell
	Specifiers string
	Plain      bool // it has no extras, URL or marker, so a version alone decides whether it is met
}

// ParseRequirement reads one requirement.
func ParseRequirement(text string) Requirement {
	r := Requirement{Text: strings.TrimSpace(text)}
	isFile := slices.ContainsFunc([]string{".whl", ".tar.gz", ".zip"}, func(ending string) bool { return strings.HasSuffix(r.Text, ending) })
	if parts := requirementPattern().FindStringSubmatch(r.Text); parts != nil && (!isFile || parts[4] != "") {
		r.Name, r.Specifiers, r.Plain = parts[1], parts[3], parts[2]+parts[4]+parts[5] == ""
	} else if _, egg, ok := strings.Cut(r.Text, "#egg="); ok {
		egg, _, _ = strings.Cut(egg, "&")
		r.Name = ParseRequirement(egg).Name
	} else if file := strings.Split(r.Text[strings.LastIndexByte(r.Text, '/')+1:], "-"); len(file) >= 5 && strings.HasSuffix(r.Text, ".whl") {
		r.Name, r.Specifiers = file[0], "=="+file[1]
	}
	return r
}

// Canonical gives a project's name as PEP 503 compares it.
func Canonical(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '-' || r == '_' || r == '.' }), "-")
}

// Allows reports whether a version satisfies every specifier, by PEP 440.
func (r Requirement) Allows(version string) bool {
	for clause := range strings.SplitSeq(strings.ReplaceAll(r.Specifiers, " ", ""), ",") {
		wanted := strings.TrimLeft(clause, "<>=!~")
		if clause != "" && !satisfies(version, strings.TrimSuffix(clause, wanted), wanted) {
			return false
		}
	}
	return true
}

func satisfies(version, operator, wanted string) bool {
	prefix, wild := strings.CutSuffix(wanted, ".*")
	has, ok := parsePythonVersion(version)
	want, alsoOK := parsePythonVersion(prefix)
	switch {
	case !ok || !alsoOK || operator == "===":
		return (version == wanted) != (operator == "!=")
	case wild:
		return has.startsWith(want.release) != (operator == "!=")
	case operator == "~=":
		return has.compare(want) >= 0 && has.startsWith(want.release[:len(want.release)-1])
	case operator == "==" && strings.Contains(wanted, "+"):
		return strings.EqualFold(version, wanted)
	}
	return ordered(has.compare(want), operator)
}

// ordered reports whether the result of a comparison is what an operator asks for.
func ordered(order int, operator string) bool {
	switch operator {
	case "", "=", "==":
		return order == 0
	case "!=":
		return order != 0
	case "<", "<=":
		return order < 0 || order == 0 && operator == "<="
	case ">", ">=":
		return order > 0 || order == 0 && operator == ">="
	}
	return false
}

type pythonVersion struct {
	release []int // the epoch, then the numbers
	stage   []int // the kind of pre-release and its number, then the numbers after post and dev
}

func parsePythonVersion(text string) (v pythonVersion, ok bool) {
	parts := pythonVersionPattern().FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return v, false
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // none means 0
		return n
	}
	for digits := range strings.SplitSeq(parts[1]+"."+parts[2], ".") {
		v.release = append(v.release, number(digits))
	}
	kind, post, dev := math.MaxInt, -1, math.MaxInt
	if parts[5]+parts[6] != "" {
		post = number(parts[5] + parts[7])
	}
	if parts[8] != "" {
		dev = number(parts[9])
	}
	if parts[3] != "" {
		kind = int(min(parts[3][0], 'c')) // a, b, or any of the spellings of a candidate
	} else if parts[8] != "" && post < 0 {
		kind = 0
	}
	v.stage = []int{kind, number(parts[4]), post, dev}
	return v, true
}

func padded(numbers []int, size int) []int {
	all := make([]int, size)
	copy(all, numbers)
	return all
}

func (v pythonVersion) startsWith(release []int) bool {
	return slices.Equal(padded(v.release, len(release)), release)
}

func (v pythonVersion) compare(other pythonVersion) int {
	size := max(len(v.release), len(other.release))
	return cmp.Or(slices.Compare(padded(v.release, size), padded(other.release, size)), slices.Compare(v.stage, other.stage))
}
