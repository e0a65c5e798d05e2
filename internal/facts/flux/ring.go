package flux

import (
	"slices"

	"github.com/clustervet/clustervet/internal/model"
)

// knot is a set of nodes whose events wait for each other.
type knot struct {
	// members are sorted by name.
	members []*node
	// ring holds the steps of the shortest ring through the first member.
	ring []edge
}

func (o *order) knots() []knot {
	var knots []knot
	for _, events := range o.events.Knots() {
		var k knot
		for _, event := range events {
			k.members = append(k.members, o.nodeOf(event))
			if o.nodeOf(event) != k.members[0] {
				continue
			}
			own := func(s step) bool { return s == stepOwn }
			ring := slices.DeleteFunc(o.events.ShortestRing(event, own), func(e edge) bool { return own(e.Label) })
			if k.ring == nil || len(ring) < len(k.ring) {
				k.ring = ring
			}
		}
		k.members = slices.Compact(k.members)
		knots = append(knots, k)
	}
	return knots
}

// ringView is #Ring in schema/flux.
type ringView struct {
	Steps []stepView `json:"steps"`
}

type stepView struct {
	From string `json:"from"`
	To   string `json:"to"`
	By   step   `json:"by"`
	model.Pos
}

// rings returns the rings by their first node.
func (o *order) rings() map[model.ID][]ringView {
	rings := map[model.ID][]ringView{}
	for _, k := range o.knots() {
		named, shared := map[string]*node{}, map[string]bool{}
		for _, e := range k.ring {
			n := o.nodeOf(e.From)
			shared[n.Name] = shared[n.Name] || named[n.Name] != nil && named[n.Name] != n
			named[n.Name] = n
		}
		label := func(n *node) string {
			if shared[n.Name] {
				return n.Ref.String()
			}
			return n.Name
		}
		var view ringView
		for _, e := range k.ring {
			from, to := o.nodeOf(e.From), o.nodeOf(e.To)
			view.Steps = append(view.Steps, stepView{label(from), label(to), e.Label, stepPos(from, to, e.Label)})
		}
		first := k.members[0].ID()
		rings[first] = append(rings[first], view)
	}
	return rings
}

// stepPos is the line that makes one node wait for another.
func stepPos(from, to *node, by step) model.Pos {
	switch by {
	case stepAppliedBy:
		return from.Pos
	case stepDependsOn:
		for _, r := range dependencies(from.Object) {
			if r.id() == to.ID() {
				return from.At(r.path)
			}
		}
	}
	return from.At([]string{"spec", string(by)})
}
