// Package drawing lays an install order out in tiers, and writes it as text,
// DOT, Mermaid or JSON.
package drawing

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/clustervet/clustervet/internal/graph"
	"github.com/clustervet/clustervet/internal/model"
)

// EdgeType is why one node comes before another.
type EdgeType string

// The types of edges.
const (
	// DependsOn is an entry of spec.dependsOn, or of a slot's depends_on.
	DependsOn EdgeType = "dependsOn"
	// Applies runs from a node to one that it creates.
	Applies EdgeType = "applies"
	// Waits runs from a node that a dependency is itself waiting for.
	Waits EdgeType = "waits"
)

// Node is a Flux Kustomization, a HelmRelease, or a slot that has no release yet.
type Node struct {
	Label     string `json:"label"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Tier is nil on a cycle and behind one.
	Tier     *int   `json:"tier"`
	Slot     string `json:"slot"`
	Wave     string `json:"wave"`
	Deferred bool   `json:"deferred"`
}

// Edge runs between labels, in install order.
type Edge struct {
	From string   `json:"from"`
	To   string   `json:"to"`
	Type EdgeType `json:"type"`
}

// Drawing is the install order of one cluster. Its lists are sorted by label.
type Drawing struct {
	Name         string   `json:"name"`
	Nodes        []Node   `json:"nodes"`
	Edges        []Edge   `json:"edges"`
	CriticalPath []string `json:"criticalPath"`
	// Cycles are rings in which each label waits for the next, and the last for the first.
	Cycles [][]string `json:"cycles"`
}

// Order is what there is to draw. Numbers are indexes into Nodes.
type Order struct {
	// Nodes have no Label or Tier yet.
	Nodes []Node
	// Needs run against the install order, at most one for each pair.
	Needs  []graph.Edge[EdgeType]
	Cycles []Cycle
}

// Cycle is a set of nodes that wait for each other, and one ring among them.
type Cycle struct{ Members, Ring []int }

// New lays the order out.
func New(name string, order Order) *Drawing {
	nodes, place := labelled(order.Nodes)
	d := &Drawing{Name: name, Nodes: nodes, Edges: []Edge{}, CriticalPath: []string{}, Cycles: [][]string{}}

	var needs []graph.Edge[EdgeType]
	for _, e := range order.Needs {
		e.From, e.To = place[e.From], place[e.To]
		needs = append(needs, e)
		d.Edges = append(d.Edges, Edge{From: nodes[e.To].Label, To: nodes[e.From].Label, Type: e.Label})
	}
	slices.SortFunc(d.Edges, func(a, b Edge) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })

	for _, cycle := range order.Cycles {
		// Nodes that only check each other's health have no edge to show for it, yet never get Ready.
		for _, v := range cycle.Members {
			needs = append(needs, graph.Edge[EdgeType]{From: place[v], To: place[v]})
		}
		ring := make([]string, len(cycle.Ring))
		for i, v := range cycle.Ring {
			ring[i] = nodes[place[v]].Label
		}
		d.Cycles = append(d.Cycles, ring)
	}
	slices.SortFunc(d.Cycles, slices.Compare)

	g := graph.New(len(nodes), needs)
	for v, tier := range g.Tiers() {
		if tier != graph.NoTier {
			nodes[v].Tier = &tier
		}
	}
	for _, v := range g.CriticalPath() {
		d.CriticalPath = append(d.CriticalPath, nodes[v].Label)
	}
	return d
}

// labelled returns the nodes sorted by label, and the new place of each.
func labelled(given []Node) (nodes []Node, place []int) {
	uses, taken := map[string]int{}, map[string]int{}
	for _, n := range given {
		uses[n.Name]++
	}
	labels, sorted := make([]string, len(given)), make([]int, len(given))
	for v, n := range given {
		labels[v], sorted[v] = n.Name, v
		if uses[n.Name] > 1 {
			labels[v] = model.Ref{Kind: n.Kind, Namespace: n.Namespace, Name: n.Name}.String()
		}
		// Names that differ only in a redacted part must still be told apart.
		if taken[labels[v]]++; taken[labels[v]] > 1 {
			labels[v] += " " + strconv.Itoa(taken[labels[v]])
		}
	}
	slices.SortStableFunc(sorted, func(a, b int) int { return cmp.Compare(labels[a], labels[b]) })
	nodes, place = make([]Node, len(given)), make([]int, len(given))
	for i, v := range sorted {
		nodes[i], place[v] = given[v], i
		nodes[i].Label = labels[v]
	}
	return nodes, place
}
