package master

// Secrecy says who may see a function's arguments and result, besides its caller.
type Secrecy int

// The degrees of Secrecy.
const (
	Public   Secrecy = iota
	Unstored         // the bus, which is how some callers get an answer, but not the store
	Withheld         // nobody: they are credentials
)

// SecrecyOf returns that of a runner or a wheel function.
func SecrecyOf(function string) Secrecy {
	switch function {
	case "vault.generate_token", "auth.mk_token", "auth.del_token":
		return Withheld
	case "audit.export", "audit.list", "cache.pillar", "config.get", "config.update_config", "config.values", "event.replay", "key.gen", "key.gen_accept",
		"pillar.show_pillar", "pillar_roots.read", "pillar_roots.write", "salt.cmd", "sdb.get", "test.get_opts":
		return Unstored
	}
	return Public
}
