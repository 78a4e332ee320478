// Package commands tests the operator's daily commands against whole fleets.
package commands
