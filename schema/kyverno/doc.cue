// Will this Kyverno policy ever see, and be allowed to touch, what it is written for?
//
// Kyverno drops requests by its resourceFilters and by the namespaceSelector of
// its webhooks before any rule runs, and it writes with ServiceAccounts that may
// do little. `kyverno apply` and `kyverno test` know nothing of either, so they
// pass policies that do nothing in the cluster. This pack runs no policy: it holds
// each one against the install, and looks for matches that cannot be met.
//
// The install is read from Kyverno's Deployment and ConfigMap, or from the values
// of its Helm release. If it is in another repository, say so in the config:
//
//	kyverno:
//	  namespace: kyverno
//	  version: "1.17"
//
// Kyverno 1.10 to 1.19 are known. What needs the install is unchecked without it.
package kyverno
