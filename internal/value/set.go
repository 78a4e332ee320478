package value

// Set is a mutable set. Unlike Python's it keeps insertion order, so that a
// render gives the same text every time.
type Set struct{ members Dict }

// NewSet makes a set of items.
func NewSet(items ...Value) *Set {
	s := &Set{}
	for _, item := range items {
		s.Add(item)
	}
	return s
}

// Add makes item a member.
func (s *Set) Add(item Value) { s.members.Set(item, nil) }

// Remove takes item out, and reports whether it was a member.
func (s *Set) Remove(item Value) bool {
	_, was := s.members.Delete(item)
	return was
}

// Has reports whether item is a member.
func (s *Set) Has(item Value) bool { return s.members.Has(item) }

// Len returns the number of members.
func (s *Set) Len() int { return s.members.Len() }

// Items returns the members in a new slice.
func (s *Set) Items() []Value { return s.members.Keys() }

// Clear removes every member.
func (s *Set) Clear() { s.members.Clear() }
