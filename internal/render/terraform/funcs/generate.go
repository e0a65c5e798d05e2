package funcs

import (
	"math"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/clustervet/clustervet/internal/render/terraform/value"
)

// maxItems bounds what range and setproduct may be asked for.
const maxItems = 100_000

var rangeOf, productOf = Library(stdlib.RangeFunc), Library(stdlib.SetProductFunc)

// numbers is range. Terraform fails past 1,024 items; a vast one is refused aloud.
func numbers(b *value.Budget, args []cty.Value) (cty.Value, bool) {
	bounds := []float64{0, 0, 1}
	for i, arg := range args[:min(len(args), 3)] {
		if n, ok := b.Convert(value.Bare(arg), cty.Number); ok && !n.IsNull() {
			bounds[i], _ = n.AsBigFloat().Float64()
		}
	}
	if bounds[2] != 0 && math.Abs((bounds[1]-bounds[0])/bounds[2]) > maxItems {
		panic(value.Limit("a range has more items than the limit of 100,000"))
	}
	return rangeOf(b, args)
}

func setproduct(b *value.Budget, args []cty.Value) (cty.Value, bool) {
	size := 1.0
	for _, arg := range args {
		if value.IsList(arg) {
			size *= float64(value.Bare(arg).LengthInt())
		}
	}
	if size > maxItems {
		panic(value.Limit("a setproduct has more items than the limit of 100,000"))
	}
	b.Spend(int(size) * len(args))
	return productOf(b, args)
}
