// Package backup tests brine backup and brine restore, and that what earlier releases stored still opens.
package backup
