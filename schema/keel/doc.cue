// Keel updates the images of the workloads that ask for it. The request is spread
// over a Namespace's label, a Kyverno policy's match and exclusions, and a few
// labels and annotations, and Keel says nothing of those that it does not read.
//
// These rules work out what Keel will do to each container, and report where that
// is not what you wrote or is a hazard. `clustervet keel` prints it as a table.
// They need no config; the keys under `keel` state what you mean to be updated.
package keel
