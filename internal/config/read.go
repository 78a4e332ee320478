package config

import "github.com/brine-project/brine/internal/value"

// ReadFiles reads a file that is no daemon's, with the drop-in files in the folder stem.d and all that it includes.
// A missing file is an empty one.
func ReadFiles(main, stem string) (*value.Dict, error) { return readWithIncludes(Role(stem), main, "") }
