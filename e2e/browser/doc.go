// Package browser starts a fleet for the tests in internal/console/web/test, which use the console's pages in Chromium.
package browser
