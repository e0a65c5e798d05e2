// Holds the HelmReleases on disk against a declared install order, in which
// each release has a slot and the names of those that it depends on:
//
//	slots:
//	  - {slot: 1, name: cilium, wave: present}
//	  - {slot: 1a, name: gateway-api, depends_on: [cilium], wave: present}
//	  - {slot: 36, name: stunner, depends_on: [cilium], wave: later}
//
// The pack is silent until the declaration is given, by --slots or slots.file.
// The releases that it covers, the kit, are those in the folder slots.dir, or
// else all of the cluster. Releases are compared by name alone.
// `clustervet slots` runs this pack by itself.
package slots
