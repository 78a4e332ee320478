// Package containers tests against a real Docker daemon and a real Kubernetes API server, on a throwaway copy of the machine.
package containers
