package machine

// NotReadyError says that a server does not answer, or that its client is not installed.
type NotReadyError struct{ error }

// NotReady marks an error as one that installing or starting something would cure.
func NotReady(err error) error { return NotReadyError{err} }
