package value

import (
	"github.com/zclconf/go-cty/cty"
)

const (
	// MaxSteps bounds the work of one expression. A step is a value made or visited.
	MaxSteps = 2_000_000
	// BytesPerStep of a string count as one step.
	BytesPerStep = 32
	// setCost is the steps that hashing and sorting one item of a set is worth.
	setCost = 8
	// maxDepth is that of a YAML document.
	maxDepth = 256
	// maxExponent is that of a float64, with room to spare. Digits beyond it take long to print.
	maxExponent = 4096
)

// Limit is the panic that unwinds an expression that is past a limit. Its text names the limit.
type Limit string

// TooMuch is the Limit of an empty Budget.
const TooMuch Limit = "an expression takes more than the limit of 2,000,000 steps to evaluate"

// Budget is the work that an expression may still do.
type Budget struct{ Left int }

// Spend takes steps from the budget before they are made, and panics with a Limit if it has too few.
func (b *Budget) Spend(steps int) {
	if steps < 0 || steps > b.Left {
		panic(TooMuch)
	}
	b.Left -= steps
}

// Weigh spends the size of v. Values share their parts, so a short text can describe
// a vast one; weigh a value before anything walks it.
func (b *Budget) Weigh(v cty.Value) { b.weigh(v, 0) }

func (b *Budget) weigh(v cty.Value, depth int) {
	b.Spend(1)
	if depth > maxDepth {
		panic(Limit("a value's nesting is deeper than the limit of 256 levels"))
	}
	if !v.IsKnown() {
		text, _ := draftOf(v)
		b.Spend(len(text) / BytesPerStep)
		return
	}
	switch v = Bare(v); {
	case v.IsNull() || v.Type() == cty.Bool:
	case v.Type() == cty.String:
		b.Spend(len(v.AsString()) / BytesPerStep)
	case v.Type() == cty.Number:
		if exp := v.AsBigFloat().MantExp(nil); exp > maxExponent || exp < -maxExponent {
			panic(Limit("a number is longer than the limit of 4,096 bits"))
		}
	default:
		for _, item := range v.Elements() {
			b.weigh(item, depth+1)
		}
	}
}
