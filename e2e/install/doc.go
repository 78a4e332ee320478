// Package install tests a release: its packages, from their repositories, on a throwaway copy of the machine.
package install
