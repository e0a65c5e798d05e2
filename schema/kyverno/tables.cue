package kyverno

// The kinds that make a Secret, by group, with the fields that may name it. The first that is set counts.
secretMakers: {
	"cert-manager.io": Certificate: [["spec", "secretName"]]
	"external-secrets.io": ExternalSecret: [["spec", "target", "name"], ["metadata", "name"]]
	"bitnami.com": SealedSecret: [["metadata", "name"]]
}
