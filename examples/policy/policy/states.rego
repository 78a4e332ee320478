package brine.state

deny contains "no file may be open for every user to write to" if {
	input.function == "file.managed"
	regex.match(`[2367]$`, sprintf("%v", [input.args.mode]))
}

deny contains "a download needs its source_hash" if {
	input.args.skip_verify == true
}
