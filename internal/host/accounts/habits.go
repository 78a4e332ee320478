package accounts

import "strings"

// habits are the ways in which the systems' accounts differ.
type habits struct {
	NoPassword      string // the hash of a user who has none yet
	LockMark        string // put before a hash, it stops the password from working
	ClearPasswords  bool   // the system takes passwords as they are typed, and shows no hashes
	LoginClasses    bool
	ExpiryInSeconds bool // and not in days
	SystemIDs       bool // some ids are set aside for new system accounts

	firstID      int  // of the ordinary accounts
	ownGroups    bool // a new user has a group of the same name, and not commonGID
	commonGID    int
	homes, shell string
	maxGroups    int // that a process may have; 0 for no limit that matters
}

// Unlocked returns a hash without its lock marks.
func (h habits) Unlocked(hash string) string {
	for h.LockMark != "" && strings.HasPrefix(hash, h.LockMark) {
		hash = hash[len(h.LockMark):]
	}
	return hash
}

// newShadow returns the entry of a user who has no password.
func (h habits) newShadow(name string) Shadow { return ageless(name, h.NoPassword) }
