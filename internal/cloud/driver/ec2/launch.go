package ec2

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"

	"github.com/brine-project/brine/internal/cloud/driver"
)

// listingDelay is how long EC2 is given to list an instance that it has made.
const listingDelay = 3 * time.Minute

// launch gets the same instance for the same token. It moves on to the next when that instance has been terminated since.
func (s *site) launch(ctx context.Context, request *ec2.RunInstancesInput, token string) (id string, _ error) {
	const most = 20
	for n := range most {
		request.ClientToken = new(fmt.Sprint(token, "-", n))
		instances, err := s.instancesFor(ctx, request)
		if err != nil {
			return "", err
		}
		for _, instance := range instances {
			if state := driver.Of(instance.State).Name; state != "terminated" && state != "shutting-down" {
				return driver.Of(instance.InstanceId), nil
			}
		}
	}
	return "", fmt.Errorf("EC2 has terminated %d instances of this name: see their state reasons", most)
}

// instancesFor returns what a request's token has launched, now or before.
func (s *site) instancesFor(ctx context.Context, request *ec2.RunInstancesInput) ([]types.Instance, error) {
	answer, err := s.api.RunInstances(ctx, request)
	if err == nil {
		return answer.Instances, nil
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		switch refusal.ErrorCode() {
		case "IdempotentInstanceTerminated":
			return nil, nil
		case "IdempotentParameterMismatch": // the profile, its user data or the newest image has changed since
			return s.launchedWith(ctx, *request.ClientToken)
		}
	}
	return nil, err
}

// launchedWith waits for a token's instance to be listed. One that never is has been terminated, as a token outlasts the listing.
func (s *site) launchedWith(ctx context.Context, token string) (instances []types.Instance, _ error) {
	err := driver.Await(ctx, listingDelay, 5*firstPoll, func() (bool, error) {
		answer, err := s.api.DescribeInstances(ctx, &ec2.DescribeInstancesInput{Filters: []types.Filter{filter("client-token", token)}})
		for _, reservation := range driver.Of(answer).Reservations {
			instances = append(instances, reservation.Instances...)
		}
		return len(instances) > 0, err
	})
	if errors.Is(err, driver.ErrTimeout) {
		return nil, nil
	}
	return instances, err
}
