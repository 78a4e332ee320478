package backend

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-ldap/ldap/v3"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/value"
)

func (d directory) groups(conn *ldap.Conn, name string) ([]string, error) {
	switch {
	case d.ActiveDirectory:
		return d.groupsWithMember(conn, name)
	case d.FreeIPA:
		return d.filteredGroups(conn, name)
	}
	return d.posixGroups(conn, name)
}

func classFilter(class, attribute, wanted string) string {
	return fmt.Sprintf("(&(%s=%s)(objectClass=%s))", attribute, ldap.EscapeFilter(wanted), class)
}

// groupsWithMember finds the groups that list the user's DN.
func (d directory) groupsWithMember(conn *ldap.Conn, name string) (groups []string, err error) {
	users, err := search(conn, d.BaseDN, ldap.ScopeWholeSubtree, classFilter(d.PersonClass, d.AccountAttribute, name), "1.1")
	if len(users) != 1 {
		return nil, err
	}
	found, err := search(conn, d.BaseDN, ldap.ScopeWholeSubtree, classFilter(d.GroupClass, "member", users[0].DN), "cn")
	for _, group := range found {
		groups = append(groups, group.GetEqualFoldAttributeValue("cn"))
	}
	return groups, err
}

// filteredGroups finds, among those of group_filter, the groups that name the user.
func (d directory) filteredGroups(conn *ldap.Conn, name string) (groups []string, err error) {
	found, err := search(conn, d.GroupBaseDN, ldap.ScopeWholeSubtree, d.fill(d.GroupFilter, ldap.EscapeFilter(name)), d.AccountAttribute, d.GroupAttribute)
	for _, group := range found {
		members := slices.Concat(group.GetEqualFoldAttributeValues(d.AccountAttribute), group.GetEqualFoldAttributeValues(d.GroupAttribute))
		if slices.ContainsFunc(members, func(member string) bool { return shortName(member) == name }) {
			groups = append(groups, shortName(group.DN))
		}
	}
	return groups, err
}

// posixGroups finds the groups that name the user, and those that the user's own entry names.
func (d directory) posixGroups(conn *ldap.Conn, name string) (groups []string, err error) {
	base := d.BaseDN
	if d.GroupOU != "" {
		base = "ou=" + d.GroupOU + "," + base
	}
	found, err := search(conn, base, ldap.ScopeWholeSubtree, classFilter(d.GroupClass, d.AccountAttribute, name), d.AccountAttribute, d.GroupAttribute, "cn")
	for _, entry := range found {
		isPerson := slices.Contains([]string{"uid", "samaccountname", "cn"}, strings.ToLower(d.AccountAttribute))
		if !isPerson && slices.Contains(entry.GetEqualFoldAttributeValues(d.AccountAttribute), name) { // a person's cn is no group
			groups = append(groups, entry.GetEqualFoldAttributeValue("cn"))
		}
		if shortName(entry.DN) == name {
			for _, dn := range entry.GetEqualFoldAttributeValues(d.GroupAttribute) {
				groups = append(groups, shortName(dn))
			}
		}
	}
	return groups, err
}

// shortName returns the first value of a DN, or a text that is no DN as it is.
func shortName(text string) string {
	dn, err := ldap.ParseDN(text)
	if err != nil || len(dn.RDNs) == 0 {
		return text
	}
	return dn.RDNs[0].Attributes[0].Value
}

// Expand replaces each target ldap(DN) with a list of the computers under that DN.
func (d directory) Expand(ctx context.Context, rules auth.Rules) (auth.Rules, error) {
	var expanded auth.Rules
	for _, entry := range rules {
		sole, _ := value.Sole(entry)
		base, inDirectory := strings.CutPrefix(value.Str(sole.Key), "ldap(")
		if !inDirectory {
			expanded = append(expanded, entry)
			continue
		}
		ids, err := d.computers(ctx, strings.TrimSuffix(base, ")"))
		if err != nil {
			return nil, err
		}
		if len(ids) > 0 {
			expanded = append(expanded, value.DictOf("L@"+strings.Join(ids, ","), sole.Value))
		}
	}
	return expanded, nil
}

func (d directory) computers(ctx context.Context, base string) (ids []string, err error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	conn, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := d.bindOwn(conn); err != nil {
		return nil, err
	}
	found, err := search(conn, base, ldap.ScopeWholeSubtree, "objectClass=computer", "cn")
	for _, computer := range found {
		id := strings.ToLower(computer.GetEqualFoldAttributeValue("cn"))
		if i := slices.IndexFunc(d.StripDomains, func(domain string) bool { return strings.HasSuffix(id, domain) }); i >= 0 {
			id = strings.TrimSuffix(id, d.StripDomains[i])
		}
		if words := strings.Fields(id); len(words) == 1 && words[0] == id && !strings.Contains(id, ",") { // or it would be more than one id
			ids = append(ids, id)
		}
	}
	return ids, err
}
