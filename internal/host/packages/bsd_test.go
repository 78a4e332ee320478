package packages

import "testing"

func TestComparePorts(t *testing.T) {
	checkAscending(t, ComparePorts, "1.0pl1", "1.0alpha", "1.0.a2", "1.0beta1", "1.0rc1", "1.0", "1.0_1", "1.0_10", "1.0+2", "1.0.1", "1.0a", "1.0p1", "1.9", "1.10", "0.1,1")
	for _, pair := range [][2]string{{"1", "1.0.0_0,0"}, {"1.d2", "1.Dev2"}} {
		if ComparePorts(pair[0], pair[1]) != 0 {
			t.Errorf("%s and %s differ", pair[0], pair[1])
		}
	}
}

func TestCompareBrew(t *testing.T) {
	checkAscending(t, CompareBrew, "1.1-beta2", "1.1rc1", "1.1", "1.1_1", "1.1_10", "1.1w", "1.1.1", "1.10", "4.2,99", "4.2,100", "HEAD-abc1234")
}
