// Package gce is the driver for Google Compute Engine.
package gce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/auth"
	compute "cloud.google.com/go/compute/apiv1"
	"cloud.google.com/go/compute/apiv1/computepb"
	"github.com/google/uuid"
	"github.com/googleapis/gax-go/v2"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/value"
)

type siteOptions struct {
	Project  string `arg:"project,required"`
	Email    string `arg:"service_account_email_address"`
	KeyFile  string `arg:"service_account_private_key"`
	Endpoint string `arg:"endpoint"`
}

type site struct {
	siteOptions
	instances *compute.InstancesClient
	images    *compute.ImagesClient
	sizes     *compute.MachineTypesClient
	zones     *compute.ZonesClient
	addresses *compute.AddressesClient
}

// Kind returns the driver.
func Kind() driver.Kind {
	return driver.Kind{Name: "gce", Site: bind.SignatureOf[siteOptions](), Machine: bind.SignatureOf[machineOptions](), UserDataLimit: 256 << 10, Open: open}
}

func open(ctx context.Context, settings *value.Dict, _ driver.Minions) (driver.Driver, error) {
	s := &site{}
	if err := bind.Decode(settings, &s.siteOptions); err != nil {
		return nil, err
	}
	options, err := s.login(settings)
	if err != nil {
		return nil, err
	}
	if s.Endpoint != "" {
		options = append(options, option.WithEndpoint(s.Endpoint))
	}
	var errs [5]error
	s.instances, errs[0] = compute.NewInstancesRESTClient(ctx, options...)
	s.images, errs[1] = compute.NewImagesRESTClient(ctx, options...)
	s.sizes, errs[2] = compute.NewMachineTypesRESTClient(ctx, options...)
	s.zones, errs[3] = compute.NewZonesRESTClient(ctx, options...)
	s.addresses, errs[4] = compute.NewAddressesRESTClient(ctx, options...)
	return s, cmp.Or(errs[:]...)
}

// login takes a key as JSON or PEM. Without one, the SDK finds this machine's own account.
func (o siteOptions) login(settings *value.Dict) ([]option.ClientOption, error) {
	if o.KeyFile == "" {
		return nil, nil
	}
	key, err := os.ReadFile(o.KeyFile)
	if err != nil {
		return nil, driver.Wrong(settings, "service_account_private_key", "must name a file that can be read") // it may be the key itself
	}
	if !strings.HasSuffix(o.KeyFile, ".pem") {
		return []option.ClientOption{option.WithAuthCredentialsJSON(option.ServiceAccount, key)}, nil
	}
	tokens, err := auth.New2LOTokenProvider(&auth.Options2LO{Email: o.Email, PrivateKey: key, TokenURL: "https://oauth2.googleapis.com/token", Scopes: compute.DefaultAuthScopes()})
	if err != nil {
		return nil, err
	}
	return []option.ClientOption{option.WithAuthCredentials(auth.NewCredentials(&auth.CredentialsOptions{TokenProvider: auth.NewCachedTokenProvider(tokens, nil)}))}, nil
}

// patient retries what the SDK does not: writes, and Compute Engine's throttling, which is a 403. A write must have a request id.
func patient() gax.CallOption {
	return gax.WithRetry(func() gax.Retryer {
		const most = 10
		attempts := 0
		return gax.OnErrorFunc(gax.Backoff{Initial: 250 * time.Millisecond, Max: time.Minute, Multiplier: 2}, func(err error) bool {
			attempts++
			refusal, ok := errors.AsType[*googleapi.Error](err)
			return ok && attempts < most && (refusal.Code == http.StatusTooManyRequests || refusal.Code >= http.StatusInternalServerError ||
				slices.ContainsFunc(refusal.Errors, func(e googleapi.ErrorItem) bool { return strings.HasSuffix(e.Reason, "ateLimitExceeded") }))
		})
	})
}

// requestID is new for each write, as Compute Engine answers a repeated one with the first operation even if that failed.
func requestID() *string { return new(uuid.NewString()) }

func isMissing(err error) bool {
	refusal, ok := errors.AsType[*googleapi.Error](err)
	return ok && refusal.Code == http.StatusNotFound
}

// finish waits for an operation that has been started, unless err says that it has not.
func finish(ctx context.Context, operation *compute.Operation, err error) error {
	if err != nil {
		return err
	}
	err = operation.Wait(ctx, patient())
	var reasons []error
	for _, e := range operation.Proto().GetError().GetErrors() {
		reasons = append(reasons, fmt.Errorf("%s: %s", e.GetCode(), e.GetMessage()))
	}
	return cmp.Or(errors.Join(reasons...), err)
}

// each calls use with every item of every page.
func each[T any](items iter.Seq2[T, error], use func(T)) error {
	for item, err := range items {
		if err != nil {
			return err
		}
		use(item)
	}
	return nil
}

func (s *site) Machines(ctx context.Context, name string) (machines []driver.Machine, _ error) {
	wanted := &computepb.AggregatedListInstancesRequest{Project: s.Project}
	if name != "" {
		wanted.Filter = new(fmt.Sprintf("name = %q", name))
	}
	err := each(s.instances.AggregatedList(ctx, wanted, patient()).All(), func(zone compute.InstancesScopedListPair) {
		for _, instance := range zone.Value.GetInstances() {
			machines = append(machines, machine(instance))
		}
	})
	return machines, err
}

func machine(i *computepb.Instance) driver.Machine {
	m := driver.Machine{
		Name: i.GetName(), ID: fmt.Sprint(i.GetId()), Size: path.Base(i.GetMachineType()), State: i.GetStatus(),
		Phase: map[string]driver.Phase{"RUNNING": driver.Running, "TERMINATED": driver.Stopped}[i.GetStatus()],
		Details: value.DictOf("zone", path.Base(i.GetZone()), "labels", value.From(i.GetLabels()), "tags", value.Strings(i.GetTags().GetItems()),
			"creationTimestamp", i.GetCreationTimestamp()),
	}
	for _, port := range i.GetNetworkInterfaces() {
		m.Private = append(m.Private, port.GetNetworkIP())
		for _, access := range port.GetAccessConfigs() {
			if access.GetNatIP() != "" {
				m.Public = append(m.Public, access.GetNatIP())
			}
		}
	}
	for _, disk := range i.GetDisks() {
		m.Parts = append(m.Parts, "disk "+path.Base(disk.GetSource()))
		if disk.GetBoot() && len(disk.GetLicenses()) > 0 { // an instance does not remember its image
			m.Image = path.Base(disk.GetLicenses()[0])
		}
	}
	return m
}

func (s *site) Destroy(ctx context.Context, m driver.Machine) (kept []string, _ error) {
	zone := m.Details.Text("zone")
	instance, err := s.instances.Get(ctx, &computepb.GetInstanceRequest{Project: s.Project, Zone: zone, Instance: m.Name}, patient())
	if err != nil {
		return nil, err
	}
	for _, disk := range instance.GetDisks() {
		if !disk.GetAutoDelete() {
			kept = append(kept, "disk "+path.Base(disk.GetSource()))
		}
	}
	err = each(s.addresses.List(ctx, &computepb.ListAddressesRequest{Project: s.Project, Region: regionOf(zone)}, patient()).All(), func(a *computepb.Address) {
		if slices.Contains(a.GetUsers(), instance.GetSelfLink()) {
			kept = append(kept, "address "+a.GetName())
		}
	})
	if err != nil {
		kept = append(kept, "any reserved address, as they cannot be listed")
	}
	operation, err := s.instances.Delete(ctx, &computepb.DeleteInstanceRequest{Project: s.Project, Zone: zone, Instance: m.Name, RequestId: requestID()}, patient())
	if err := finish(ctx, operation, err); err != nil {
		return nil, err
	}
	return kept, nil
}

func regionOf(zone string) string { return zone[:max(0, strings.LastIndexByte(zone, '-'))] }

func (s *site) Power(ctx context.Context, m driver.Machine, action driver.Action) (err error) {
	var operation *compute.Operation
	switch zone := m.Details.Text("zone"); action {
	case driver.Start:
		operation, err = s.instances.Start(ctx, &computepb.StartInstanceRequest{Project: s.Project, Zone: zone, Instance: m.Name, RequestId: requestID()}, patient())
	case driver.Stop:
		operation, err = s.instances.Stop(ctx, &computepb.StopInstanceRequest{Project: s.Project, Zone: zone, Instance: m.Name, RequestId: requestID()}, patient())
	case driver.Reboot:
		operation, err = s.instances.Reset(ctx, &computepb.ResetInstanceRequest{Project: s.Project, Zone: zone, Instance: m.Name, RequestId: requestID()}, patient())
	}
	return finish(ctx, operation, err)
}
