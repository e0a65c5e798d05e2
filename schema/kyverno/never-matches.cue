package kyverno

import (
	"list"
	"strings"
)

// No object can meet the rule, and Kyverno accepts it all the same. Under
// exclude.any each entry excludes by itself, so this excludes every Pod, and not
// only those in staging:
//
//	match:
//	  any:
//	  - resources: {kinds: [Pod]}
//	exclude:
//	  any:
//	  - resources: {kinds: [Pod]}
//	  - resources: {namespaces: [staging]}
//
// Under match.all every entry must hold, and nothing is both a Pod and a Service.
//
// Put fields that must hold together in one entry, and alternatives under any.
rules: "kyverno/never-matches": {
	summary:  "Some object can meet a rule's match and exclude"
	fix:      "Put fields that must hold together in one entry, and alternatives under any."
	severity: "error"
	kinds: ["kyverno.io/ClusterPolicy", "kyverno.io/Policy"]
	kyvernoOverlap: _

	findings: [for r in kyvernoOverlap.rules
		let name = (#RuleName & {of: r.name}).out
		let swallowed = [for by in r.covered if [if r.excludeAll {!list.Contains(by, false)}, list.Contains(by, true)][0] {by}]
		let culprits = [for i, place in r.excludes if len([for by in swallowed if by[i] {i}]) > 0 {place}]
		for f in list.Take([
			for d in r.disjoint {
				message: "\(name) matches nothing: every entry of match.all must hold, and their \(d.field) have nothing in common (\(strings.Join([for l in d.lists {"[\(strings.Join(l, ", "))]"}], " and ")))"
				path:    "\(r.path).match.all"
				fix:     "Write match.any for match.all, or list the \(d.field) in one entry."
			},
			if len(swallowed) == len(r.covered) && len(culprits) > 0 {
				message: "\(name) matches nothing: all that it matches is excluded by \((#And & {of: culprits}).out)"
				path:    "\(r.path).\(culprits[0])"
				fix: [
					if !r.excludeAll && len(r.excludes) > 1 {"Each entry of exclude.any excludes by itself. Write exclude.all if they must hold together, or narrow \(culprits[0])."},
					"Narrow \(culprits[0]) to what is to be left out.",
				][0]
			},
		], 1) {f},
	]
}
