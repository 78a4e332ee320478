package link

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
)

// A Code is one of gRPC's status codes.
type Code int

// The codes that a master gives.
const (
	Unknown           Code = 2
	PermissionDenied  Code = 7
	ResourceExhausted Code = 8
	Unimplemented     Code = 12
)

// A Status is a failure that the peer reported, as opposed to one of the connection.
type Status struct {
	Code    Code
	Message string
}

func (s *Status) Error() string { return s.Message }

func asStatus(err error) *Status {
	status := &Status{}
	if err != nil && !errors.As(err, &status) {
		status = &Status{Unknown, err.Error()}
	}
	return status
}

// writeStatus ends a response. Without http.TrailerPrefix as where, the status is the whole of it.
func writeStatus(w http.ResponseWriter, where string, err error) {
	status := asStatus(err)
	w.Header().Set(where+"Grpc-Status", strconv.Itoa(int(status.Code)))
	if status.Message != "" {
		w.Header().Set(where+"Grpc-Message", url.PathEscape(status.Message))
	}
}

// statusOf reads the end of a response. It returns nil for success.
func statusOf(response *http.Response) error {
	if _, err := response.Body.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		return cmp.Or(err, errors.New("the reply goes on past its message"))
	}
	return statusIn(response.Trailer)
}

func statusIn(fields http.Header) error {
	code, err := strconv.Atoi(fields.Get("Grpc-Status"))
	if err != nil {
		return errors.New("the reply has no status")
	}
	if code == 0 {
		return nil
	}
	message, _ := url.PathUnescape(fields.Get("Grpc-Message"))
	return &Status{Code(code), message}
}
