package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	link, count := regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)\s]+))?\)`), 0
	code := regexp.MustCompile("`[^`\n]*`")
	for _, page := range pages(t) {
		for _, m := range link.FindAllStringSubmatch(code.ReplaceAllString(prose(t, page), ""), -1) {
			target, anchor := filepath.Join(filepath.Dir(page), m[1]), m[2]
			if count++; m[1] == "" {
				target = page
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(prose(t, target)), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
	if count == 0 {
		t.Error("no link was found")
	}
}

// pages leaves out generate, whose text is written for the place that it is copied to.
func pages(t *testing.T) (found []string) {
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && slices.Contains([]string{".git", "generate", "testdata", "third_party", "node_modules"}, entry.Name()) && entry.IsDir() {
			return fs.SkipDir
		}
		if filepath.Ext(path) == ".md" {
			found = append(found, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func prose(t *testing.T, page string) string {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile("(?ms)^```.*?^```").ReplaceAllString(string(text), "")
}

// anchors names the headings as GitHub does.
func anchors(text string) (names []string) {
	signs := regexp.MustCompile(`[^\pL\pN_ -]`)
	for _, m := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(text, -1) {
		names = append(names, strings.ReplaceAll(signs.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
	}
	return names
}
