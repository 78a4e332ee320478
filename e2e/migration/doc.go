// Package migration tests the move from Salt to Brine and back: the import of Salt's cache, the options
// that fleets bring along, and, when SALT_BIN names a folder with Salt's commands, real Salt.
package migration
