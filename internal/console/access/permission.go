package access

// A Permission is a general one. An action on a saved object or a minion needs access to that too.
type Permission string

// The permissions. Tanzu Salt's have its names.
const (
	// Anyone stands where logging in is enough.
	Anyone Permission = ""

	CmdRead        Permission = "cmd-read"
	CmdRun         Permission = "cmd-run"
	CmdStop        Permission = "cmd-stop"
	ReturnerRead   Permission = "returner-read"
	EventRead      Permission = "event-read"
	MinionRead     Permission = "minion-read"
	MinionKeyWrite Permission = "minion-key-write"
	MasterRead     Permission = "master-read"
	MasterWrite    Permission = "master-write"
	TargetRead     Permission = "target-read"
	TargetWrite    Permission = "target-write"
	TargetDelete   Permission = "target-delete"
	JobRead        Permission = "job-read"
	JobRun         Permission = "job-run"
	JobWrite       Permission = "job-write"
	JobDelete      Permission = "job-delete"
	ScheduleRead   Permission = "schedule-read"
	ScheduleWrite  Permission = "schedule-write"
	ScheduleDelete Permission = "schedule-delete"
	PlanPropose    Permission = "plan-propose"
	FileRead       Permission = "fs-read"
	FileWrite      Permission = "fs-write"
	PillarRead     Permission = "pillar-read"
	PillarWrite    Permission = "pillar-write"
	ObjectAdmin    Permission = "object-admin"
	AuthRead       Permission = "metadata-auth-read"
	AuthWrite      Permission = "metadata-auth-write"
	AuditRead      Permission = "audit-read"
	DatabaseTrim   Permission = "database-trim"
)

// A PermissionInfo describes one.
type PermissionInfo struct {
	Name    Permission `json:"name"`
	Meaning string     `json:"meaning"`
	// From is the least of the built-in roles that has it.
	From string `json:"from_role"`
	// WithinRole says that it holds only for the minions and functions of the role that gives it.
	WithinRole bool `json:"within_role"`
}

// Permissions returns all that there are.
func Permissions() []PermissionInfo {
	return []PermissionInfo{
		{CmdRead, "See jobs that have run.", UserRole, false},
		{CmdRun, "Run any command that the role's limits allow.", AdministratorRole, true},
		{CmdStop, "Stop other people's jobs.", AdministratorRole, true},
		{ReturnerRead, "See results.", UserRole, false},
		{EventRead, "See events.", UserRole, false},
		{MinionRead, "See minions, their grains and their keys.", UserRole, false},
		{MinionKeyWrite, "Accept, reject and delete minions' keys.", AdministratorRole, true},
		{MasterRead, "See masters.", UserRole, false},
		{MasterWrite, "Accept, reject and delete masters' keys.", SuperuserRole, false},
		{TargetRead, "See saved targets.", UserRole, false},
		{TargetWrite, "Save targets.", AdministratorRole, false},
		{TargetDelete, "Delete saved targets.", AdministratorRole, false},
		{JobRead, "See saved jobs.", UserRole, false},
		{JobRun, "Run saved jobs that the role's limits allow.", UserRole, true},
		{JobWrite, "Save jobs.", AdministratorRole, false},
		{JobDelete, "Delete saved jobs.", AdministratorRole, false},
		{ScheduleRead, "See schedules.", UserRole, false},
		{ScheduleWrite, "Save schedules, which run with one's own rights.", AdministratorRole, false},
		{ScheduleDelete, "Delete schedules.", AdministratorRole, false},
		{PlanPropose, "Propose plans that the role's limits allow, without the right to apply them.", AdministratorRole, true},
		{FileRead, "See and check the console's files.", AdministratorRole, false},
		{FileWrite, "Change them. It is only for a role that has every minion.", AdministratorRole, true},
		{PillarRead, "See pillar, also in other people's results.", AdministratorRole, true},
		{PillarWrite, "Change pillar documents and their targets. It is only for a role that has every minion.", AdministratorRole, true},
		{ObjectAdmin, "Reach every saved object without a grant, and change its grants.", AdministratorRole, false},
		{AuthRead, "See users, groups, roles and other people's tokens.", AdministratorRole, false},
		{AuthWrite, "Change those, up to one's own rights.", AdministratorRole, false},
		{AuditRead, "Read the audit log.", AdministratorRole, false},
		{DatabaseTrim, "Delete old jobs and events.", SuperuserRole, false},
	}
}
