// Package fleet tests whole fleets: what becomes of jobs when masters and minions come and go.
package fleet
