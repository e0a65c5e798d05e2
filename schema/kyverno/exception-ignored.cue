package kyverno

// The API server stores a PolicyException whether or not Kyverno reads it. The
// feature is off by default in charts 3.0 and from 3.3, and from 3.3 it also
// needs a namespace. The exempted workload is then refused like any other.
//
//	values:
//	  features:
//	    policyExceptions: {enabled: true}    # and no namespace
//
// Switch it on, and name the namespace that holds the exceptions, or "*" for all:
//
//	policyExceptions: {enabled: true, namespace: "*"}
//
// Config: kyverno.version. The config says nothing of flags: the install must be in the input.
rules: "kyverno/exception-ignored": {
	summary:  "Kyverno reads a PolicyException"
	fix:      "Set features.policyExceptions.enabled and features.policyExceptions.namespace in the values of Kyverno's chart."
	severity: "error"
	kinds: ["kyverno.io/PolicyException"]
	kyvernoException: _

	let e = kyvernoException
	when: e.gap != "" || !e.enabled || e.inLimit != "yes"

	let values = e.install.settings == "values"
	let enable = [
		if values {"In the values of Kyverno's chart, set features.policyExceptions: {enabled: true, namespace: \"\(e.namespace)\"}."},
		"Give Kyverno's controllers the arguments --enablePolicyException=true and --exceptionNamespace=\(e.namespace).",
	][0]
	let setting = [if values {"features.policyExceptions.namespace"}, "--exceptionNamespace"][0]
	let all = [if e.install.minor >= since.exceptionWildcard {"\"*\""}, "\"\""][0]
	let faults = [
		if !e.enabled {{why: "exceptions are switched off", remedy: enable}},
		if e.limit == "" {{why: "exceptions are switched on, but for no namespace (\(setting) is empty)", remedy: enable}},
		if e.inLimit == "no" {{
			why:    "it reads exceptions only in the namespace \"\(e.limit)\""
			remedy: "Move the exception to the namespace \(e.limit), or set \(setting) to \(all) for all."
		}},
	]

	findings: [for i, f in faults if i == 0 && e.gap == "" {
		message: "Kyverno ignores this PolicyException: \(f.why)"
		fix:     f.remedy
		related: [for p in e.install.places {file: p.file, line: p.line, note: "Kyverno's install"}]
	}]

	unchecked: [if e.gap != "" || len(faults) == 0 {
		let why = gaps[[if e.gap != "" {e.gap}, "policy"][0]]
		why
		reason: "\(why.cause), so it is not known whether Kyverno reads this exception"
	}]
}
