package win

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/powershell"
	"github.com/brine-project/brine/internal/value"
)

type taskFolder struct {
	Location string `arg:"location" default:"\\" doc:"The folder in the Task Scheduler."`
}

func (f taskFolder) path() string {
	return strings.TrimSuffix(`\`+strings.Trim(f.Location, `\`), `\`) + `\`
}

type taskArgs struct {
	Named
	taskFolder
}

type createTaskArgs struct {
	taskArgs
	User        string   `arg:"user_name" default:"System" doc:"Whom it runs as."`
	Password    string   `arg:"password" doc:"That user's password, so that it runs while the user is away."`
	Force       bool     `arg:"force" doc:"Replace a task of that name."`
	Description string   `arg:"description,keyword" doc:"A description."`
	ActionType  string   `arg:"action_type,keyword" default:"Execute" doc:"Only Execute is supported."`
	Cmd         string   `arg:"cmd,required,keyword" doc:"The program."`
	Arguments   string   `arg:"arguments,keyword" doc:"Its arguments."`
	StartIn     string   `arg:"start_in,keyword" doc:"Its directory."`
	TriggerType string   `arg:"trigger_type,keyword" doc:"Once, Daily, Weekly, OnBoot or OnLogon; by default it runs only when asked."`
	StartDate   string   `arg:"start_date,keyword" doc:"The first day, as 2030-12-31; by default today."`
	StartTime   string   `arg:"start_time,keyword" default:"00:00" doc:"The time of day, as 23:30."`
	Days        int      `arg:"days_interval,keyword" default:"1" doc:"Days between daily runs."`
	Weeks       int      `arg:"weeks_interval,keyword" default:"1" doc:"Weeks between weekly runs."`
	DaysOfWeek  []string `arg:"days_of_week,keyword" doc:"The days of weekly runs, such as Monday."`
}

const (
	findTasks = `$tasks = @(Get-ScheduledTask | Where-Object { $_.TaskPath -eq $in.Path })` + "\n"
	needTask  = findTasks + `$task = $tasks | Where-Object { $_.TaskName -eq $in.Name }
if (-not $task) { throw ('There is no task ' + $in.Path + $in.Name) }` + "\n"
)

func (h Host) taskFunctions() []*fn.Function {
	doc := fn.Docs("task")
	onTask := func(script powershell.Script) func(context.Context, taskArgs) error {
		return func(ctx context.Context, a taskArgs) error {
			return powershell.Do(ctx, h.Run, needTask+script, powershell.Data{"Name": a.Name, "Path": a.path()})
		}
	}
	return []*fn.Function{
		returns("list_tasks", func(ctx context.Context, a taskFolder) ([]string, error) {
			return powershell.Ask[string](ctx, h.Run, findTasks+`$tasks | ForEach-Object { $_.TaskName }`, powershell.Data{"Path": a.path()})
		}, doc("List the tasks in a folder.", "list_tasks")),
		returns("status", func(ctx context.Context, a taskArgs) (string, error) {
			states, err := powershell.Ask[string](ctx, h.Run, needTask+`[string]$task.State`, powershell.Data{"Name": a.Name, "Path": a.path()})
			return strings.Join(states, ""), err
		}, doc("Say whether a task is Ready, Running, Queued or Disabled.", "status Backup")),
		returns("create_task", h.createTask, doc("Create a task, which has its user's highest privileges, or say that it exists.", "create_task Backup cmd=backup.exe trigger_type=Daily start_time=02:30")),
		succeeds("delete_task", onTask(`$task | Unregister-ScheduledTask -Confirm:$false`), doc("Delete a task.", "delete_task Backup")),
		succeeds("run", onTask(`$task | Start-ScheduledTask`), doc("Start a task.", "run Backup")),
		succeeds("stop", onTask(`$task | Stop-ScheduledTask`), doc("Stop a task.", "stop Backup")),
	}
}

func (h Host) createTask(ctx context.Context, a createTaskArgs) (value.Value, error) {
	at := strings.TrimSpace(a.StartDate + " " + a.StartTime)
	trigger, known := map[string]powershell.Data{
		"": nil, "OnBoot": {"AtStartup": true}, "OnLogon": {"AtLogOn": true}, "Once": {"Once": true, "At": at},
		"Daily":  {"Daily": true, "At": at, "DaysInterval": a.Days},
		"Weekly": {"Weekly": true, "At": at, "WeeksInterval": a.Weeks, "DaysOfWeek": a.DaysOfWeek},
	}[a.TriggerType]
	switch {
	case !known:
		return nil, fmt.Errorf("the trigger_type '%s' is not supported; use Once, Daily, Weekly, OnBoot or OnLogon", a.TriggerType)
	case a.ActionType != "Execute":
		return nil, fmt.Errorf("the action_type '%s' is not supported; use Execute", a.ActionType)
	case a.TriggerType == "Weekly" && len(a.DaysOfWeek) == 0:
		return nil, errors.New("a weekly task needs days_of_week")
	}
	made, err := powershell.First[bool](ctx, h.Run, findTasks+`if (-not $in.Task.Force -and ($tasks | Where-Object { $_.TaskName -eq $in.Task.TaskName })) { return $false }
$task = Splat $in.Task; $action = Splat $in.Action
if ($in.Trigger) { $trigger = Splat $in.Trigger; $task.Trigger = New-ScheduledTaskTrigger @trigger }
$null = Register-ScheduledTask -Action (New-ScheduledTaskAction @action) -RunLevel Highest @task; $true`, powershell.Data{
		"Path":    a.path(),
		"Task":    given(powershell.Data{"TaskName": a.Name, "TaskPath": a.path(), "User": a.User, "Password": a.Password, "Force": a.Force, "Description": a.Description}),
		"Action":  given(powershell.Data{"Execute": a.Cmd, "Argument": a.Arguments, "WorkingDirectory": a.StartIn}),
		"Trigger": trigger,
	})
	if made != nil && !*made {
		return a.Name + " already exists", nil
	}
	return true, err
}
