// Written by `go run ./docs/generate` from the declarations of the RPC's methods.

export interface List<T> { count: number; limit: number; results: Array<T> }
export interface Account { uuid: string; config_name: string; username: string; disabled: boolean; roles: Array<string>; groups: Array<string>; external_groups: Array<string>; last_login: string | null; one_time_until: string | null }
export interface Arguments { arg?: Array<unknown>; kwarg?: Record<string, unknown> }
export interface Assessment { master_id: string; minion_id: string; profile: string; time: string | null; jid: string; status: "compliant" | "failing" | "not_assessed"; error: string; checks: number; failed: number; findings: Array<CheckResult> }
export interface Check { name: string; title: string; cis: string; manual: string }
export interface CheckResult { name: string; title: string; cis: string; manual: string; status: string; detail: string }
export interface Delivery { master_id: string; stage: string; success: boolean; error: string }
export interface Deviation { state: string; status: string; since: string; comment: string }
export interface Device { name: string; kind: "proxy" | "nornir" | "nornir_host"; master_id: string; minion_id: string; presence: string; os: string; vendor: string; model: string; serial: string; version: string; host: string; hostname: string }
export interface Drift { master_id: string; minion_id: string; time: string | null; status: "in_line" | "no_runs" | "out_of_line"; since: string; jid: string; states: Array<Deviation> }
export interface Edition { revision: number; author: string; time: string | null; comment: string; deleted: boolean; size: number; contents: string }
export interface Export { filename: string; content_type: string; contents: string }
export interface FileEntry { uuid: string; saltenv: string; path: string; revision: number; author: string; time: string | null; comment: string; deleted: boolean; size: number }
export interface FileText { uuid: string; saltenv: string; path: string; revision: number; author: string; time: string | null; comment: string; deleted: boolean; size: number; contents: string }
export interface Finding { file: string; line: number; column?: number; kind: string; message: string; hint?: string; via?: Array<string>; systems?: Array<string> }
export interface Findings { findings: Array<Finding>; skipped: Array<string> }
export interface Firing { sched_uuid: string; time: string | null; status: "sending" | "sent" | "skipped" | "missed" | "refused"; jid: string; detail: string }
export interface FunctionHelp { name: string; summary: string; example: string; params: Array<Param>; rest: boolean; extra: boolean }
export interface FunctionName { name: string; summary: string }
export interface Grant { discover: boolean; read: boolean; write: boolean; delete: boolean }
export interface Group { uuid: string; name: string; desc: string; roles: Array<string>; links: Array<GroupLink> }
export interface GroupLink { config_name: string; external_group: string }
export interface Identity { uuid: string; name: string; username: string; config_name: string; superuser: boolean; perms: Array<string>; roles: Array<Role> }
export interface Input { name: string; label?: string; type: "text" | "number" | "boolean" | "choice"; choices?: Array<string>; default: unknown; required?: boolean; pillar?: boolean }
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
export interface Patch { uuid: string; user_uuid: string; user: string; start_time: string | null; packages: Array<string>; minions: number; batches: number; done: number; state: "running" | "completed" | "failed" | "stopped"; error: string }
export interface PatchBatch { number: number; tgt: Record<string, Target>; jid: string; state: string }
export interface PendingPackage { package: string; minions: number; version: string; versions: number }
export interface PermissionInfo { name: string; meaning: string; from_role: string; within_role: boolean }
export interface Pillar { uuid: string; owner_uuid: string; name: string; desc: string; tgt_uuids: Array<string>; revision: number; rights: Array<string> }
export interface PillarText { uuid: string; owner_uuid: string; name: string; desc: string; tgt_uuids: Array<string>; revision: number; rights: Array<string>; version: Edition }
export interface Plan { uuid: string; name: string; desc: string; proposer_uuid: string; proposer: string; proposed: string | null; jid: string; tgt: Record<string, Target>; sls: Array<string>; saltenv: string; state: "planning" | "unplanned" | "proposed" | "withdrawn" | "rejected" | "applying" | "applied" | "failed"; minions: number; changing: number; reviewer_uuid: string; reviewer: string; reviewed: string | null; comment: string; batch: string; batch_wait: number }
export interface PlanChange { sls: string; id: string; function: string; name: string; at: string; comment: string; changes: Record<string, unknown>; fails: boolean; unpredicted: boolean }
export interface PlanDetails { uuid: string; name: string; desc: string; proposer_uuid: string; proposer: string; proposed: string | null; jid: string; tgt: Record<string, Target>; sls: Array<string>; saltenv: string; state: "planning" | "unplanned" | "proposed" | "withdrawn" | "rejected" | "applying" | "applied" | "failed"; minions: number; changing: number; reviewer_uuid: string; reviewer: string; reviewed: string | null; comment: string; batch: string; batch_wait: number; may_review: boolean; masked: boolean; groups: Array<PlanGroup>; statuses: Array<PlanMinion>; faults: Array<PlanFault> }
export interface PlanFault { master_id: string; minion_id: string; reason: string }
export interface PlanGroup { master_id: string; minions: Array<string>; changes: Array<PlanChange> }
export interface PlanMinion { master_id: string; minion_id: string; status: "planned" | "applied" | "failed" | "stale" | "silent" | "skipped"; jid: string; differences: Array<string> }
export interface Point { time: string | null; jobs: number; failed_jobs: number; failed_returns: number; present: number; absent: number; drifted: number; minions: number }
export interface Progress { state: string; function: string; number: number; total: number }
export interface Result { jid: string; master_id: string; minion_id: string; outcome: "pending" | "succeeded" | "changed" | "failed" | "not_connected" | "lost"; time: string | null; retcode: number; states_passed: number; states_changed: number; states_failed: number; progress: Progress | null; size: number; fun: string; masked: boolean; return?: unknown }
export interface Rights { perms: Array<string>; masters: Array<string>; targets: Array<string>; functions: Array<string>; sls: Array<string>; runners: Array<string>; wheel: Array<string> }
export interface Role { uuid: string; name: string; desc: string; rights: Rights; builtin: boolean }
export interface SaltEvent { seq: number; master_id: string; minion_id: string; time: string | null; tag: string; data: Record<string, unknown> }
export interface SavedJob { uuid: string; owner_uuid: string; name: string; revision: number; desc: string; cmd: string; fun: string; tgt: Record<string, Target>; tgt_uuid: string; masters: Array<string>; inputs: Array<Input>; arg: Arguments; rights: Array<string> }
export interface SavedTarget { uuid: string; owner_uuid: string; name: string; desc: string; tgt: Record<string, Target>; revision: number; rights: Array<string> }
export interface Scan { master_id: string; minion_id: string; time: string | null; jid: string; error: string; updates: number }
export interface Schedule { uuid: string; owner_uuid: string; owner: string; name: string; revision: number; enabled: boolean; schedule: Timing; saved: string | null; next_time: string | null; job_uuid: string; tgt_uuid: string; tgt: Record<string, Target>; inputs: Record<string, unknown>; last: Firing | null; rights: Array<string> }
export interface Series { step_seconds: number; points: Array<Point> }
export interface Stopped { jid: string }
export interface Suggestion { text: string; count: number }
export interface Summary { masters: number; connected_masters: number; minions: number; present: number; absent: number; pending_keys: number; jobs: number; failed_jobs: number; running_jobs: number; proposed_plans: number; drifted: number; noncompliant: number; outdated: number }
export interface Target { tgt: string; tgt_type: string }
export interface Timing { seconds?: number; at?: string; days?: Array<string>; once?: string; cron?: string; timezone?: string; after?: string; until?: string; splay?: number; maxrunning?: number }
export interface Token { uuid: string; user_uuid: string; kind: string; name: string; created: string | null; expires: string | null }
export interface Trimmed { jobs: number; events: number }
export interface Update { master_id: string; minion_id: string; package: string; version: string }
export interface Version { revision: number; author: string; time: string | null; comment: string; deleted: boolean; size: number }
export interface VersionCount { brineversion: string; saltversion: string; os: string; osrelease: string; minions: number }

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
  "auth.save_group": { args: { group_name: string; roles?: Array<string>; desc?: string; only_new?: boolean }; result: string };
  /** Give a group's roles to the members of a directory's group. */
  "auth.save_group_link": { args: { group_name: string; config_name: string; external_group: string }; result: Record<string, never> };
  /** Make a role, or replace all of it. Gives its UUID. */
  "auth.save_role": { args: { role_name: string; perms?: Array<string>; desc?: string; targets?: Array<string>; masters?: Array<string> | null; functions?: Array<string>; sls?: Array<string> | null; runners?: Array<string>; wheel?: Array<string>; only_new?: boolean }; result: string };
  /** Make a user, or change what is given. Gives their UUID. */
  "auth.save_user": { args: { username: string; config_name?: string; password?: string; roles?: Array<string> | null; groups?: Array<string> | null; disabled?: boolean | null; one_time?: boolean; only_new?: boolean }; result: string };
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
  /** Read a line of arguments as the command salt does. */
  "cmd.parse_arguments": { args: { line?: string }; result: Arguments };
  /** Run a function. Gives the jid at once. */
  "cmd.route_cmd": { args: { cmd?: string; fun: string; tgt?: Record<string, Target>; arg?: Arguments; tgt_uuid?: string; masters?: Array<string> }; result: string };
  /** Stop a job on the minions that are at it. Another's needs cmd-stop. */
  "cmd.stop_cmd": { args: { jid: string; kill?: boolean }; result: Stopped };
  /** List the proxy minions, and the hosts of Nornir's. */
  "devices.get_devices": { args: { search?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Device> };
  /** List events, the newest first. count stops 10,000 past the page's start. */
  "events.get_events": { args: { tag?: string; master_id?: string; minion_id?: string; since?: string; until?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<SaltEvent> };
  /** Give the findings of brine check for an environment, with a draft in place of one file. */
  "fs.check": { args: { saltenv?: string; path?: string; contents?: string }; result: Findings };
  /** Delete a file. Its versions stay. */
  "fs.delete_file": { args: { file_uuid?: string; saltenv?: string; path?: string; revision?: number; comment?: string }; result: FileEntry };
  /** Tell whether a file exists. */
  "fs.file_exists": { args: { file_uuid?: string; saltenv?: string; path?: string }; result: boolean };
  /** Give a unified diff of two versions. */
  "fs.get_diff": { args: { file_uuid?: string; saltenv?: string; path?: string; revision: number; from_revision?: number }; result: string };
  /** List an environment's files, by path. */
  "fs.get_env": { args: { saltenv?: string; search?: string; deleted?: boolean; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<FileEntry> };
  /** Name the environments that have files. */
  "fs.get_envs": { args: Record<string, never>; result: Array<string> };
  /** Give a file, as it is or was. */
  "fs.get_file": { args: { file_uuid?: string; saltenv?: string; path?: string; revision?: number }; result: FileText };
  /** List a file's versions, the newest first. */
  "fs.get_history": { args: { file_uuid?: string; saltenv?: string; path?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Version> };
  /** Save an earlier version as the newest. */
  "fs.restore_file": { args: { file_uuid?: string; saltenv?: string; path?: string; from_revision: number; revision: number }; result: FileEntry };
  /** Save a file. A conflict has the other's version as detail.current. */
  "fs.save_file": { args: { saltenv?: string; path: string; contents: string; revision?: number; comment?: string }; result: FileEntry };
  /** Delete a saved job. Its schedules are refused from then on. */
  "job.delete_job": { args: { job_uuid: string }; result: Record<string, never> };
  /** Give the roles' rights to a saved job. */
  "job.get_job_access": { args: { job_uuid: string }; result: Record<string, Grant> };
  /** List saved jobs. */
  "job.get_jobs": { args: { job_uuid?: string; name?: string; search?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<SavedJob> };
  /** Run a saved job that one may read. Gives the jid at once. */
  "job.run_job": { args: { job_uuid: string; tgt_uuid?: string; tgt?: Record<string, Target>; inputs?: Record<string, unknown> }; result: string };
  /** Save a job. Gives its UUID. */
  "job.save_job": { args: { name: string; desc?: string; cmd?: string; fun: string; arg?: Arguments; masters?: Array<string>; tgt?: Record<string, Target>; tgt_uuid?: string; inputs?: Array<Input>; job_uuid?: string; revision?: number }; result: string };
  /** Replace those. It is for the owner, and object-admin. */
  "job.save_job_access": { args: { job_uuid: string; access_payload: Record<string, Grant> }; result: Record<string, never> };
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
  /** Give what is wrong with a draft, and on which line. */
  "pillar.check": { args: { pillar: string }; result: Findings };
  /** Delete a pillar document, with all its versions. */
  "pillar.delete_pillar": { args: { pillar_uuid: string }; result: Record<string, never> };
  /** Give a unified diff of two versions. */
  "pillar.get_diff": { args: { pillar_uuid: string; revision: number; from_revision?: number }; result: string };
  /** List a document's versions, the newest first. */
  "pillar.get_history": { args: { pillar_uuid: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Version> };
  /** Give a pillar document, as it is or was. */
  "pillar.get_pillar": { args: { pillar_uuid: string; revision?: number }; result: PillarText };
  /** Give the roles' rights to a pillar document. */
  "pillar.get_pillar_access": { args: { pillar_uuid: string }; result: Record<string, Grant> };
  /** List pillar documents without their text, by name, which is the order of merging. */
  "pillar.get_pillars": { args: { pillar_uuid?: string; search?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Pillar> };
  /** Save the text of an earlier version as the newest. */
  "pillar.restore_pillar": { args: { pillar_uuid: string; from_revision: number; revision: number }; result: Pillar };
  /** Save a pillar document. A conflict has the other's version as detail.current. */
  "pillar.save_pillar": { args: { pillar: unknown; pillar_type?: string; name: string; desc?: string; tgt_uuids?: Array<string>; pillar_uuid?: string; revision?: number; comment?: string }; result: Pillar };
  /** Replace those. It is for the owner, and object-admin. */
  "pillar.save_pillar_access": { args: { pillar_uuid: string; access_payload: Record<string, Grant> }; result: Record<string, never> };
  /** Approve another's plan, which is then applied as the caller. */
  "plan.approve": { args: { plan_uuid: string; comment?: string; batch?: string; batch_wait?: number }; result: Record<string, never> };
  /** Give a plan with its diffs, and each minion's status. */
  "plan.get_plan": { args: { plan_uuid: string }; result: PlanDetails };
  /** List one's own plans and those of whose minions one sees all, the newest first. */
  "plan.get_plans": { args: { plan_uuid?: string; state?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Plan> };
  /** Have the masters make a plan. It needs plan-propose or cmd-run. Gives its UUID at once. */
  "plan.propose": { args: { name: string; desc?: string; tgt?: Record<string, Target>; tgt_uuid?: string; sls?: Array<string>; saltenv?: string; new_files?: boolean }; result: string };
  /** Reject another's plan that one could approve. */
  "plan.reject": { args: { plan_uuid: string; comment?: string }; result: Record<string, never> };
  /** Take back one's own plan before it is reviewed. */
  "plan.withdraw": { args: { plan_uuid: string; comment?: string }; result: Record<string, never> };
  /** Give a whole report as a file. All but versions need returner-read. */
  "reports.export": { args: { report: string; format?: string }; result: Export };
  /** List each minion's latest assessment against each profile, the worst first. */
  "reports.get_compliance": { args: { profile?: string; search?: string; status?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Assessment> };
  /** List how each minion stood in its master's latest drift.report, those out of line first. */
  "reports.get_drift": { args: { search?: string; status?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Drift> };
  /** Count the minions by their versions of Brine, Salt and the system. */
  "reports.get_versions": { args: { page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<VersionCount> };
  /** Run the runner drift.report now. Gives the jid at once. */
  "reports.refresh_drift": { args: { masters?: Array<string> }; result: string };
  /** Give all of a job's returns, keyed by minion. A second of one id is under master/id. */
  "ret.get_jid": { args: { jid: string }; result: Record<string, Result> };
  /** List a job's results by minion, or a minion's with the newest first. */
  "ret.get_returns": { args: { jid?: string; minion_id?: string; master_id?: string; outcome?: string; search?: string; full?: boolean; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Result> };
  /** List schedules. */
  "schedule.get": { args: { sched_uuid?: string; job_uuid?: string; search?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Schedule> };
  /** Give the roles' rights to a schedule. */
  "schedule.get_access": { args: { sched_uuid: string }; result: Record<string, Grant> };
  /** List a schedule's last 1000 firings, the newest first. */
  "schedule.get_history": { args: { sched_uuid: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Firing> };
  /** Give the next ten times of a timing, without its splay. */
  "schedule.get_times": { args: { schedule: Timing }; result: Array<string | null> };
  /** Delete a schedule. */
  "schedule.remove": { args: { sched_uuid: string }; result: Record<string, never> };
  /** Run a schedule's job at once, as the caller. Gives the jid. */
  "schedule.run_now": { args: { sched_uuid: string }; result: string };
  /** Save a schedule, which from then on runs as the caller. Gives its UUID. */
  "schedule.save": { args: { name: string; schedule: Timing; job_uuid: string; tgt_uuid?: string; tgt?: Record<string, Target>; inputs?: Record<string, unknown>; enabled?: boolean; sched_uuid?: string; revision?: number }; result: string };
  /** Replace those. It is for the owner, and object-admin. */
  "schedule.save_access": { args: { sched_uuid: string; access_payload: Record<string, Grant> }; result: Record<string, never> };
  /** Enable or disable a schedule. Whoever enables it must be allowed to run it. */
  "schedule.update": { args: { sched_uuid: string; enabled: boolean }; result: Record<string, never> };
  /** Run the runner compliance.assess. Gives a jid for each master at once. */
  "sec.assess": { args: { tgt?: Record<string, Target>; tgt_uuid?: string; profile?: string; checks?: Array<string>; batch?: string }; result: Array<string> };
  /** List the checks of the built-in profile. */
  "sec.get_checks": { args: { page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Check> };
  /** The same for compliance.remediate. */
  "sec.remediate": { args: { tgt?: Record<string, Target>; tgt_uuid?: string; profile?: string; checks?: Array<string>; batch?: string }; result: Array<string> };
  /** Give jobs, failures, presence and drift over a period, by default the last day. It may be 10 seconds old. */
  "stats.get_series": { args: { since?: string; until?: string; points?: number }; result: Series };
  /** Give the headline counts, over the minions that one sees. */
  "stats.get_summary": { args: Record<string, never>; result: Summary };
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
  /** List a patch run's batches. */
  "updates.get_batches": { args: { patch_uuid: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<PatchBatch> };
  /** List the minions that have been scanned, those with most updates first. */
  "updates.get_minions": { args: { search?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Scan> };
  /** List the packages that have updates, those on most minions first. */
  "updates.get_packages": { args: { search?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<PendingPackage> };
  /** List one's own patch runs or, for one who sees every minion, all; the newest first. */
  "updates.get_patches": { args: { patch_uuid?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Patch> };
  /** List the updates of a package, or of a minion. */
  "updates.get_updates": { args: { package?: string; minion_id?: string; master_id?: string; page?: number; limit?: number; sort_by?: string; reverse?: boolean }; result: List<Update> };
  /** Run pkg.upgrade in batches, on those of a target that have updates. Gives a UUID at once. */
  "updates.patch": { args: { tgt?: Record<string, Target>; tgt_uuid?: string; packages?: Array<string>; batch?: number }; result: string };
  /** Run pkg.list_upgrades. Gives the jid at once. */
  "updates.scan": { args: { tgt?: Record<string, Target>; tgt_uuid?: string; refresh?: boolean }; result: string };
  /** Start no further batch. Another's needs cmd-stop on every minion. */
  "updates.stop_patch": { args: { patch_uuid: string }; result: Record<string, never> };
}

export interface Feeds {
  /** Send events as they come. */
  "events.follow": { args: { tag?: string; master_id?: string; minion_id?: string }; news: Array<SaltEvent> };
  /** Send a job now, and whenever it changes, with the results and progress that are new. */
  "ret.follow": { args: { jid: string }; news: JobNews };
}
