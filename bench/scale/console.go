package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/brine-project/brine/internal/console/instance"
	"github.com/brine-project/brine/internal/host/hosttest"
)

// console times what the pages ask for to open the list of minions and a job's results, in a small swarm and in a large one.
func (b bench) console(ctx context.Context) error {
	const few = 100
	small, err := b.opening(ctx, few)
	if err != nil {
		return err
	}
	large, err := b.opening(ctx, b.minions)
	if err != nil {
		return err
	}
	for i, page := range []string{"the list of minions", "a job's results"} {
		row(millis(small[i]), "ms", "Console: opening %s with %d minions", page, few)
		row(millis(large[i]), "ms", "  with %d", b.minions)
	}
	return nil
}

type fields = map[string]any

func (b bench) opening(ctx context.Context, minions int) (took [2]time.Duration, err error) {
	address := fmt.Sprint("127.0.0.1:", hosttest.FreePort())
	s, err := newSite(b.bin, map[string]string{"conf/master.d/console.conf": fmt.Sprintf("console: {listen: %q}", address)})
	if err != nil {
		return took, err
	}
	defer s.Close()
	if err := s.startMaster(ctx); err != nil {
		return took, err
	}
	c := &session{url: "http://" + address}
	if err := errors.Join(c.logIn(ctx, s.Path("master/var/lib/brine/master/"+instance.LoginFile)), s.addSwarm(ctx, minions)); err != nil {
		return took, err
	}
	var jid string
	if err := c.call(ctx, "cmd", "route_cmd", fields{"fun": "test.ping", "tgt": fields{"*": fields{"tgt": "*"}}}, &jid); err != nil {
		return took, err
	}
	pages := [2]func() error{
		func() error { return c.expect(ctx, minions, "minions", "get_minions", fields{}) },
		func() error {
			return errors.Join(c.call(ctx, "cmd", "get_cmd_details", fields{"jid": jid}, new(any)),
				c.expect(ctx, minions, "ret", "get_returns", fields{"jid": jid, "outcome": "succeeded", "full": true}))
		},
	}
	for i, open := range pages {
		if waited := await(ctx, "the console to have all", func() bool { err = open(); return err == nil }); waited != nil {
			return took, errors.Join(waited, err)
		}
		const runs = 201
		if took[i], err = median(runs, func() (time.Duration, error) {
			began := time.Now()
			err := open()
			return time.Since(began), err
		}); err != nil {
			return took, err
		}
	}
	return took, nil
}

// A session is root's with a console.
type session struct{ url, token string }

func (c *session) logIn(ctx context.Context, loginFile string) error {
	var user, password string
	err := await(ctx, "the one-time login", func() bool {
		text, _ := os.ReadFile(loginFile) // it is not there yet
		_, err := fmt.Sscanf(string(text), "user: %s\npassword: %s", &user, &password)
		return err == nil
	})
	if err != nil {
		return err
	}
	var reply struct{ JWT string }
	err = c.post(ctx, "/account/login", fields{"username": user, "password": password, "new_password": "only for this benchmark", "token_type": "jwt"}, &reply)
	c.token = reply.JWT
	return err
}

// expect fails unless a list counts so many results.
func (c *session) expect(ctx context.Context, count int, resource, method string, args fields) error {
	var list struct{ Count int }
	err := c.call(ctx, resource, method, args, &list)
	if err == nil && list.Count != count {
		err = fmt.Errorf("%s.%s counts %d, not %d", resource, method, list.Count, count)
	}
	return err
}

func (c *session) call(ctx context.Context, resource, method string, args fields, result any) error {
	reply := struct{ Ret, Error any }{Ret: result}
	err := c.post(ctx, "/rpc", fields{"resource": resource, "method": method, "kwarg": args}, &reply)
	if reply.Error != nil {
		return fmt.Errorf("%s.%s: %v", resource, method, reply.Error)
	}
	return err
}

func (c *session) post(ctx context.Context, path string, content fields, reply any) error {
	body, err := json.Marshal(content)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Cookie": {"_xsrf=bench"}, "X-Xsrftoken": {"bench"}}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(reply)
}
