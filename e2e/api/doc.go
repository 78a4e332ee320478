// Package api tests salt-api and the Python clients against whole fleets.
package api
