package podsecurity

import (
	"list"
	"strings"
)

// The API server will not start with this admission configuration: an exemption
// is repeated or is no valid name, a level or version is bad, or a field is
// unknown. talosctl merges such a patch without complaint, and the control plane
// goes down when it is applied.
//
//     exemptions:
//       namespaces: [kube-system, storage]    # a Talos patch appends to the list
//
// In a Talos patch, name only the namespaces to add. The other rules go on with
// repeats dropped and bad fields ignored.
//
// Config: podSecurity.admissionConfig names the files. Without it they are looked
// for under the PATHs, and several that disagree are unchecked.
rules: "podsecurity/invalid-config": {
	summary: "The API server accepts the admission configuration"
	fix:     "Correct the value."
	scope:   "cluster"

	admissionConfig: _

	let label = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
	let exemptable = {namespaces: "^\(label)$", runtimeClasses: "^\(label)(\\.\(label))*$", usernames: "."}
	let fields = {"": ["apiVersion", "kind"], defaults: keys, exemptions: [for k, _ in exemptable {k}]}
	let faults = [for s in admissionConfig.settings {
		let name = strings.TrimPrefix("\(s.section).\(s.key)", ".")
		let known = list.Contains(fields[s.section], s.key)
		at: s
		why: [
			if s.section == "" && fields[s.key] != _|_ {what: "\(name) is not a mapping", fix: "Write a mapping."},
			if !known {what: "\(name) is an unknown field", fix: "Remove it, or correct its name."},
			if s.section == "defaults" && known if !(_accepts & {key: s.key, value: s.value}).out {
				what: "\(name) is \"\(s.value)\""
				fix:  "Write \((_allowedFor & {key: s.key}).out)."
			},
			if s.section == "exemptions" && !s.item {what: "\(name) is \"\(s.value)\", not a list", fix: "Write a list."},
			if s.section == "exemptions" && s.repeated {
				what: "\(name) has \"\(s.value)\" twice"
				fix:  "Remove \"\(s.value)\" here. A Talos patch appends to the list, which has kube-system already."
			},
			if s.section == "exemptions" && known if s.value !~ exemptable[s.key] {
				what: "\(name) has \"\(s.value)\", which is not a valid name"
				fix:  "Write the exact name; there are no wildcards."
			},
		]
	}]
	findings: [
		for f in faults if len(f.why) > 0 {
			message: "\(f.why[0].what), so the API server will not start"
			fix:     f.why[0].fix
			file:    f.at.file
			line:    f.at.line
		},
		for op in admissionConfig.failed {
			message: "the patch of \(op.value) does not fit the admission configuration of Talos"
			fix:     "Correct its path or operation."
			file:    op.file
			line:    op.line
		},
	]
	unchecked: [for rival in admissionConfig.rivals {
		reason: "the admission configurations in \(strings.Join(admissionConfig.rivals, ", ")) disagree, so the profile is used"
		cause:  "several admission configurations disagree"
		fix:    "List those that apply, in order, under podSecurity.admissionConfig."
		file:   rival
		line:   1
	}]
}
