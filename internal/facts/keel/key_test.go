package keel

import "testing"

// FuzzKey checks that no setting crashes Keel's libraries, and that a policy is split without loss.
func FuzzKey(f *testing.F) {
	for _, seed := range []string{"", "@every 1m", "@", "* * * * */0", "TZ=", "1-2-3 * * * *", "regexp:(?P<compare>.*)", "glob:a:b", "regexp:("} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		for _, name := range []string{keyPolicy, keySchedule, keyApprovals, keyMonitor} {
			k := Key{Value: value}
			if k.parse(name); k.Scheme != "" && k.Scheme+":"+k.Pattern != value {
				t.Errorf("%q gives %+v", value, k)
			}
		}
	})
}
