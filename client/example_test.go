package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/brine-project/brine/client"
)

func Example() {
	ctx := context.Background()
	master, err := client.New("") // the configuration in /etc/salt, or $SALT_CONFIG_DIR
	if err != nil {
		log.Fatal(err)
	}
	run, err := master.Run(ctx, client.Command{
		Target: client.Target{Expression: "role:web", Type: client.Grain},
		Calls:  []client.Call{{Function: "test.echo", Args: []client.Value{"hello"}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer run.Close()
	for ret, err := range run.Returns(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(ret.Minion, ret.Outcome, ret.Value)
	}
	// Output: web1 returned hello
}

func ExampleClient_Listen() {
	ctx := context.Background()
	master, err := client.New("")
	if err != nil {
		log.Fatal(err)
	}
	events, err := master.Listen("salt/job/")
	if err != nil {
		log.Fatal(err)
	}
	defer events.Close()
	ping := client.Command{Target: client.Target{Expression: "web*"}, Calls: []client.Call{{Function: "test.ping"}}}
	job, err := master.Publish(ctx, ping)
	if err != nil {
		log.Fatal(err)
	}
	for {
		event, err := events.Next(ctx)
		if err != nil {
			log.Fatal(err)
		}
		if event.Tag == "salt/job/"+job.ID+"/ret/web1" {
			fmt.Println(event.Data.Get("fun"), event.Data.Get("return"))
			return
		}
	}
	// Output: test.ping true
}

func ExampleClient_Roll() {
	master, err := client.New("")
	if err != nil {
		log.Fatal(err)
	}
	command := client.Command{
		Target: client.Target{Expression: "*"},
		Calls:  []client.Call{{Function: "test.retcode", Args: []client.Value{3}}},
	}
	for ret, err := range master.Roll(context.Background(), command, client.Rollout{Batch: "1", FailHard: true}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(ret.Minion, ret.Outcome, ret.Failed())
	}
	// Output:
	// db1 returned true
	// web1 skipped false
}

func ExampleClient_Runner() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	master, err := client.New("")
	if err != nil {
		log.Fatal(err)
	}
	result, err := master.Runner(ctx, client.Call{Function: "manage.up"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Success, result.Value.(*client.List).Items)
	// Output: true [db1 web1]
}

func ExampleClient_Wheel() {
	master, err := client.New("")
	if err != nil {
		log.Fatal(err)
	}
	result, err := master.Wheel(context.Background(), client.Call{Function: "key.finger", Kwargs: client.DictOf("match", "web*")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Value.(*client.Dict).Dict("minions").Names())
	// Output: [web1]
}

// The master's external_auth gives dev the rule test.ping.
func ExampleClient_As() {
	ctx := context.Background()
	master, err := client.New("")
	if err != nil {
		log.Fatal(err)
	}
	session, err := master.As(client.Credentials{Backend: "sharedsecret", Username: "dev", Password: "sesame"}).Login(ctx, 0)
	if err != nil {
		log.Fatal(err)
	}
	dev := master.As(client.Credentials{Token: session.Token})
	_, err = dev.Publish(ctx, client.Command{Target: client.Target{Expression: "*"}, Calls: []client.Call{{Function: "grains.items"}}})
	fmt.Println(session.Permissions, errors.Is(err, client.ErrForbidden))
	// Output: [test.ping] true
}
