package kyverno

import "slices"

// expand turns a match branch into kind × namespace × name. It leaves out what
// cannot occur, such as a cluster-scoped kind in a namespace.
func (m *Model) expand(r *Rule, branch []*Block) []requests {
	all := []string{"*"}
	names, namespaces := all, all
	// selected narrows by namespaceSelector, and labelled by selector, which only a Namespace's name can do.
	selected, labelled, hasSelector := all, all, false
	if r.namespaced() {
		namespaces = []string{namespaceOf(r.Policy).glob}
	}
	for _, b := range branch {
		if b.empty() {
			return nil
		}
		if len(b.names) > 0 {
			names = intersect(names, globsOf(b.names), meet)
		}
		if len(b.namespaces) > 0 {
			namespaces = intersect(namespaces, globsOf(b.namespaces), meet)
		}
		selected = intersect(selected, b.namespaceSelector.namespaceNames(), meet)
		labelled = intersect(labelled, b.selector.namespaceNames(), meet)
		hasSelector = hasSelector || b.namespaceSelector != nil
	}

	var out []requests
	add := func(kind kindSelector, namespaces, names []string) {
		for _, namespace := range namespaces {
			for _, name := range names {
				out = append(out, requests{kind, namespace, name})
			}
		}
	}
	placed := intersect(namespaces, selected, meet)
	for _, kind := range branchKinds(branch) {
		switch {
		case kind.isNamespace():
			if !r.namespaced() && (r.cel || !hasSelector) {
				add(kind, []string{""}, intersect(intersect(names, placed, meet), labelled, meet))
			}
		case m.catalog().clusterScoped(kind):
			if slices.Contains(placed, "*") || r.cel && !r.namespaced() {
				add(kind, []string{""}, names)
			}
		case r.cel && !r.namespaced() && m.mayBeClusterScoped(kind):
			// The API server lets a cluster-scoped object pass any namespaceSelector.
			add(kind, append(slices.Clip(placed), ""), names)
		default:
			add(kind, placed, names)
		}
	}
	return out
}

// mayBeClusterScoped reports whether a wildcard takes in a built-in kind that has no namespace.
func (m *Model) mayBeClusterScoped(kind kindSelector) bool {
	for _, k := range m.catalog().builtin {
		if !k.Namespaced && covers(kind.kind, k.Kind) && covers(kind.group, k.Group) {
			return true
		}
	}
	return false
}
