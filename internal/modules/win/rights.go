package win

import (
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/value"
)

// Right is what one account is granted or denied.
type Right struct {
	Account   string
	Perms     value.Value // as they were written
	Mask      uint32
	AppliesTo uint8 // for a directory, as the flags of an entry in its access list
}

// Rights is the argument win_perms or win_deny_perms.
type Rights []Right

// UnmarshalValue implements bind.Unmarshaler.
func (r *Rights) UnmarshalValue(v value.Value) error {
	if v == nil {
		return nil
	}
	accounts, ok := v.(*value.Dict)
	if !ok {
		return errors.New("must map accounts to their rights, as in 'Users: {perms: read}'")
	}
	for _, account := range accounts.Names() {
		right, err := parseRight(accounts.Dict(account))
		if err != nil {
			return fmt.Errorf("is wrong for %s: %w", account, err)
		}
		right.Account = account
		*r = append(*r, right)
	}
	return nil
}

func parseRight(fields *value.Dict) (right Right, _ error) {
	masks := map[string]uint32{
		"full_control": 0x1f01ff, "modify": 0x1301bf, "read_execute": 0x1200a9, "read": 0x120089, "write": 0x100116,
		"list_folder": 0x1, "read_data": 0x1, "create_files": 0x2, "write_data": 0x2, "create_folders": 0x4, "append_data": 0x4,
		"read_ea": 0x8, "write_ea": 0x10, "traverse_folder": 0x20, "execute_file": 0x20, "delete_subfolders_files": 0x40, "read_attributes": 0x80,
		"write_attributes": 0x100, "delete": 0x10000, "read_permissions": 0x20000, "change_permissions": 0x40000, "take_ownership": 0x80000,
	}
	right.Perms = fields.Get("perms")
	for _, name := range value.Listed(right.Perms) {
		if masks[value.Str(name)] == 0 {
			return right, fmt.Errorf("%s is not a right; use full_control, modify, read_execute, read, write or a list of the finer ones", value.Repr(name))
		}
		right.Mask |= masks[value.Str(name)]
	}
	reach, known := map[string]uint8{
		"": 0x3, "this_folder_subfolders_files": 0x3, "this_folder_only": 0, "this_folder_files": 0x1, "this_folder_subfolders": 0x2,
		"files_only": 0x9, "subfolders_only": 0xa, "subfolders_files": 0xb,
	}[fields.Text("applies_to")]
	switch right.AppliesTo = reach; {
	case right.Mask == 0:
		return right, errors.New("it has no 'perms'")
	case !known:
		return right, fmt.Errorf("applies_to cannot be '%s'; this_folder_only is one that it can be", fields.Text("applies_to"))
	}
	return right, nil
}
