//go:build integration && unix

package minion_test

import "testing"

// TestPythonTrees needs python3 and, for the engines that it tries, Debian's python3-mako, python3-cheetah and python3-genshi.
func TestPythonTrees(t *testing.T) { runTrees(t, "testdata/python/*.txtar") }
