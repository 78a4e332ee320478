// Package windows tests the Windows minion under Wine, against a master on Linux.
package windows
