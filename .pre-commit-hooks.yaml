# A change to one file can break an object in another, so the hooks judge the whole repository.
- id: clustervet
  name: clustervet
  description: Say what will silently go wrong in the cluster. Builds clustervet with Go.
  entry: clustervet check
  language: golang
  pass_filenames: false
  always_run: true
- id: clustervet-system
  name: clustervet
  description: Say what will silently go wrong in the cluster. Uses the clustervet in PATH.
  entry: clustervet check
  language: system
  pass_filenames: false
  always_run: true
