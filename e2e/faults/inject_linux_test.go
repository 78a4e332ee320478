//go:build integration

package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/brine-project/brine/internal/pki"
)

// A fault breaks something, and returns how to take the cause away.
type fault struct {
	kind, victim string
	begin        func() (end func())
}

// drawFault picks the fault with a number. Faults overlap, even on one victim, so the choice depends on the seed alone.
func (f *fleet) drawFault(random *rand.Rand, number int) fault {
	m := random.IntN(len(f.masters))
	master, minion, slack := f.masters[m], f.minions[random.IntN(len(f.minions))], int64(random.IntN(2)*random.IntN(2*fileSize))
	choices := []fault{
		{"master killed", master.name, func() func() { master.kill(); return master.revive }},
		{"minion killed", minion.name, func() func() { minion.kill(); return minion.revive }},
		{"minion and its jobs killed", minion.name, func() func() { minion.crash(); return minion.revive }},
		{"minion cut off", minion.name, func() func() { return partition(number, minion.address) }},
		{"master cut off", master.name, func() func() { return partition(number, master.address) }},
		{"minion's disk full", minion.name, func() func() { return minion.fillDisk(number, slack) }},
		{"master's disk full", master.name, func() func() { return master.fillDisk(number, slack) }},
		{"keys rotated", minion.name, func() func() { f.rotateKeys(master, minion); return func() {} }},
	}
	if f.database != nil {
		choices = append(choices,
			fault{"database stopped", "", f.stopDatabase},
			fault{"database cut off", master.name, func() func() { return partition(number, databaseAddress(m)) }})
	}
	// Each kind comes once in each turn, so that a short run has them all.
	turn := rand.New(rand.NewPCG(*seed, uint64(number/len(choices))))
	return choices[turn.Perm(len(choices))[number%len(choices)]]
}

// partition drops what an address sends and is sent, but for the test's own traffic.
func partition(number int, address string) (heal func()) {
	nft := func(script string) {
		if out, err := exec.Command("nft", script).CombinedOutput(); err != nil {
			panic(fmt.Sprintf("nft %s: %v\n%s", script, err, out))
		}
	}
	local := "127.0.0.1" // clients are on their master's own machine
	if strings.HasPrefix(address, "127.0.3.") {
		local = "0.0.0.0" // and masters reach the database from there too
	}
	nft(fmt.Sprintf(`add table ip fault%d; add chain ip fault%[1]d cut { type filter hook input priority 0; };
		add rule ip fault%[1]d cut ip saddr %[2]s ip daddr != %[3]s drop; add rule ip fault%[1]d cut ip daddr %[2]s ip saddr != %[3]s drop`, number, address, local))
	return func() { nft(fmt.Sprint("delete table ip fault", number)) }
}

// fillDisk leaves slack bytes, so that some writes fail half-way.
func (n *node) fillDisk(number int, slack int64) (free func()) {
	const page = 4096
	ballast := must(os.Create(n.disk(fmt.Sprint("ballast", number))))
	defer ballast.Close()
	var size int64
	for step := int64(16 << 20); step >= page; {
		if syscall.Fallocate(int(ballast.Fd()), 0, size, step) == nil {
			size += step
		} else {
			step /= 2
		}
	}
	check(ballast.Truncate(max(0, size-slack)))
	return func() { check(os.Remove(ballast.Name())) }
}

func (f *fleet) stopDatabase() (resume func()) {
	db := f.database
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.downFor++; db.downFor == 1 {
		db.Stop()
	}
	return func() {
		db.mu.Lock()
		defer db.mu.Unlock()
		if db.downFor--; db.downFor == 0 {
			db.Resume(f.t)
		}
	}
}

// rotateKeys gives a minion a new key pair as an operator would, and the masters a new AES key. The minion's jobs go on meanwhile.
func (f *fleet) rotateKeys(through, minion *node) {
	f.rotating.Lock()
	defer f.rotating.Unlock()
	staged := filepath.Join(f.dir, "staged")
	check(os.RemoveAll(staged))
	key := must(pki.LoadPair(staged, "minion", pki.MinBits)).Public().PEM()
	lacks := func(master *node) bool {
		text, _ := pki.Registry{Dir: master.disk(masterKeys)}.Read(pki.Accepted, minion.name)
		return text != key
	}
	minion.kill()
	defer minion.revive()
	spread := eventually(func() bool { // a disk may be full, and the database down
		if lacks(through) {
			_ = pki.Registry{Dir: through.disk(masterKeys)}.Write(pki.Accepted, minion.name, key)
		}
		return !slices.ContainsFunc(f.masters, lacks) && copyPair(staged, minion.disk(minionKeys), "minion") == nil &&
			pki.RequestRotation(through.disk("var/cache/salt/master")) == nil
	})
	if !spread {
		f.note(func(h *History) {
			h.Lapses = append(h.Lapses, "the new key of "+minion.name+" did not reach every master")
		})
	}
}

// eventually reports whether done became true within patience.
func eventually(done func() bool) bool {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if done() {
			return true
		}
	}
	return false
}
