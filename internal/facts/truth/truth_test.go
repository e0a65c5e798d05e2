package truth

import "testing"

// With no < unknown < yes, And is the minimum, Or the maximum and Not the mirror.
func TestLogic(t *testing.T) {
	order := []Value{No, Unknown, Yes}
	same := func(v Value) Value { return v }
	for i, a := range order {
		if got := a.Not(); got != order[2-i] {
			t.Errorf("not %s = %s", a, got)
		}
		for j, b := range order {
			if got := All([]Value{a, b}, same); got != order[min(i, j)] {
				t.Errorf("%s and %s = %s", a, b, got)
			}
			if got := Any([]Value{a, b}, same); got != order[max(i, j)] {
				t.Errorf("%s or %s = %s", a, b, got)
			}
		}
	}
}
