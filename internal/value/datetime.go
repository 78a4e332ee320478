package value

import (
	"fmt"
	"time"
)

// DateTime is Python's datetime without a zone or, with DateOnly, its date.
type DateTime struct {
	Time     time.Time
	DateOnly bool
}

// TypeName implements Object.
func (t DateTime) TypeName() string {
	if t.DateOnly {
		return "date"
	}
	return "datetime"
}

// String is Python's str(t).
func (t DateTime) String() string {
	switch {
	case t.DateOnly:
		return t.Time.Format(time.DateOnly)
	case t.microsecond() == 0:
		return t.Time.Format(time.DateTime)
	}
	return t.Time.Format(time.DateTime + ".000000")
}

// Repr implements Object.
func (t DateTime) Repr() string {
	year, month, day := t.Time.Date()
	if t.DateOnly {
		return fmt.Sprintf("datetime.date(%d, %d, %d)", year, month, day)
	}
	text := fmt.Sprintf("datetime.datetime(%d, %d, %d, %d, %d", year, month, day, t.Time.Hour(), t.Time.Minute())
	switch {
	case t.microsecond() != 0:
		text += fmt.Sprintf(", %d, %d", t.Time.Second(), t.microsecond())
	case t.Time.Second() != 0:
		text += fmt.Sprintf(", %d", t.Time.Second())
	}
	return text + ")"
}

// Equal is Python's t == other.
func (t DateTime) Equal(other Value) bool {
	u, ok := other.(DateTime)
	return ok && t.DateOnly == u.DateOnly && t.Time.Equal(u.Time)
}

func (t DateTime) microsecond() int { return t.Time.Nanosecond() / int(time.Microsecond) }
