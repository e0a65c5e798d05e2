package kyverno

import (
	"fmt"
	"testing"
)

func TestChartIn(t *testing.T) {
	m := modelOf(t, nil)
	newest := fmt.Sprintf("3.%d.%d", m.newest().Minor, m.newest().patch)
	for wanted, want := range map[string]string{
		"3.3.1": "3.3.1", "v3.2.6": "3.2.6", "~3.2": "3.2.9", ">=3.0.0 <3.3.0": "3.2.9", "3.x": newest, "": newest,
		"3.2.40": "3.2.40", "~3.2.40": "3.2.40", "3.3.0-rc.1": "3.3.0",
		"3.99.0": newest, "3.99.x": newest, ">=4.0.0": newest,
		"2.7.2": "unsupported", "2.x": "unsupported", "<3.0.0": "unsupported",
	} {
		v := m.chartIn(wanted)
		got := fmt.Sprintf("3.%d.%d", v.Minor, v.patch)
		if v.unsupported {
			got = "unsupported"
		}
		if got != want {
			t.Errorf("%q: %s, want %s", wanted, got, want)
		}
	}
}
