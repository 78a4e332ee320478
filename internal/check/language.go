package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/jinja"
	"github.com/brine-project/brine/internal/jinja/library"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/render/filters"
	"github.com/brine-project/brine/internal/value"
)

// pureAdditions are those of Salt's filters, tests and globals that depend on nothing but their arguments.
// Jinja's own all do.
const pureAdditions = `
	append_dict_key_value extend_dict_key_value set_dict_key_value update_dict_key_value compare_dicts
	json_decode_dict json_decode_list json_encode_dict json_encode_list json_query traverse
	base64_decode base64_encode hmac hmac_compute md5 sha1 sha256 sha512 uuid
	avg compare_lists exactly_n_true exactly_one_true flatten is_iter is_list max min sequence sorted_ignorecase
	substring_in_list unique difference intersect union symmetric_difference
	is_ip is_ipv4 is_ipv6 ipaddr ipv4 ipv6 filter_by_networks ip_host ipwrap mac_str_to_bytes network_hosts network_size
	combinations combinations_with_replacement permutations compress product zip zip_longest
	check_whitelist_blacklist regex_escape regex_match regex_replace regex_search
	dict_to_sls_yaml_params json load_json load_text load_yaml python tojson xml yaml yaml_dquote yaml_encode yaml_squote
	contains_whitespace human_to_bytes is_hex method_call mysql_to_dict path_join quote skip str_to_num
	to_bool to_bytes to_camelcase to_num to_snake_case
	list match odict raise`

// newLanguage returns Salt's Jinja, in which all that is not known to be pure gives an unknown value.
func newLanguage(a *analyst) *jinja.Language {
	language, plain, pure := filters.Language(), library.New(), strings.Fields(pureAdditions)
	standIn := func(name string) *py.Builtin {
		return py.Named(name, "* **", func(*py.Call) value.Value { return a.unknown() })
	}
	lib := language.Library
	restrict(lib.Filters, slices.AppendSeq(pure, maps.Keys(plain.Filters)), standIn)
	restrict(lib.Tests, slices.AppendSeq(pure, maps.Keys(plain.Tests)), standIn)
	restrict(lib.Globals, slices.AppendSeq(pure, maps.Keys(plain.Globals)), func(name string) value.Value { return standIn(name) })
	language.Analyst = a
	return language
}

func restrict[T any](table map[string]T, allowed []string, standIn func(name string) T) {
	for name := range table {
		if !slices.Contains(allowed, name) {
			table[name] = standIn(name)
		}
	}
}
