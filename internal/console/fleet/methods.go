package fleet

import (
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/rpc"
)

// Methods declares the resources master, minions, tgt, cmd, ret, events and admin.
func (f *Fleet) Methods() []rpc.Method {
	return []rpc.Method{
		rpc.Reading("master.get_masters", access.MasterRead, f.listMasters, "List the masters, with the state of their keys."),
		rpc.Changing("master.authenticate_master", access.MasterWrite, f.settingMasterKey(accepted), "Accept a master's key."),
		rpc.Changing("master.reject_master", access.MasterWrite, f.settingMasterKey(rejected), "Reject a master's key."),
		rpc.Changing("master.delete_master", access.MasterWrite, f.deleteMaster, "Forget a master, its key and its minions. Its jobs stay."),

		rpc.Reading("minions.get_minions", access.MinionRead, viewing(f, view.minions), "List minions, by id."),
		rpc.Reading("minions.get_minion_details", access.MinionRead, viewing(f, view.minion), "Give one minion, with its grains."),
		rpc.Reading("minions.get_minion_presence", access.MinionRead, viewing(f, view.presence), "Count minions by master, key state and presence."),
		rpc.Reading("minions.get_grain_names", access.MinionRead, viewing(f, view.grainNames), "Suggest up to 1000 names of grains, the commonest first."),
		rpc.Reading("minions.get_grain_values", access.MinionRead, viewing(f, view.grainValues), "Suggest up to 1000 values of a grain, the commonest first."),
		rpc.Reading("minions.get_minion_key_state", access.MinionRead, viewing(f, view.keys), "List minions' keys."),
		rpc.Changing("minions.set_minion_key_state", access.MinionKeyWrite, f.setKeys, "Accept, reject or delete keys. It waits 15 seconds for each master's answer."),

		rpc.Reading("tgt.get_target_group", access.TargetRead, f.targets, "List saved targets."),
		rpc.Changing("tgt.save_target_group", access.TargetWrite, f.saveTarget, "Save a target. Gives its UUID."),
		rpc.Changing("tgt.delete_target_group", access.TargetDelete, f.deleteTarget, "Delete a saved target."),
		rpc.Reading("tgt.get_target_group_access", access.TargetRead, f.targetGrants, "Give the roles' rights to a saved target."),
		rpc.Changing("tgt.save_target_group_access", access.TargetWrite, f.setTargetGrants, "Replace those. It is for the owner, and object-admin."),
		rpc.Reading("tgt.preview", access.MinionRead, viewing(f, view.preview), "List the accepted minions that a target matches."),

		rpc.Changing("cmd.route_cmd", access.CmdRun, f.route, "Run a function. Gives the jid at once.").Withholding("arg"),
		rpc.Reading("cmd.get_cmds", access.CmdRead, f.Jobs, "List jobs, the newest first."),
		rpc.Reading("cmd.get_cmd_status", access.CmdRead, viewing(f, view.jobStates), "Give each job's state, or not_found."),
		rpc.Reading("cmd.get_cmd_details", access.CmdRead, viewing(f, view.jobDetails), "Give one job, and how it went to its masters."),
		rpc.Changing("cmd.stop_cmd", access.CmdRead, viewing(f, view.stop), "Stop a job on the minions that are at it. Another's needs cmd-stop."),
		rpc.Reading("cmd.get_functions", access.Anyone, f.functions, "Name the built-in functions of a kind."),
		rpc.Reading("cmd.get_function", access.Anyone, f.function, "Describe one, with its arguments."),
		rpc.Reading("cmd.parse_arguments", access.Anyone, parseArguments, "Read a line of arguments as the command salt does.").Withholding("line"),

		rpc.Reading("ret.get_returns", access.ReturnerRead, f.Results, "List a job's results by minion, or a minion's with the newest first."),
		rpc.Reading("ret.get_jid", access.ReturnerRead, viewing(f, view.resultsByMinion), "Give all of a job's returns, keyed by minion. A second of one id is under master/id."),
		rpc.Feed("ret.follow", access.ReturnerRead, FromMasters, viewing(f, view.followJob), "Send a job now, and whenever it changes, with the results and progress that are new."),

		rpc.Reading("events.get_events", access.EventRead, viewing(f, view.events), "List events, the newest first. count stops 10,000 past the page's start."),
		rpc.Feed("events.follow", access.EventRead, FromMasters, f.followEvents, "Send events as they come."),

		rpc.Changing("admin.trim_database", access.DatabaseTrim, f.trimDatabase, "Delete old jobs and events now."),
	}
}
