package ec2

import (
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/value"
)

type machineOptions struct {
	Image          string      `arg:"image,required"`
	Size           string      `arg:"size,required"`
	KeyName        string      `arg:"keyname"`
	Groups         []string    `arg:"securitygroup"`
	GroupIDs       []string    `arg:"securitygroupid"`
	GroupNames     []string    `arg:"securitygroupname"`
	SubnetID       string      `arg:"subnetid"`
	SubnetName     string      `arg:"subnetname"`
	Interfaces     []port      `arg:"network_interfaces"`
	Zone           string      `arg:"availability_zone"`
	PlacementGroup string      `arg:"placementgroup"`
	Tenancy        string      `arg:"tenancy"`
	IAMProfile     string      `arg:"iam_profile"`
	EBSOptimized   *bool       `arg:"ebs_optimized"`
	Tags           *value.Dict `arg:"tag"`
	Protected      bool        `arg:"termination_protection"`
	Volumes        []volume    `arg:"volumes"`
	Mappings       []mapping   `arg:"block_device_mappings"`
	DeleteRoot     *bool       `arg:"del_root_vol_on_destroy"`
	DeleteAll      bool        `arg:"del_all_vols_on_destroy"`
	Spot           *spot       `arg:"spot_config"`
}

func (o *machineOptions) Check(settings *value.Dict) error {
	if o.Tags.Has("Name") {
		return driver.Wrong(settings, "tag", "cannot set Name, by which the machine is found")
	}
	return nil
}

type port struct {
	Index      int      `arg:"DeviceIndex"`
	ID         string   `arg:"NetworkInterfaceId"`
	SubnetID   string   `arg:"SubnetId"`
	SubnetName string   `arg:"SubnetName"`
	GroupIDs   []string `arg:"SecurityGroupId"`
	Address    string   `arg:"PrivateIpAddress"`
	Public     *bool    `arg:"AssociatePublicIpAddress"`
}

func (p *port) UnmarshalValue(v value.Value) error { return driver.DecodeNested(v, p) }

type volume struct {
	Device    string `arg:"device,required"`
	Size      int    `arg:"size"`
	Type      string `arg:"type"`
	IOPS      int    `arg:"iops"`
	Snapshot  string `arg:"snapshot"`
	Encrypted *bool  `arg:"encrypted"`
	KMSKey    string `arg:"kms_key_id"`
	KMSKeyID  string `arg:"kmskeyid"` // Salt's spelling
}

func (vol *volume) UnmarshalValue(v value.Value) error { return driver.DecodeNested(v, vol) }

// A mapping has the keys of EC2's query API.
type mapping struct {
	Device    string `arg:"DeviceName,required"`
	Virtual   string `arg:"VirtualName"`
	Size      int    `arg:"Ebs.VolumeSize"`
	Type      string `arg:"Ebs.VolumeType"`
	IOPS      int    `arg:"Ebs.Iops"`
	Snapshot  string `arg:"Ebs.SnapshotId"`
	Encrypted *bool  `arg:"Ebs.Encrypted"`
	KMSKey    string `arg:"Ebs.KmsKeyId"`
	Delete    *bool  `arg:"Ebs.DeleteOnTermination"`
}

func (m *mapping) UnmarshalValue(v value.Value) error { return driver.DecodeNested(v, m) }

type spot struct {
	Price string `arg:"spot_price"`
}

func (s *spot) UnmarshalValue(v value.Value) error { return driver.DecodeNested(v, s) }
