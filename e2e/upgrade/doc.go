// Package upgrade tests brine.upgrade on a real minion that no init system watches.
package upgrade
