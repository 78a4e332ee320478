// Package ec2 is the driver for Amazon EC2.
package ec2

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/value"
)

const (
	instanceRole = "use-instance-role-credentials"
	pageSize     = 1000
	patience     = 20 * time.Minute
	firstPoll    = 2 * time.Second
)

type siteOptions struct {
	ID       string   `arg:"id,required"`
	Key      string   `arg:"key,required"`
	Role     string   `arg:"role_arn"`
	Region   string   `arg:"location" default:"us-east-1"`
	Endpoint string   `arg:"endpoint"`
	Owners   []string `arg:"owner"`
	Rename   bool     `arg:"rename_on_destroy"`
}

type site struct {
	siteOptions
	api *ec2.Client
}

// Kind returns the driver.
func Kind() driver.Kind {
	return driver.Kind{
		Name: "ec2", Site: bind.SignatureOf[siteOptions](), Machine: bind.SignatureOf[machineOptions](), Secret: []string{"id", "key"},
		Users: []string{"ec2-user", "ubuntu", "admin", "centos", "fedora", "bitnami", "root"}, UserDataLimit: 16 << 10, Open: open,
	}
}

func open(ctx context.Context, settings *value.Dict, _ driver.Minions) (_ driver.Driver, err error) {
	s := &site{}
	if err := bind.Decode(settings, &s.siteOptions); err != nil {
		return nil, err
	}
	login := aws.Config{Credentials: credentials.NewStaticCredentialsProvider(s.ID, s.Key, "")}
	if s.ID == instanceRole {
		if login, err = config.LoadDefaultConfig(ctx); err != nil {
			return nil, err
		}
	}
	login.Region, login.Retryer = s.Region, patientRetryer
	if s.Role != "" {
		login.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(login), s.Role))
	}
	if s.Endpoint != "" && !strings.Contains(s.Endpoint, "://") {
		s.Endpoint = "https://" + s.Endpoint
	}
	if len(s.Owners) == 0 {
		s.Owners = []string{"amazon"}
	}
	s.api = ec2.NewFromConfig(login, func(o *ec2.Options) { o.BaseEndpoint = driver.Optional(s.Endpoint) })
	return s, nil
}

// patientRetryer replaces the SDK's three attempts, and its budget of retries, which a parallel map would use up.
func patientRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) { o.MaxAttempts, o.RateLimiter = 8, ratelimit.None })
}

func filter(name string, values ...string) types.Filter {
	return types.Filter{Name: &name, Values: values}
}

func nameIn(tags []types.Tag) string {
	for _, tag := range tags {
		if driver.Of(tag.Key) == "Name" {
			return driver.Of(tag.Value)
		}
	}
	return ""
}

// Machines leaves out those that are terminated, or on their way to it, which EC2 lists for another hour.
func (s *site) Machines(ctx context.Context, name string) (machines []driver.Machine, _ error) {
	filters := []types.Filter{filter("instance-state-name", "pending", "running", "stopping", "stopped")}
	if name != "" {
		filters = append(filters, filter("tag:Name", name))
	}
	pages := ec2.NewDescribeInstancesPaginator(s.api, &ec2.DescribeInstancesInput{Filters: filters, MaxResults: aws.Int32(pageSize)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, reservation := range page.Reservations {
			for _, instance := range reservation.Instances {
				machines = append(machines, machine(instance))
			}
		}
	}
	return machines, nil
}

func machine(i types.Instance) driver.Machine {
	state, tags := driver.Of(i.State).Name, &value.Dict{}
	for _, tag := range i.Tags {
		tags.Set(driver.Of(tag.Key), driver.Of(tag.Value))
	}
	m := driver.Machine{
		Name: cmp.Or(nameIn(i.Tags), driver.Of(i.InstanceId)), ID: driver.Of(i.InstanceId), Image: driver.Of(i.ImageId), Size: string(i.InstanceType),
		State: string(state), Phase: map[types.InstanceStateName]driver.Phase{"running": driver.Running, "stopped": driver.Stopped}[state],
		Details: value.DictOf("instanceId", driver.Of(i.InstanceId), "dnsName", driver.Of(i.PublicDnsName), "privateDnsName", driver.Of(i.PrivateDnsName),
			"keyName", driver.Of(i.KeyName), "subnetId", driver.Of(i.SubnetId), "vpcId", driver.Of(i.VpcId), "tags", tags,
			"placement", value.DictOf("availabilityZone", driver.Of(driver.Of(i.Placement).AvailabilityZone)), "launchTime", driver.Of(i.LaunchTime).Format(time.RFC3339)),
	}
	if i.PublicIpAddress != nil {
		m.Public = []string{*i.PublicIpAddress}
	}
	if i.PrivateIpAddress != nil {
		m.Private = []string{*i.PrivateIpAddress}
	}
	m.Parts, _ = parts(i)
	return m
}

// parts returns an instance's volumes and interfaces, and those of them that termination spares.
func parts(i types.Instance) (all, lasting []string) {
	add := func(what string, goes *bool) {
		if all = append(all, what); !driver.Of(goes) {
			lasting = append(lasting, what)
		}
	}
	for _, device := range i.BlockDeviceMappings {
		if device.Ebs != nil {
			add("volume "+driver.Of(device.Ebs.VolumeId), device.Ebs.DeleteOnTermination)
		}
	}
	for _, port := range i.NetworkInterfaces {
		add("interface "+driver.Of(port.NetworkInterfaceId), driver.Of(port.Attachment).DeleteOnTermination)
		if a := port.Association; a != nil && a.IpOwnerId != nil && *a.IpOwnerId != "amazon" {
			add("address "+driver.Of(a.PublicIp), nil)
		}
	}
	return all, lasting
}

func (s *site) Destroy(ctx context.Context, m driver.Machine) (kept []string, _ error) {
	ids := []string{m.ID}
	found, err := s.api.DescribeInstances(ctx, &ec2.DescribeInstancesInput{InstanceIds: ids})
	if err != nil {
		return nil, err
	}
	if _, err := s.api.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: ids}); err != nil {
		return nil, err
	}
	for _, reservation := range found.Reservations {
		for _, instance := range reservation.Instances {
			_, kept = parts(instance)
		}
	}
	s.awaitTerminated(ctx, m.ID)
	if s.Rename {
		_, err = s.api.CreateTags(ctx, &ec2.CreateTagsInput{Resources: ids, Tags: []types.Tag{{Key: new("Name"), Value: new(m.Name + "-DEL" + m.ID)}}})
	}
	return kept, err
}

// awaitTerminated waits for the minion to end, which would else offer its key again. The termination holds even if the wait fails.
func (s *site) awaitTerminated(ctx context.Context, id string) {
	_ = ec2.NewInstanceTerminatedWaiter(s.api, func(o *ec2.InstanceTerminatedWaiterOptions) { o.MinDelay, o.MaxDelay = firstPoll, 5*firstPoll }).
		Wait(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{id}}, patience)
}

func (s *site) Power(ctx context.Context, m driver.Machine, action driver.Action) error {
	ids := []string{m.ID}
	switch action {
	case driver.Start:
		if _, err := s.api.StartInstances(ctx, &ec2.StartInstancesInput{InstanceIds: ids}); err != nil {
			return err
		}
		return s.awaitRunning(ctx, m.ID)
	case driver.Stop:
		if _, err := s.api.StopInstances(ctx, &ec2.StopInstancesInput{InstanceIds: ids}); err != nil {
			return err
		}
		return ec2.NewInstanceStoppedWaiter(s.api, func(o *ec2.InstanceStoppedWaiterOptions) { o.MinDelay, o.MaxDelay = firstPoll, 5*firstPoll }).
			Wait(ctx, &ec2.DescribeInstancesInput{InstanceIds: ids}, patience)
	}
	_, err := s.api.RebootInstances(ctx, &ec2.RebootInstancesInput{InstanceIds: ids})
	return err
}

// awaitRunning bears with an id that EC2 does not know yet. A launch can fail after it was accepted, and the SDK's waiter does not say why.
func (s *site) awaitRunning(ctx context.Context, id string) error {
	wanted := &ec2.DescribeInstancesInput{InstanceIds: []string{id}}
	err := ec2.NewInstanceRunningWaiter(s.api, func(o *ec2.InstanceRunningWaiterOptions) { o.MinDelay, o.MaxDelay = firstPoll, 5*firstPoll }).
		Wait(ctx, wanted, patience)
	if err == nil {
		return nil
	}
	found, _ := s.api.DescribeInstances(ctx, wanted)
	for _, reservation := range driver.Of(found).Reservations {
		for _, i := range reservation.Instances {
			if reason := driver.Of(i.StateReason).Message; reason != nil {
				return fmt.Errorf("the instance %s is %s: %s", id, driver.Of(i.State).Name, *reason)
			}
		}
	}
	return err
}
