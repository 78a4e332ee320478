// Package events tests runners, the reactor, orchestration, the mine and stored events on whole fleets.
package events
