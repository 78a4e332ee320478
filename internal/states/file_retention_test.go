//go:build unix

package states_test

import "testing"

func TestPruning(t *testing.T) {
	const tree = "mkdir -p d/a/b d/c; "
	run(t, []example{
		{name: "empty", state: "file.pruned {name: '@/home'}", changes: "{deleted: '@/home'}", check: "test ! -e home"},
		{name: "not empty", setup: tree, state: "file.pruned {name: '@/d'}", refusal: "not empty"},
		{name: "tree", setup: tree, state: "file.pruned {name: '@/d', recurse: true}", changes: "{deleted: ['@/d', '@/d/a', '@/d/a/b', '@/d/c']}"},
		{name: "a file in it", setup: tree + "touch d/c/f", state: "file.pruned {name: '@/d', recurse: true}", refusal: "@/d/c is not empty"},
		{name: "around a link", setup: tree + "ln -s @/home d/c/l", state: "file.pruned {name: '@/d', ignore_errors: true}", changes: "{deleted: ['@/d/a', '@/d/a/b']}", check: "test -d d/c/l"},
		{name: "old", setup: tree + "touch -t 200101010000 d/c", state: "file.pruned {name: '@/d', recurse: true, older_than: 9}", changes: "{deleted: ['@/d/c']}"},
	})
}

func TestRetention(t *testing.T) {
	const (
		named = "cd home; for at in 20231231 20240102 20240115 20240201 20240202 20240203 20249999; do touch db2-$at.bz2; done; touch notes"
		state = "file.retention_schedule {name: '@/home', strptime_format: db2-%Y%m%d.bz2, retain: "
	)
	run(t, []example{
		{name: "by name", setup: named, state: state + "{most_recent: 1, first_of_month: 2}}",
			changes: "{retained: [db2-20240203.bz2, db2-20240201.bz2, db2-20240102.bz2], deleted: [db2-20240202.bz2, db2-20240115.bz2, db2-20231231.bz2], ignored: [notes, db2-20249999.bz2, '..', '.']}"},
		{name: "weeks and years", setup: named, state: state + "{first_of_week: 1, first_of_year: all}}", check: "is $(ls home | wc -l) 6; test -e home/db2-20240115.bz2"},
		{name: "by mtime, with a tie", setup: "touch -t 200101010000 home/a; touch -t 200201010000 home/b home/c",
			state: "file.retention_schedule {name: '@/home', retain: {most_recent: 1}}", check: `is "$(ls home | xargs)" "b c"`},
		{name: "misspelt rule", setup: named, state: state + "{most_recnt: 3}}", refusal: "no rule 'most_recnt'"},
		{name: "no number", setup: named, state: state + "{most_recent: many}}", refusal: "a number or 'all'"},
		{name: "unknown field", state: "file.retention_schedule {name: '@/home', strptime_format: a%Q, retain: {}}", refusal: "not %Q"},
	})
}
