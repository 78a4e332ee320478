package azurearm

import (
	"context"
	"errors"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armsubscriptions"

	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/value"
)

var errNoLocation = errors.New("give a location, in the provider or with -L")

// Images returns the subscription's own, and those of image_publishers. The whole marketplace would take hours.
func (s *site) Images(ctx context.Context) (*value.Dict, error) {
	all := &value.Dict{}
	for _, publisher := range s.Publishers {
		if err := s.addPublished(ctx, publisher, all); err != nil {
			return nil, err
		}
	}
	return all, each(ctx, s.compute.NewImagesClient().NewListPager(nil), func(page armcompute.ImagesClientListResponse) {
		for _, image := range page.Value {
			all.Set(driver.Of(image.ID), value.DictOf("name", driver.Of(image.Name), "location", driver.Of(image.Location)))
		}
	})
}

func (s *site) addPublished(ctx context.Context, publisher string, all *value.Dict) error {
	if s.Location == "" {
		return errNoLocation
	}
	market := s.compute.NewVirtualMachineImagesClient()
	offers, err := market.ListOffers(ctx, s.Location, publisher, nil)
	for _, item := range offers.VirtualMachineImageResourceArray {
		offer := driver.Of(item.Name)
		skus, err := market.ListSKUs(ctx, s.Location, publisher, offer, nil)
		if err != nil {
			return err
		}
		for _, sku := range skus.VirtualMachineImageResourceArray {
			all.Set(strings.Join([]string{publisher, offer, driver.Of(sku.Name), "latest"}, "|"), value.DictOf("publisher", publisher, "offer", offer, "sku", driver.Of(sku.Name)))
		}
	}
	return err
}

func (s *site) Sizes(ctx context.Context) (*value.Dict, error) {
	if s.Location == "" {
		return nil, errNoLocation
	}
	all := &value.Dict{}
	return all, each(ctx, s.compute.NewVirtualMachineSizesClient().NewListPager(s.Location, nil), func(page armcompute.VirtualMachineSizesClientListResponse) {
		for _, size := range page.Value {
			all.Set(driver.Of(size.Name), value.DictOf("name", driver.Of(size.Name), "number_of_cores", int(driver.Of(size.NumberOfCores)), "memory_in_mb", int(driver.Of(size.MemoryInMB))))
		}
	})
}

func (s *site) Locations(ctx context.Context) (*value.Dict, error) {
	all := &value.Dict{}
	return all, each(ctx, s.subscriptions.NewListLocationsPager(s.Subscription, nil), func(page armsubscriptions.ClientListLocationsResponse) {
		for _, l := range page.Value {
			all.Set(driver.Of(l.Name), value.DictOf("name", driver.Of(l.Name), "display_name", driver.Of(l.DisplayName)))
		}
	})
}
