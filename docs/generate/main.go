// Generate writes docs/reference and docs/compatibility.md from the functions'
// declarations. Run it in the repository's root: go run ./docs/generate
package main

import (
	"log"
	"os"
	"path/filepath"
)

func main() {
	if err := write("docs"); err != nil {
		log.Fatal(err)
	}
}

func write(docs string) error {
	all, err := pages()
	if err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(docs, "reference")); err != nil {
		return err
	}
	for name, text := range all {
		path := filepath.Join(docs, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
