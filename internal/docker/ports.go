package docker

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// portRange reads 80 or 8000-8010.
func portRange(spelt string) (ports []string, _ error) {
	firstText, lastText, _ := strings.Cut(spelt, "-")
	first, firstErr := strconv.ParseUint(strings.TrimSpace(firstText), 10, 16)
	last, lastErr := strconv.ParseUint(strings.TrimSpace(cmp.Or(lastText, firstText)), 10, 16)
	if firstErr != nil || lastErr != nil || first > last {
		return nil, fmt.Errorf("has '%s', which is neither a port nor a range of ports", spelt)
	}
	for port := first; port <= last; port++ {
		ports = append(ports, strconv.FormatUint(port, 10))
	}
	return ports, nil
}

// containerPorts reads a range with perhaps a protocol, and names its ports as the API does: 80/tcp.
func containerPorts(spelt string) ([]string, error) {
	numbers, protocol, _ := strings.Cut(spelt, "/")
	ports, err := portRange(numbers)
	for i := range ports {
		ports[i] += "/" + strings.ToLower(cmp.Or(protocol, "tcp"))
	}
	return ports, err
}

func exposedPorts(v value.Value) (value.Value, error) {
	set := value.NewDict(0)
	for _, item := range Items(v) {
		if pair, ok := value.Sequence(item); ok && len(pair) == 2 {
			item = value.Str(pair[0]) + "/" + value.Str(pair[1])
		}
		ports, err := containerPorts(value.Str(item))
		if err != nil {
			return nil, err
		}
		for _, port := range ports {
			set.Set(port, value.NewDict(0))
		}
	}
	return set, nil
}

// portBindings reads [[address:]host port:]container port, or docker-py's mapping from container ports.
func portBindings(v value.Value) (value.Value, error) {
	all := value.NewDict(0)
	for _, item := range Items(v) {
		if mapped := AsDict(item); mapped != nil {
			if err := bindMapped(all, mapped); err != nil {
				return nil, err
			}
			continue
		}
		host, container := cutLast(value.Str(item))
		address, hostPorts := cutLast(host)
		if n, ok := item.(int); ok && n > 65535 {
			return nil, fmt.Errorf("has the number %d, which is how YAML reads a pair such as 2222:22: put it in quotes", n)
		}
		if err := bindPorts(all, strings.Trim(address, "[]"), hostPorts, container); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func cutLast(text string) (before, after string) {
	i := strings.LastIndexByte(text, ':')
	return text[:max(i, 0)], text[i+1:]
}

func bindMapped(all, given *value.Dict) error {
	for container, hosts := range given.All() {
		list, several := value.Sequence(hosts)
		if !several || len(list) > 0 && checkAddress(value.Str(list[0])) == nil {
			list = []value.Value{hosts}
		}
		for _, host := range list {
			var address string
			if d := AsDict(host); d != nil {
				address, host = d.Text("HostIp"), d.Get("HostPort")
			} else if pair, ok := value.Sequence(host); ok && len(pair) > 0 {
				address, host = value.Str(pair[0]), append(pair[1:len(pair):len(pair)], nil)[0]
			}
			if err := bindPorts(all, address, value.Str(cmp.Or[value.Value](host, "")), value.Str(container)); err != nil {
				return err
			}
		}
	}
	return nil
}

func bindPorts(all *value.Dict, address, host, container string) error {
	inner, err := containerPorts(container)
	outer := make([]string, len(inner))
	if err == nil && host != "" {
		outer, err = portRange(host)
	}
	if err != nil {
		return err
	}
	if len(outer) != len(inner) {
		return fmt.Errorf("binds the host's ports %s to the container's %s, which are not as many", host, container)
	}
	for i, port := range inner {
		all.Set(port, value.NewList(append(value.Listed(all.Get(port)), value.DictOf("HostIp", address, "HostPort", outer[i]))...))
	}
	return nil
}
