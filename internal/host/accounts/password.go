package accounts

import (
	"context"
	"fmt"
	"strings"
)

// SetPassword changes a user's password and what is kept with it. A nil field is left alone.
type SetPassword struct {
	DB                                           *DB
	Name                                         string
	Hash                                         *string // or with ClearPasswords, the password
	LastChange, Min, Max, Warn, Inactive, Expire *int
	Class                                        *string
}

// Empty reports whether s changes nothing.
func (s SetPassword) Empty() bool { return s == SetPassword{DB: s.DB, Name: s.Name} }

func (s SetPassword) ageing() []*int {
	return []*int{s.LastChange, s.Min, s.Max, s.Warn, s.Inactive, s.Expire}
}

// Check refuses a change that the system cannot make.
func (s SetPassword) Check() error {
	if s.Hash != nil && !s.DB.ClearPasswords && strings.ContainsAny(s.Name+*s.Hash, ":\n") {
		return fmt.Errorf("the password hash of %s holds a colon or a line break", s.Name)
	}
	return s.DB.editor.checkPassword(s)
}

// Apply makes the change. The tools take the hash on their standard input, where other users cannot see it.
func (s SetPassword) Apply(ctx context.Context) error {
	if err := s.Check(); err != nil {
		return err
	}
	return s.DB.editor.setPassword(ctx, s)
}

// Assume lets the view show the new entry.
func (s SetPassword) Assume() {
	shadow, _ := s.DB.Shadow(context.Background(), s.Name) // a later planner meets any error again
	if s.Hash != nil {
		shadow.Hash = *s.Hash
	}
	if s.Class != nil {
		shadow.Class = *s.Class
	}
	for i, field := range []*int{&shadow.LastChange, &shadow.Min, &shadow.Max, &shadow.Warn, &shadow.Inactive, &shadow.Expire} {
		if days := s.ageing()[i]; days != nil {
			*field = *days
		}
	}
	s.DB.mu.Lock()
	defer s.DB.mu.Unlock()
	s.DB.shadows.assume(s.Name, &shadow)
}

// setsAny reports whether any of the numbers is given, and is not Unset.
func setsAny(numbers ...*int) bool {
	for _, n := range numbers {
		if n != nil && *n != Unset {
			return true
		}
	}
	return false
}
