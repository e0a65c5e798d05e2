package kyverno

import "list"

// Kyverno hides its own namespace from itself, so that it cannot lock itself out.
// Whatever else runs there is out of reach of every policy: its Pods are not
// validated, and a Secret that it renews is not synchronized. Nothing says so.
//
//	kind: HelmRelease
//	metadata: {name: kyverno}
//	spec: {targetNamespace: platform}    # where cert-manager runs too
//
// Install Kyverno in a namespace of its own. Jobs, CronJobs and what belongs to
// Kyverno or Policy Reporter do not count as neighbours.
//
// Config: kyverno.namespace, kyverno.resourceFilters and kyverno.webhookNamespaceSelector.
rules: "kyverno/shared-namespace": {
	summary:     "Kyverno has its namespace to itself"
	fix:         "Install Kyverno in a namespace of its own, or move its neighbours out."
	severity:    "warning"
	scope:       "cluster"
	kyvernoHome: _

	let kyverno = kyvernoHome.install
	_neighbours: [for r in kyvernoHome.residents if r.words !~ "kyverno|policy-reporter" {r}]
	_names: (#And & {of: [for n in _neighbours {"\(n.kind) \(n.name)"}]}).out
	_place: {
		object: kyvernoHome.object
		for p in kyvernoHome.place {file: p.file, line: p.line}
	}

	findings: [for h in kyvernoHome.hidden if h.gap == "" && len(_neighbours) > 0 {
		_place
		message: "Kyverno shares the namespace \"\(kyverno.namespace)\" with \(_names); no policy sees what happens there, because \((#Blindness & {of: h, install: kyverno}).why)"
		related: [for n in list.Take(_neighbours, 8) {file: n.file, line: n.line, note: "\(n.kind) \(n.name)"}]
	}]

	unchecked: [for h in kyvernoHome.hidden if h.gap != "" && len(_neighbours) > 0 {
		_place
		gaps[h.gap]
		reason: "\(gaps[h.gap].cause); by default Kyverno does not see its namespace \"\(kyverno.namespace)\", which it shares with \(_names)"
	}]
}
