package podsecurity

import (
	"cmp"
	"slices"
	"strings"

	"github.com/clustervet/clustervet/internal/model"
	"github.com/clustervet/clustervet/internal/tree"
)

// strayLabels is #StrayLabels of views.cue.
type strayLabels struct {
	Namespace string       `json:"namespace"`
	Labels    []strayLabel `json:"labels"`
}

type strayLabel struct {
	Key         string     `json:"key"`
	Value       *tree.Node `json:"value"`
	Path        string     `json:"path"`
	Place       string     `json:"place"`
	OnNamespace bool       `json:"onNamespace"`
}

func (m *Model) strayLabelsView(o *model.Object) *tree.Node {
	stray := strayLabels{Namespace: o.Namespace}
	both := func(holder *tree.Node, prefix, owner string) {
		m.findStray(&stray, holder, prefix, "labels", "a label of "+owner)
		m.findStray(&stray, holder, prefix, "annotations", "an annotation of "+owner)
	}
	switch {
	case isNamespace(o):
		stray.Namespace = o.Name
		m.findStray(&stray, o.Body, "", "annotations", "an annotation")
		if namespaceLabelsView(o) != nil && m.namespace(o.Name).Exempt {
			m.findStray(&stray, o.Body, "", "labels", "exempt")
		}
	case o.Is(model.GroupFluxHelm, "HelmRelease"):
		stray.Namespace = cmp.Or(o.Body.Written("spec", "targetNamespace"), o.Namespace)
		both(o.Body, "", "a HelmRelease")
	case m.pods.MakesPods(o):
		both(o.Body, "", "a workload")
		for _, t := range m.pods.Templates(o) {
			if t.Prefix != "" {
				both(t.Node, t.Prefix, "a pod template")
			}
		}
	}
	if stray.Labels == nil {
		return nil
	}
	return tree.From(stray)
}

func (m *Model) findStray(stray *strayLabels, holder *tree.Node, prefix, field, place string) {
	for key, value := range holder.Fields("metadata", field) {
		short, ok := strings.CutPrefix(key, labelPrefix)
		if !ok || value.Kind != tree.String || !slices.Contains(m.tables().keys, short) {
			continue
		}
		// An unknown label of the Namespace may be equal.
		ns := m.namespace(stray.Namespace)
		own, labelled := ns.own[short]
		equal := labelled && own == value.Text || !labelled && ns.Labels == labelsUndecidable && ns.policy.Decidable
		stray.Labels = append(stray.Labels, strayLabel{key, value, prefix + tree.Path{"metadata", field, key}.String(), place, equal})
	}
}
