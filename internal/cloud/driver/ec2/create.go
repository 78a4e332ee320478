package ec2

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cloud/driver"
)

// Create makes the instance with its tags, volumes and interfaces in one request, so that none is left without the others.
func (s *site) Create(ctx context.Context, r driver.Request) error {
	var o machineOptions
	if err := bind.Decode(r.Settings, &o); err != nil {
		return err
	}
	request := o.request(r)
	if err := s.addImage(ctx, o, request); err != nil {
		return err
	}
	if err := s.addNetwork(ctx, o, request); err != nil {
		return err
	}
	id, err := s.launch(ctx, request, r.Token)
	if err != nil {
		return err
	}
	r.Made("machine " + id)
	return s.awaitRunning(ctx, id)
}

func (o machineOptions) request(r driver.Request) *ec2.RunInstancesInput {
	tags := []types.Tag{{Key: new("Name"), Value: &r.Name}}
	texts := driver.Texts(o.Tags)
	for _, key := range o.Tags.Names() {
		tags = append(tags, types.Tag{Key: &key, Value: new(texts[key])})
	}
	request := &ec2.RunInstancesInput{
		MinCount: new(int32(1)), MaxCount: new(int32(1)), InstanceType: types.InstanceType(o.Size), KeyName: driver.Optional(o.KeyName),
		EbsOptimized: o.EBSOptimized, DisableApiTermination: driver.Optional(o.Protected),
		UserData:          driver.Optional(base64.StdEncoding.EncodeToString([]byte(r.UserData))),
		TagSpecifications: []types.TagSpecification{{ResourceType: types.ResourceTypeInstance, Tags: tags}, {ResourceType: types.ResourceTypeVolume, Tags: tags}},
		Placement:         driver.Optional(types.Placement{AvailabilityZone: driver.Optional(o.Zone), GroupName: driver.Optional(o.PlacementGroup), Tenancy: types.Tenancy(o.Tenancy)}),
	}
	if strings.HasPrefix(o.IAMProfile, "arn:") {
		request.IamInstanceProfile = &types.IamInstanceProfileSpecification{Arn: &o.IAMProfile}
	} else if o.IAMProfile != "" {
		request.IamInstanceProfile = &types.IamInstanceProfileSpecification{Name: &o.IAMProfile}
	}
	if o.Spot != nil {
		request.InstanceMarketOptions = &types.InstanceMarketOptionsRequest{
			MarketType: types.MarketTypeSpot, SpotOptions: &types.SpotMarketOptions{MaxPrice: driver.Optional(o.Spot.Price)},
		}
	}
	return request
}

// addImage takes an id, or the name of the newest image of the owners or the account. Anybody can publish one under any name.
func (s *site) addImage(ctx context.Context, o machineOptions, request *ec2.RunInstancesInput) error {
	wanted := &ec2.DescribeImagesInput{ImageIds: []string{o.Image}}
	if !strings.HasPrefix(o.Image, "ami-") {
		wanted = &ec2.DescribeImagesInput{Owners: append([]string{"self"}, s.Owners...), Filters: []types.Filter{filter("name", o.Image)}}
	}
	images, err := s.images(ctx, wanted)
	if err != nil {
		return err
	} else if len(images) == 0 {
		return fmt.Errorf("%s has no image '%s' (see the options image and owner)", s.Region, o.Image)
	}
	image := slices.MaxFunc(images, func(a, b types.Image) int { return cmp.Compare(driver.Of(a.CreationDate), driver.Of(b.CreationDate)) })
	request.ImageId = image.ImageId
	for _, m := range o.mappings(rootOf(image)) {
		request.BlockDeviceMappings = append(request.BlockDeviceMappings, m.request())
	}
	return nil
}

func rootOf(image types.Image) mapping {
	root := mapping{Device: driver.Of(image.RootDeviceName)}
	for _, m := range image.BlockDeviceMappings {
		if driver.Of(m.DeviceName) == root.Device {
			root.Size = int(driver.Of(driver.Of(m.Ebs).VolumeSize))
		}
	}
	return root
}

// mappings spares the extra volumes of a terminated instance unless told otherwise, as Salt does.
func (o machineOptions) mappings(root mapping) []mapping {
	all := slices.Clone(o.Mappings)
	for i := range all {
		all[i].Delete = cmp.Or(all[i].Delete, driver.Optional(o.DeleteAll))
	}
	for _, v := range o.Volumes {
		all = append(all, mapping{Device: v.Device, Size: v.Size, Type: v.Type, IOPS: v.IOPS, Snapshot: v.Snapshot, Encrypted: v.Encrypted, KMSKey: cmp.Or(v.KMSKey, v.KMSKeyID), Delete: &o.DeleteAll})
	}
	if root.Delete = cmp.Or(o.DeleteRoot, driver.Optional(o.DeleteAll)); root.Delete == nil {
		return all
	}
	if i := slices.IndexFunc(all, func(m mapping) bool { return m.Device == root.Device }); i >= 0 {
		all[i].Delete = root.Delete
		return all
	}
	return append(all, root)
}

func (m mapping) request() types.BlockDeviceMapping {
	if m.Virtual != "" {
		return types.BlockDeviceMapping{DeviceName: &m.Device, VirtualName: &m.Virtual}
	}
	return types.BlockDeviceMapping{DeviceName: &m.Device, Ebs: &types.EbsBlockDevice{
		VolumeSize: driver.Optional(int32(m.Size)), VolumeType: types.VolumeType(m.Type), Iops: driver.Optional(int32(m.IOPS)),
		SnapshotId: driver.Optional(m.Snapshot), Encrypted: m.Encrypted, KmsKeyId: driver.Optional(m.KMSKey), DeleteOnTermination: m.Delete,
	}}
}

// addNetwork gives each interface the machine's subnet and groups unless it has its own, as EC2 takes them in only one place.
func (s *site) addNetwork(ctx context.Context, o machineOptions, request *ec2.RunInstancesInput) error {
	ports := o.Interfaces
	if len(ports) == 0 {
		ports = []port{{}}
	}
	for _, p := range ports {
		spec := types.InstanceNetworkInterfaceSpecification{
			DeviceIndex: new(int32(p.Index)), NetworkInterfaceId: driver.Optional(p.ID), PrivateIpAddress: driver.Optional(p.Address), AssociatePublicIpAddress: p.Public,
		}
		if p.ID == "" {
			if err := s.place(ctx, o, p, &spec); err != nil {
				return err
			}
		}
		if len(o.Interfaces) == 0 {
			request.SubnetId, request.SecurityGroupIds = spec.SubnetId, spec.Groups
		} else {
			request.NetworkInterfaces = append(request.NetworkInterfaces, spec)
		}
	}
	return nil
}

func (s *site) place(ctx context.Context, o machineOptions, p port, spec *types.InstanceNetworkInterfaceSpecification) error {
	if p.SubnetID == "" && p.SubnetName == "" {
		p.SubnetID, p.SubnetName = o.SubnetID, o.SubnetName
	}
	subnet, err := s.subnet(ctx, p.SubnetID, p.SubnetName)
	if spec.SubnetId, spec.Groups, spec.DeleteOnTermination = subnet.SubnetId, p.GroupIDs, new(true); err != nil || len(p.GroupIDs) > 0 {
		return err
	}
	spec.Groups = slices.Clone(o.GroupIDs)
	for _, name := range slices.Concat(o.Groups, o.GroupNames) {
		id, err := s.group(ctx, name, subnet.VpcId)
		if err != nil {
			return err
		}
		spec.Groups = append(spec.Groups, id)
	}
	return nil
}

// subnet returns none when neither is given, which leaves the choice to EC2.
func (s *site) subnet(ctx context.Context, id, name string) (types.Subnet, error) {
	wanted := filter("subnet-id", id)
	if id == "" && name == "" {
		return types.Subnet{}, nil
	} else if id == "" {
		wanted = filter("tag:Name", name)
	}
	answer, err := s.api.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{Filters: []types.Filter{wanted}}) // without MaxResults, there is one page
	if err != nil {
		return types.Subnet{}, err
	} else if len(answer.Subnets) != 1 {
		return types.Subnet{}, fmt.Errorf("%s has %d subnets called '%s'", s.Region, len(answer.Subnets), cmp.Or(id, name))
	}
	return answer.Subnets[0], nil
}

// group looks in a VPC, or else in the default one.
func (s *site) group(ctx context.Context, name string, vpc *string) (id string, _ error) {
	wanted := &ec2.DescribeSecurityGroupsInput{GroupNames: []string{name}}
	if vpc != nil {
		wanted = &ec2.DescribeSecurityGroupsInput{Filters: []types.Filter{filter("group-name", name), filter("vpc-id", *vpc)}}
	}
	answer, err := s.api.DescribeSecurityGroups(ctx, wanted)
	if err != nil {
		return "", err
	} else if len(answer.SecurityGroups) != 1 {
		return "", fmt.Errorf("the machine's VPC has %d security groups called '%s'", len(answer.SecurityGroups), name)
	}
	return driver.Of(answer.SecurityGroups[0].GroupId), nil
}
