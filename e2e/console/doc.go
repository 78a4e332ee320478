// Package console tests the web console with whole fleets: inside a master, and as a central one.
package console
