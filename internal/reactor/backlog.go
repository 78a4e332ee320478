package reactor

// Backlog returns how many events and reactions wait, and how many were ever dropped for want of room.
func (r *Reactor) Backlog() (waiting, dropped int) {
	waiting, dropped = r.slow.backlog()
	for _, lane := range r.lanes {
		w, d := lane.backlog()
		waiting, dropped = waiting+w, dropped+d
	}
	return waiting, dropped
}

func (q *queue[T]) backlog() (waiting, dropped int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.items), q.droppedBefore + q.dropped
}
