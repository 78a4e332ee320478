//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/hosttest"
)

const apiConfig = `rest_cherrypy: {host: 127.0.0.1, port: %d, disable_ssl: true}
netapi_enable_clients: [local]
external_auth: {sharedsecret: {bench: [test.ping]}}
sharedsecret: %s
`

func measureAPI(ctx context.Context, bin string) ([]figure, error) {
	port, password := hosttest.FreePort(), rand.Text()
	f, err := startFleet(ctx, bin, 1, map[string]string{"conf/master.d/api.conf": fmt.Sprintf(apiConfig, port, password)})
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if _, err := f.Start(ctx, "salt-api"); err != nil {
		return nil, err
	}
	c := &apiCaller{url: fmt.Sprint("http://127.0.0.1:", port)}
	login := fmt.Sprintf(`{"eauth": "sharedsecret", "username": "bench", "password": %q}`, password)
	for deadline := time.Now().Add(time.Minute); c.token == ""; time.Sleep(200 * time.Millisecond) {
		session, err := c.post(ctx, "/login", login)
		if c.token, _ = session["token"].(string); time.Now().After(deadline) {
			return nil, errors.Join(errors.New("cannot log in"), err)
		}
	}
	calls, began := 0, time.Now()
	for ; time.Since(began) < 8*time.Second; calls++ {
		if answers, err := c.post(ctx, "/", `{"client": "local", "tgt": "*", "fun": "test.ping"}`); answers["m0"] != true {
			return nil, errors.Join(fmt.Errorf("a ping gave %v", answers), err)
		}
	}
	return []figure{{"Pings through the API, by one caller", float64(calls) / time.Since(began).Seconds(), perSecond}}, nil
}

type apiCaller struct{ url, token string }

// post returns the one result of a request.
func (c *apiCaller) post(ctx context.Context, path, body string) (map[string]any, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		request.Header.Set("X-Auth-Token", c.token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var reply struct {
		Return [1]map[string]any `json:"return"`
	}
	err = json.NewDecoder(response.Body).Decode(&reply)
	return reply.Return[0], err
}
