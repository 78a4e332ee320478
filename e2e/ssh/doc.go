// Package ssh tests salt-ssh against a real OpenSSH and sudo, on a throwaway copy of the machine.
package ssh
