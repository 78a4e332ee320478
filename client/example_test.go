package client_test

import (
	"context"
	"fmt"
	"log"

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
