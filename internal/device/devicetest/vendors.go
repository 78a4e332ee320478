package devicetest

import "sync"

// A vendor is what one command line has of its own. In a prompt, HOST, USER and MODE are replaced.
type vendor struct {
	prompt, configPrompt string
	// reminder stands above the prompt while a commit is not confirmed.
	reminder  string
	hasEnable bool
	// pagingOff is one of settings, the commands that are taken without a word.
	pagingOff, more string
	settings        []string
	invalid         string
	version         string
	// stamp, with the time for TIME, heads the configuration.
	stamp                   string
	running, startup, save  string
	initial                 string
	configure               string
	enter                   func(*cursor, string)
	show                    func(*node) string
	inConfiguration         func(*shell, string) string
	hasCandidate, sharesOne bool
	// heading names PATH in a comparison.
	heading string
}

const iosInvalid = "      ^\n% Invalid input detected at '^' marker.\n"

var vendors = sync.OnceValue(func() map[string]*vendor {
	ios := vendor{
		prompt: "HOST#", configPrompt: "HOST(configMODE)#", hasEnable: true,
		pagingOff: "terminal length 0", more: " --More-- ", settings: []string{"terminal width 511", "terminal width 32767"},
		invalid: iosInvalid, version: "Cisco IOS XE Software, Version 17.09.04a",
		stamp:   "Building configuration...\n\nCurrent configuration : 1024 bytes\n!\n! Last configuration change at TIME\n!\n",
		running: "show running-config", startup: "show startup-config", save: "write memory", initial: "hostname %s",
		configure: "configure terminal", enter: enterIOS, show: showIOS, inConfiguration: (*shell).configureIOS, heading: " PATH",
	}
	nxos, asa, xr, eos, frr := ios, ios, ios, ios, ios

	nxos.prompt, nxos.configPrompt, nxos.hasEnable = "HOST# ", "HOST(configMODE)# ", false
	nxos.invalid, nxos.version = "      ^\n% Invalid command at '^' marker.\n", "Cisco Nexus Operating System (NX-OS) Software\n  NXOS: version 9.3(10)"
	nxos.stamp, nxos.save = "\n!Command: show running-config\n!Time: TIME\n\n", "copy running-config startup-config"

	asa.prompt, asa.configPrompt, asa.pagingOff, asa.more = "HOST# ", "HOST(configMODE)# ", "terminal pager 0", "<--- More --->"
	asa.invalid, asa.version = "      ^\nERROR: % Invalid input detected at '^' marker.\n", "Cisco Adaptive Security Appliance Software Version 9.18(3)"
	asa.stamp = ": Saved\n: Written by enable_15 at TIME\n"

	xr.prompt, xr.configPrompt, xr.hasEnable = "RP/0/RP0/CPU0:HOST#", "RP/0/RP0/CPU0:HOST(configMODE)#", false
	xr.version, xr.startup, xr.save = "Cisco IOS XR Software, Version 7.9.2", "", ""
	xr.stamp = "TIME\nBuilding configuration...\n!! IOS XR Configuration 7.9.2\n!! Last configuration change at TIME by ops\n!\n"
	xr.configure, xr.inConfiguration, xr.hasCandidate = "configure exclusive", (*shell).configureXR, true

	eos.configPrompt, eos.invalid, eos.version = "HOST(config-s-brineMODE)#", "% Invalid input\n", "Arista vEOS-lab\nSoftware image version: 4.31.2F"
	eos.stamp, eos.configure = "! Command: show running-config\n! device: (vEOS-lab, EOS-4.31.2F)\n!\n", "configure session"
	eos.inConfiguration, eos.hasCandidate = (*shell).configureEOS, true

	frr.prompt, frr.configPrompt, frr.hasEnable, frr.pagingOff = "HOST# ", "HOST(configMODE)# ", false, "no terminal paginate"
	frr.invalid, frr.version = "% Unknown command: LINE\n", "FRRouting 8.4.4 (r1) on Linux."
	frr.stamp = "Building configuration...\n\nCurrent configuration:\n!\n"

	return map[string]*vendor{
		"cisco_ios": &ios, "cisco_nxos": &nxos, "cisco_asa": &asa, "cisco_xr": &xr, "arista_eos": &eos, "frr": &frr,
		"juniper_junos": {
			prompt: "\n{master:0}\nUSER@HOST> ", configPrompt: "\n{master:0}[edit]\nUSER@HOST# ", pagingOff: "set cli screen-length 0", more: "---(more)---",
			settings: []string{"set cli screen-width 1024", "set cli complete-on-space off"},
			reminder: "\n# commit confirmed will be rolled back in 2 minutes",
			invalid:  "      ^\nsyntax error.\n", version: "Model: vmx\nJunos: 22.4R1.10", stamp: "## Last commit: TIME by ops\n",
			running: "show configuration", initial: "set system host-name %s", configure: "configure exclusive",
			enter: enterPath, show: showCurly, inConfiguration: (*shell).configureJunos, hasCandidate: true, heading: "[edit PATH]",
		},
		"paloalto_panos": {
			prompt: "USER@HOST> ", configPrompt: "[edit]\nUSER@HOST# ", pagingOff: "set cli pager off", more: "lines 1-23 ",
			settings: []string{"set cli scripting-mode on", "set cli terminal width 500"}, invalid: "\nInvalid syntax.\n", version: "sw-version: 11.0.2",
			running: "show config running", initial: "set deviceconfig system hostname %s", configure: "configure",
			enter: enterPath, show: showCurly, inConfiguration: (*shell).configurePANOS, hasCandidate: true, sharesOne: true, heading: "@@ PATH @@",
		},
		"fortinet": {
			prompt: "HOST # ", configPrompt: "HOST (table) # ", more: "--More-- ",
			invalid: "command parse error before 'LINE'\nCommand fail. Return code -61\n", version: "Version: FortiGate-VM64 v7.2.5",
			stamp: "#conf_file_ver=TIME\n", running: "show", initial: "config system global\nset hostname %s\nend", configure: "config",
			enter: enterFortiOS, show: showFortiOS, inConfiguration: (*shell).configureFortiOS,
		},
	}
})
