package fn

// Docs returns a maker of the Docs of a module's execution functions. Its call is what follows "module." on a command line.
func Docs(module string) func(summary, call string) Doc {
	return func(summary, call string) Doc {
		return Doc{Summary: summary, Example: "salt '*' " + module + "." + call}
	}
}

// StateDocs is Docs for state functions. Each argument is written as in YAML: "port: 22".
func StateDocs(module string) func(summary, id, function string, arguments ...string) Doc {
	return func(summary, id, function string, arguments ...string) Doc {
		example := id + ":\n  " + module + "." + function
		if len(arguments) > 0 {
			example += ":"
		}
		for _, argument := range arguments {
			example += "\n    - " + argument
		}
		return Doc{Summary: summary, Example: example}
	}
}

// RunnerDocs is Docs for runners.
func RunnerDocs(module string) func(summary, call string) Doc {
	return func(summary, call string) Doc {
		return Doc{Summary: summary, Example: "salt-run " + module + "." + call}
	}
}

// WheelDocs is Docs for wheel functions.
func WheelDocs(module string) func(summary, call string) Doc {
	return func(summary, call string) Doc {
		return Doc{Summary: summary, Example: "salt-run salt.cmd saltutil.wheel " + module + "." + call}
	}
}
