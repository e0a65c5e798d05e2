// Package truth is three-valued logic, for questions that the input may leave open.
package truth

// Value is an answer. Its text is what CUE rules compare with.
type Value string

// The three answers.
const (
	Yes     Value = "yes"
	No      Value = "no"
	Unknown Value = "unknown"
)

// Of is a sure answer.
func Of(b bool) Value {
	if b {
		return Yes
	}
	return No
}

// Not swaps yes and no.
func (v Value) Not() Value {
	if v == Unknown {
		return Unknown
	}
	return Of(v == No)
}

// And is no if either is, and yes if both are.
func (v Value) And(w Value) Value {
	if v == No || w == Yes {
		return v
	}
	return w
}

// Or is yes if either is, and no if both are.
func (v Value) Or(w Value) Value {
	if v == Yes || w == No {
		return v
	}
	return w
}

// Any is the Or of test over items; it stops at the first yes.
func Any[T any](items []T, test func(T) Value) Value {
	result := No
	for _, item := range items {
		if result = result.Or(test(item)); result == Yes {
			break
		}
	}
	return result
}

// All is the And of test over items; it stops at the first no.
func All[T any](items []T, test func(T) Value) Value {
	result := Yes
	for _, item := range items {
		if result = result.And(test(item)); result == No {
			break
		}
	}
	return result
}
