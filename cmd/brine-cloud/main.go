// Brine-cloud is salt-cloud. It is apart so that neither brine nor brine-minion links a cloud's SDK.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/brine-project/brine/internal/cli/cloud"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/cloud/driver/azurearm"
	"github.com/brine-project/brine/internal/cloud/driver/ec2"
	"github.com/brine-project/brine/internal/cloud/driver/gce"
	"github.com/brine-project/brine/internal/cloud/driver/openstack"
	"github.com/brine-project/brine/internal/cloud/driver/saltify"
	"github.com/brine-project/brine/internal/cloud/driver/vmware"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	kinds := []driver.Kind{azurearm.Kind(), ec2.Kind(), gce.Kind(), openstack.Kind(), saltify.Kind(), vmware.Kind()}
	os.Exit(cloud.Main(ctx, kinds, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
