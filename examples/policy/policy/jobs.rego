package brine.job

deny contains sprintf("%s is a database: change it through states", [minion]) if {
	startswith(input.function, "cmd.")
	some minion in input.minions
	startswith(minion, "db")
}

deny contains "reboot one minion at a time, with --batch 1" if {
	input.function == "system.reboot"
	count(input.minions) > 1
}
