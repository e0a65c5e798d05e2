module: "github.com/clustervet/clustervet/schema"
language: version: "v0.17.0"
