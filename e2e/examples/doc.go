// Package examples runs each of the examples on a real fleet, on a throwaway copy of the machine.
package examples
