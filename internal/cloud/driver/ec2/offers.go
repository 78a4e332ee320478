package ec2

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/value"
)

func (s *site) images(ctx context.Context, wanted *ec2.DescribeImagesInput) (images []types.Image, _ error) {
	for pages := ec2.NewDescribeImagesPaginator(s.api, wanted); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		images = append(images, page.Images...)
	}
	return images, nil
}

func (s *site) Images(ctx context.Context) (*value.Dict, error) {
	images, err := s.images(ctx, &ec2.DescribeImagesInput{Owners: s.Owners, MaxResults: aws.Int32(pageSize)})
	all := &value.Dict{}
	for _, i := range images {
		all.Set(driver.Of(i.ImageId), value.DictOf("imageId", driver.Of(i.ImageId), "name", driver.Of(i.Name),
			"description", driver.Of(i.Description), "architecture", string(i.Architecture)))
	}
	return all, err
}

func (s *site) Sizes(ctx context.Context) (*value.Dict, error) {
	all := &value.Dict{}
	for pages := ec2.NewDescribeInstanceTypesPaginator(s.api, &ec2.DescribeInstanceTypesInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, t := range page.InstanceTypes {
			all.Set(string(t.InstanceType), value.DictOf("id", string(t.InstanceType),
				"cores", int(driver.Of(driver.Of(t.VCpuInfo).DefaultVCpus)), "ram", int(driver.Of(driver.Of(t.MemoryInfo).SizeInMiB))))
		}
	}
	return all, nil
}

func (s *site) Locations(ctx context.Context) (*value.Dict, error) {
	answer, err := s.api.DescribeRegions(ctx, &ec2.DescribeRegionsInput{})
	if err != nil {
		return nil, err
	}
	all := &value.Dict{}
	for _, r := range answer.Regions {
		all.Set(driver.Of(r.RegionName), value.DictOf("name", driver.Of(r.RegionName), "endpoint", driver.Of(r.Endpoint)))
	}
	return all, nil
}
