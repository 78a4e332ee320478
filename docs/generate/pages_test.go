package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestThePagesAreCurrent(t *testing.T) {
	all, err := pages()
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range all {
		if kept, _ := os.ReadFile(filepath.Join("..", name)); string(kept) != text {
			t.Errorf("docs/%s is stale: run `go run ./docs/generate`", name)
		}
	}
	kept, _ := filepath.Glob("../reference/*/*.md")
	for _, path := range kept {
		if name, _ := filepath.Rel("..", path); all[filepath.ToSlash(name)] == "" {
			t.Errorf("docs/%s describes nothing: run `go run ./docs/generate`", name)
		}
	}
}
