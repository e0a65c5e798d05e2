package capture

import (
	"slices"
	"sort"

	"github.com/clustervet/clustervet/internal/tree"
)

// reduce returns the items without which holds is false, in their order. It must be true of them all.
//
// It looks for the shortest prefix that is enough, whose last item is then needed, and
// repeats on the rest of that prefix. Keeping k of n items takes about 2k·log n calls,
// and fewer and smaller ones if the likely items come first.
func reduce[T any](items []T, holds func([]T) bool) []T {
	var needed []T
	enough := func(n int) bool { return holds(slices.Concat(items[:n], needed)) }
	for len(items) > 0 && !enough(0) {
		low, high := 0, len(items)
		// Having just kept one item, try its neighbour: often all are needed.
		if len(needed) > 0 && high > 1 && !enough(high-1) {
			low = high - 1
		}
		for n := 1; low < n && n < high; n *= 2 {
			if enough(n) {
				high = n
			} else {
				low = n
			}
		}
		last := low + sort.Search(high-low-1, func(i int) bool { return enough(low + i + 1) })
		needed, items = slices.Insert(needed, 0, items[last]), items[:last]
	}
	return needed
}

// naming are the keys that say what a mapping is, without which it would be hard to read.
var naming = []string{"apiVersion", "kind", "name"}

// prune removes from n, at any depth, the fields and items without which holds is still true.
func prune(n *tree.Node, holds func() bool) {
	if n == nil {
		return
	}
	all := n.Kids
	var fixed, free []int
	for i, kid := range all {
		if slices.Contains(naming, kid.Key) && kid.Kind == tree.String {
			fixed = append(fixed, i)
		} else {
			free = append(free, i)
		}
	}
	keep := func(chosen []int) {
		n.Kids = nil
		for _, i := range slices.Sorted(slices.Values(slices.Concat(fixed, chosen))) {
			n.Kids = append(n.Kids, all[i])
		}
	}
	keep(reduce(free, func(chosen []int) bool {
		keep(chosen)
		return holds()
	}))
	for i := range n.Kids {
		prune(&n.Kids[i], holds)
	}
}

// thin is reduce on a list that holds looks at.
func thin[T any](list *[]T, holds func() bool) {
	*list = reduce(*list, func(some []T) bool {
		*list = some
		return holds()
	})
}
