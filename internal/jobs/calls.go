package jobs

import (
	"cmp"
	"errors"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// keywordMark is the key that tells a map of keyword arguments from a positional argument.
const keywordMark = "__kwarg__"

// A Call is one function of a job, with its arguments as they travel.
type Call struct {
	Function string
	Args     []value.Value
}

// Calls reads the fields fun and arg of a publication. When fun is a list the
// job is compound, and its return has an entry for each function.
func Calls(load *value.Dict) (calls []Call, compound bool, err error) {
	args := value.Listed(load.Get("arg"))
	if name := load.Text("fun"); name != "" {
		return []Call{{name, args}}, false, nil
	}
	names, _ := value.Sequence(load.Get("fun"))
	if len(names) == 0 {
		return nil, false, errors.New("the job names no function")
	}
	if len(args) != len(names) {
		return nil, false, errors.New("a job of several functions needs one list of arguments for each")
	}
	for i, name := range names {
		text, ok := name.(string)
		if !ok {
			return nil, false, errors.New("a function's name must be text")
		}
		calls = append(calls, Call{text, value.Listed(args[i])})
	}
	return calls, true, nil
}

// FunctionNames returns the function of a publication or return; several are joined by commas.
func FunctionNames(load *value.Dict) string {
	var names []string
	for _, name := range value.Listed(load.Get("fun")) {
		names = append(names, value.Str(name))
	}
	return strings.Join(names, ",")
}

// Pack returns args as they travel: the keywords come last, in one marked map.
func Pack(args bind.Args) *value.List {
	packed := value.NewList()
	packed.Append(args.Positional...)
	if args.Keywords.Len() > 0 {
		keywords := value.DictOf(keywordMark, true)
		keywords.Update(args.Keywords)
		packed.Append(keywords)
	}
	return packed
}

// Unpack undoes Pack. Other clients send a keyword as the text "name=value":
// parse reads a text, and gives a keyword if it is one.
func Unpack(packed []value.Value, parse func(word string) *value.Dict) bind.Args {
	args := bind.Args{Keywords: value.NewDict(0)}
	for _, item := range packed {
		var keywords *value.Dict
		switch item := item.(type) {
		case string:
			keywords = parse(item)
		case *value.Dict:
			if item.Get(keywordMark) == true {
				keywords = item
			}
		}
		if keywords.Len() == 0 {
			args.Positional = append(args.Positional, item)
		}
		args.Keywords.Update(keywords)
	}
	args.Keywords.Delete(keywordMark)
	return args
}

// RetcodeOf returns the exit status of a function that has just given result. It also
// takes the result at its word when that says, under "result" or "success", that it failed.
func RetcodeOf(job *fn.Job, result value.Value) int {
	fields, _ := result.(*value.Dict)
	for _, name := range []string{"result", "success"} {
		if v, ok := fields.Lookup(name); ok && !value.Truthy(v) {
			return cmp.Or(job.Retcode(), 1)
		}
	}
	return job.Retcode()
}

// Retcode returns the exit status of a return: for a compound job the first that
// is not 0, and 1 if one of its functions failed without any.
func Retcode(ret *value.Dict) int {
	for _, code := range each(ret.Get("retcode")) {
		if n, _ := code.(int); n != 0 {
			return n
		}
	}
	if _, single := ret.Get("success").(bool); !single && value.Contains(each(ret.Get("success")), false) {
		return 1
	}
	return 0
}

// each returns a field of a return for each of its functions.
func each(field value.Value) []value.Value {
	byName, ok := field.(*value.Dict)
	if !ok {
		return value.Listed(field)
	}
	var all []value.Value
	for _, v := range byName.All() {
		all = append(all, v)
	}
	return all
}
