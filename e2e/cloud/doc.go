// Package cloud tests the real salt-cloud beside a real master: against moto, and against sshd.
package cloud
