// Package sources tests where files and pillar come from, against real servers: Git, Vault, Consul and databases.
package sources
