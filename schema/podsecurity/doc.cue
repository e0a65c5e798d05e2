// The podsecurity pack predicts what Pod Security admission does to each
// workload's pods. The API server enforces on Pods alone: it stores a DaemonSet
// that can never have one, so the apply succeeds and the only trace is an event.
//
// The cluster's defaults come from --profile, from an admission configuration or
// Talos patch in the repository, and from the config key podSecurity.
package podsecurity
