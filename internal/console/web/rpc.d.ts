// Written by `go run ./docs/generate` from the declarations of the RPC's methods.

export interface List<T> { count: number; limit: number; results: Array<T> }
export interface Account { uuid: string; config_name: string; username: string; disabled: boolean; roles: Array<string>; groups: Array<string>; external_groups: Array<string>; last_login: string | null; one_time_until: string | null }
export interface Arguments { arg?: Array<unknown>; kwarg?: Record<string, unknown> }
export interface Delivery { master_id: string; stage: string; success: boolean; error: string }
export interface FunctionHelp { name: string; summary: string; example: string; params: Array<Param>; rest: boolean; extra: boolean }
export interface FunctionName { name: string; summary: string }
export interface Grant { discover: boolean; read: boolean; write: boolean; delete: boolean }
export interface Group { uuid: string; name: string; desc: string; roles: Array<string>; links: Array<GroupLink> }
export interface GroupLink { config_name: string; external_group: string }
export interface Identity { uuid: string; name: string; username: string; config_name: string; superuser: boolean; perms: Array<string>; roles: Array<Role> }
export interface Job { jid: string; cmd: string; fun: string; arguments: string; tgt: Record<string, Target>; user: string; start_time: string | null; user_uuid: string; job_uuid: string; tgt_uuid: string; sched_uuid: string; state: "queued" | "running" | "stopped" | "completed_failures" | "completed_missing_returns" | "completed_all_successful"; pending: number; succeeded: number; changed: number; failed: number; not_connected: number; lost: number }
export interface JobDetails { jid: string; cmd: string; fun: string; arguments: string; tgt: Record<string, Target>; user: string; start_time: string | null; user_uuid: string; job_uuid: string; tgt_uuid: string; sched_uuid: string; state: "queued" | "running" | "stopped" | "completed_failures" | "completed_missing_returns" | "completed_all_successful"; pending: number; succeeded: number; changed: number; failed: number; not_connected: number; lost: number; masters: Array<Delivery> }
export interface JobNews { job: JobDetails; results: Array<Result> }
export interface KeyChange { jid: string; master_id: string; stage: string; success: boolean; error: string }
export interface Link { chain: string; seq: number; time: string | null; kind: string; user: string; via: string; address: string; action: string; target: string; arguments: string; jid: string; outcome: string; detail: string; master: string; previous: string }
export interface Master { master_id: string; key_state: string; fingerprint: string; refused_fingerprint: string; version: string; brine: boolean; last_seen: string | null; nodegroups: Array<string>; connected: boolean }
export interface MethodInfo { summary: string; permission: string; changes: boolean; feed: boolean; params: Array<Param> }
export interface Minion { master_id: string; minion_id: string; key_state: string; presence: string; fingerprint: string; last_seen: string | null; facts: Record<string, unknown> }
export interface MinionCount { master_id: string; key_state: string; presence: string; count: number }
export interface MinionDetails { master_id: string; minion_id: string; key_state: string; presence: string; fingerprint: string; last_seen: string | null; facts: Record<string, unknown>; grains: Record<string, unknown> }
export interface NewToken { uuid: string; user_uuid: string; kind: string; name: string; created: string | null; expires: string | null; token: string }
export interface Param { name: string; doc: string; default: unknown; required: boolean; keyword: boolean }
export interface PermissionInfo { name: string; meaning: string; from_role: string; within_role: boolean }
export interface Progress { state: string; function: string; number: number; total: number }
export interface Result { jid: string; master_id: string; minion_id: string; outcome: "pending" | "succeeded" | "changed" | "failed" | "not_connected" | "lost"; time: string | null; retcode: number; states_passed: number; states_changed: number; states_failed: number; progress: Progress | null; size: number; fun: string; masked: boolean; return?: unknown }
export interface Rights { perms: Array<string>; masters: Array<string>; targets: Array<string>; functions: Array<string>; sls: Array<string>; runners: Array<string>; wheel: Array<string> }
export interface Role { uuid: string; name: string; desc: string; rights: Rights; builtin: boolean }
export interface SaltEvent { seq: number; master_id: string; minion_id: string; time: string | null; tag: string; data: Record<string, unknown> }
export interface SavedTarget { uuid: string; owner_uuid: string; name: string; desc: string; tgt: Record<string, Target>; revision: number; rights: Array<string> }
export interface Stopped { jid: string }
export interface Suggestion { text: string; count: number }
export interface Target { tgt: string; tgt_type: string }
export interface Token { uuid: string; user_uuid: string; kind: string; name: string; created: string | null; expires: string | null }
export interface Trimmed { jobs: number; events: number }

export interface Methods {
  /** Delete old jobs and events now. */
  "admin.trim_database": { args: { jobs?: number | null; events?: number | null }; result: Trimmed };
  /** Describe every method, by resource and name. */
  "api.discover": { args: Record<string, never>; result: Record<string, Record<string, MethodInfo>> };
  /** Give the versions of the console's parts. */
  "api.get_versions": { args: Record<string, never>; result: Record<string, string> };
  /** Give up to 100,000 records as the text of a CSV file, the oldest first. */
  "audit.export_csv": { args: { user?: string; kind?: string; outcome?: string; search?: string; since?: string; until?: string }; result: string };
  /** List records, the newest first. count goes no further than one past this page. */
  "audit.get_records": { args: { user?: string; kind?: string; outcome?: string; search?: string; since?: string; until?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Link> };
  /** Make an API token with one's own rights. It is shown only now. */
  "auth.create_token": { args: { name: string; days?: number }; result: NewToken };
  /** Delete a group. */
  "auth.delete_group": { args: { group_name: string }; result: Record<string, never> };
  /** Undo that. */
  "auth.delete_group_link": { args: { group_name: string; config_name: string; external_group: string }; result: Record<string, never> };
  /** Delete a role that nobody has. */
  "auth.delete_role": { args: { role_name: string }; result: Record<string, never> };
  /** End a session or an API token. Another's needs metadata-auth-write. */
  "auth.delete_token": { args: { uuid: string }; result: Record<string, never> };
  /** Delete a user. To keep out one of a directory, disable them instead. */
  "auth.delete_user": { args: { username: string; config_name?: string }; result: Record<string, never> };
  /** List the groups. */
  "auth.get_all_groups": { args: { page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Group> };
  /** List the roles. */
  "auth.get_all_roles": { args: { page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Role> };
  /** List the users. Those of a directory appear at their first login. */
  "auth.get_all_users": { args: { page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Account> };
  /** List the permissions that a role can have. */
  "auth.get_permissions": { args: Record<string, never>; result: Array<PermissionInfo> };
  /** Give one role. */
  "auth.get_role": { args: { role_name: string }; result: Role };
  /** Name the roles, with which saved objects can be shared. */
  "auth.get_role_names": { args: Record<string, never>; result: Array<string> };
  /** List one's sessions and API tokens, the newest first. */
  "auth.get_tokens": { args: { all_users?: boolean; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Token> };
  /** Make a group, or replace its description and roles. Gives its UUID. */
  "auth.save_group": { args: { group_name: string; roles?: Array<string>; desc?: string }; result: string };
  /** Give a group's roles to the members of a directory's group. */
  "auth.save_group_link": { args: { group_name: string; config_name: string; external_group: string }; result: Record<string, never> };
  /** Make a role, or replace all of it. Gives its UUID. */
  "auth.save_role": { args: { role_name: string; perms?: Array<string>; desc?: string; targets?: Array<string>; masters?: Array<string> | null; functions?: Array<string>; sls?: Array<string> | null; runners?: Array<string>; wheel?: Array<string> }; result: string };
  /** Make a user, or change what is given. Gives their UUID. */
  "auth.save_user": { args: { username: string; config_name?: string; password?: string; roles?: Array<string> | null; groups?: Array<string> | null; disabled?: boolean | null; one_time?: boolean }; result: string };
  /** Say who is calling, with their roles and permissions. */
  "auth.whoami": { args: Record<string, never>; result: Identity };
  /** Give one job, and how it went to its masters. */
  "cmd.get_cmd_details": { args: { jid: string }; result: JobDetails };
  /** Give each job's state, or not_found. */
  "cmd.get_cmd_status": { args: { jids: Array<string> }; result: Array<string> };
  /** List jobs, the newest first. */
  "cmd.get_cmds": { args: { jid?: string; state?: Array<string>; cmd?: string; fun?: string; user?: string; job_uuid?: string; tgt_uuid?: string; sched_uuid?: string; minion_id?: string; since?: string; until?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Job> };
  /** Describe one, with its arguments. */
  "cmd.get_function": { args: { fun: string; cmd?: string }; result: FunctionHelp };
  /** Name the built-in functions of a kind. */
  "cmd.get_functions": { args: { cmd?: string }; result: Array<FunctionName> };
  /** Run a function. Gives the jid at once. */
  "cmd.route_cmd": { args: { cmd?: string; fun: string; tgt?: Record<string, Target>; arg?: Arguments; tgt_uuid?: string; masters?: Array<string> }; result: string };
  /** Stop a job on the minions that are at it. Another's needs cmd-stop. */
  "cmd.stop_cmd": { args: { jid: string; kill?: boolean }; result: Stopped };
  /** List events, the newest first. count stops 10,000 past the page's start. */
  "events.get_events": { args: { tag?: string; master_id?: string; minion_id?: string; since?: string; until?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<SaltEvent> };
  /** Accept a master's key. */
  "master.authenticate_master": { args: { master_id: string; fingerprint?: string }; result: Record<string, never> };
  /** Forget a master, its key and its minions. Its jobs stay. */
  "master.delete_master": { args: { master_id: string; fingerprint?: string }; result: Record<string, never> };
  /** List the masters, with the state of their keys. */
  "master.get_masters": { args: { page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Master> };
  /** Reject a master's key. */
  "master.reject_master": { args: { master_id: string; fingerprint?: string }; result: Record<string, never> };
  /** Suggest up to 1000 names of grains, the commonest first. */
  "minions.get_grain_names": { args: { prefix?: string }; result: Array<Suggestion> };
  /** Suggest up to 1000 values of a grain, the commonest first. */
  "minions.get_grain_values": { args: { name: string; prefix?: string }; result: Array<Suggestion> };
  /** Give one minion, with its grains. */
  "minions.get_minion_details": { args: { master_id: string; minion_id: string }; result: MinionDetails };
  /** List minions' keys. */
  "minions.get_minion_key_state": { args: { master_id?: string; search?: string; key_state?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Minion> };
  /** Count minions by master, key state and presence. */
  "minions.get_minion_presence": { args: Record<string, never>; result: Array<MinionCount> };
  /** List minions, by id. */
  "minions.get_minions": { args: { search?: string; grains?: Array<string>; master_id?: string; key_state?: string; presence?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Minion> };
  /** Accept, reject or delete keys. It waits 15 seconds for each master's answer. */
  "minions.set_minion_key_state": { args: { state: string; minions: [string, string][]; include_denied?: boolean }; result: Array<KeyChange> };
  /** Give all of a job's returns, keyed by minion. A second of one id is under master/id. */
  "ret.get_jid": { args: { jid: string }; result: Record<string, Result> };
  /** List a job's results by minion, or a minion's with the newest first. */
  "ret.get_returns": { args: { jid?: string; minion_id?: string; master_id?: string; outcome?: string; search?: string; full?: boolean; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Result> };
  /** Give back the message. */
  "test.echo": { args: { message?: unknown }; result: unknown };
  /** Delete a saved target. */
  "tgt.delete_target_group": { args: { tgt_uuid: string }; result: Record<string, never> };
  /** List saved targets. */
  "tgt.get_target_group": { args: { tgt_uuid?: string; name?: string; search?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<SavedTarget> };
  /** Give the roles' rights to a saved target. */
  "tgt.get_target_group_access": { args: { tgt_uuid: string }; result: Record<string, Grant> };
  /** List the accepted minions that a target matches. */
  "tgt.preview": { args: { tgt?: Record<string, Target>; tgt_uuid?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Minion> };
  /** Save a target. Gives its UUID. */
  "tgt.save_target_group": { args: { name: string; desc?: string; tgt: Record<string, Target>; tgt_uuid?: string; revision?: number }; result: string };
  /** Replace those. It is for the owner, and object-admin. */
  "tgt.save_target_group_access": { args: { tgt_uuid: string; access_payload: Record<string, Grant> }; result: Record<string, never> };
}

export interface Feeds {
  /** Send events as they come. */
  "events.follow": { args: { tag?: string; master_id?: string; minion_id?: string }; news: Array<SaltEvent> };
  /** Send a job now, and whenever it changes, with the results and progress that are new. */
  "ret.follow": { args: { jid: string }; news: JobNews };
}
