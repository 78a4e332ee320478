package docker

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/value"
)

func clientOf(t *testing.T, daemon http.HandlerFunc) *Client {
	t.Helper()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(daemon)
	t.Cleanup(server.Close)
	c, err := Connect(t.Context(), server.URL, usualAPI.String())
	if err != nil {
		t.Fatal(err)
	}
	c.Logins = func(context.Context) (*value.Dict, error) { return nil, nil }
	return c
}

func TestABrokenBuildShowsNoArgument(t *testing.T) {
	c := clientOf(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	_, err := c.Build(t.Context(), Build{Path: t.TempDir(), Args: value.DictOf("TOKEN", "hunter2")})
	if err == nil || !strings.Contains(err.Error(), "POST /build") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestAnImageIsPulledForItsContainersPlatform(t *testing.T) {
	pulled := make(chan string, 1)
	c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			http.NotFound(w, r)
		} else {
			pulled <- r.URL.Query().Get("platform")
		}
	})
	spec, err := NewSpec("shop", nil, load(t, "platform: linux/arm64"), Reading{})
	if err == nil {
		err = c.EnsureImage(t.Context(), spec)
	}
	if err != nil || <-pulled != "linux/arm64" {
		t.Errorf("it was not: %v", err)
	}
}

func TestACommandsOutputsKeepTheirOrder(t *testing.T) {
	c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/start") {
			fmt.Fprint(w, `{"Id": "1"}`)
			return
		}
		for i, stream := range []byte{1, 2, 1} {
			fmt.Fprintf(w, "%c\x00\x00\x00\x00\x00\x00\x01%d", stream, i)
		}
	})
	if got, err := c.Exec(t.Context(), "web", Exec{}); err != nil || got != (Output{Stdout: "02", Stderr: "1", Both: "012"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}
