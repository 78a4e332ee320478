package returners

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const maxReply = 16 << 20

// A reply is what an HTTP server answered.
type reply struct {
	status int
	body   string
}

func (r reply) failure() error {
	return fmt.Errorf("the server answered %d: %.300s", r.status, strings.TrimSpace(r.body))
}

// exchange makes a request, and again for as long as the server names a time to wait and ctx allows.
// Its errors leave out the URL, which may be a secret.
func exchange(ctx context.Context, client *http.Client, method, address, contentType, body string) (reply, error) {
	for {
		answer, wait, err := exchangeOnce(ctx, client, method, address, contentType, body)
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err
		}
		if err != nil || answer.status != http.StatusTooManyRequests || wait <= 0 {
			return answer, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return answer, nil
		}
	}
}

func exchangeOnce(ctx context.Context, client *http.Client, method, address, contentType, body string) (_ reply, wait time.Duration, _ error) {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return reply{}, 0, err
	}
	request.Header.Set("Content-Type", contentType)
	response, err := client.Do(request)
	if err != nil {
		return reply{}, 0, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return reply{response.StatusCode, string(text)}, time.Duration(seconds) * time.Second, err
}
