package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/clustervet/clustervet/internal/facts/keel"
	"github.com/clustervet/clustervet/internal/judge"
	"github.com/clustervet/clustervet/internal/model"
	"github.com/clustervet/clustervet/internal/report"
)

func keelCommand() command {
	return command{
		name: "keel", args: "[PATH...]", summary: "Show what Keel will do to each container",
		help: `
Each container of a Deployment, StatefulSet, DaemonSet or CronJob gets a row, with its
policy after Kyverno's mutate rules, where that comes from, and one of these actions:

  nothing            Keel leaves it alone
  roll-on-digest     it restarts when its tag gets a new digest
  move-within-bound  its tag changes, within the bound in brackets
  move-to-any-tag    its tag changes, with no bound
  unknown            the input does not show a value that decides it

If the table would be too wide, each workload gets a heading with its containers below.

The exit status is 0, or 2 if the run cannot be trusted. To judge the rows, run
check --only 'keel/*'.`,
		setup: func(flags *pflag.FlagSet) runFunc {
			f := keelFlags{format: addOutput(flags, "text", "json")}
			flags.BoolVarP(&f.verbose, "verbose", "v", false, "in text, list all that is unchecked")
			f.loadFlags.add(flags)
			return f.run
		},
	}
}

type keelFlags struct {
	judgeFlags
	format  *string
	verbose bool
}

// keelReport is the command's JSON.
type keelReport struct {
	Version int `json:"version"`
	// KeelVersion is that of the first cluster. With several, each row has its own.
	KeelVersion string            `json:"keelVersion"`
	Containers  []keelRow         `json:"containers"`
	Unchecked   []model.Unchecked `json:"unchecked"`
}

type keelRow struct {
	Cluster     string `json:"cluster,omitempty"`
	KeelVersion string `json:"keelVersion,omitempty"`
	keel.Row
}

func (f *keelFlags) run(ctx context.Context, a *app, paths []string) (int, error) {
	r, err := a.load(ctx, &f.loadFlags, paths)
	if err != nil {
		return 0, err
	}
	baseline, err := f.readBaseline(r.project)
	if err != nil {
		return 0, err
	}
	// The rules say why an action is unknown.
	f.only = []string{"input/*", keel.Pack + "/*"}
	result, err := a.judge(ctx, &f.judgeFlags, r, baseline)
	if err != nil {
		return 0, err
	}
	table, err := r.keelReport()
	if err != nil {
		return 0, err
	}
	table.Unchecked = result.Unchecked

	// Faults in the input go to standard error, as they are why rows are missing.
	var faults []model.Finding
	for _, finding := range result.Findings {
		if finding.Rule == model.RuleUnreadable || finding.Rule == model.RuleBuildFailed {
			faults = append(faults, finding)
		}
	}
	rest := report.New(0, faults, table.Unchecked, nil)
	if *f.format == "json" {
		rest, err = report.New(0, faults, nil, nil), report.WriteJSON(a.out, table)
	} else {
		err = writeKeelTable(a.out, table.Containers, r.loaded.Several)
	}
	if err = cmp.Or(err, a.flush()); err != nil {
		return 0, err
	}
	fmt.Fprint(a.stderr, rest.Details(report.Options{Verbose: f.verbose}))
	if !result.Trusted() {
		return exitUntrusted, runErrors(result)
	}
	return exitOK, nil
}

func (r *run) keelReport() (keelReport, error) {
	out := keelReport{Version: 1, Containers: []keelRow{}}
	var errs []error
	for _, cluster := range r.loaded.Clusters {
		facts := judge.NewFacts(r.engine, r.loaded, cluster)
		version := facts.Keel.Version()
		out.KeelVersion = cmp.Or(out.KeelVersion, version)
		for _, row := range facts.Keel.Rows() {
			row.Object, row.Container, row.Image = r.veil.Ref(row.Object), r.veil.Text(row.Container), r.veil.Text(row.Image)
			row.Source, row.Detail = r.veil.Text(row.Source), r.veil.Text(row.Detail)
			if r.loaded.Several {
				out.Containers = append(out.Containers, keelRow{cluster.Name, version, row})
			} else {
				out.Containers = append(out.Containers, keelRow{Row: row})
			}
		}
		errs = append(errs, facts.Env.Errors()...)
	}
	return out, errors.Join(errs...)
}
