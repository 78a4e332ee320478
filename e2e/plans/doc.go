// Package plans tests brine plan and brine apply, and the reports on drift and advice, against whole fleets.
package plans
