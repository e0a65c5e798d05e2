package cli

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/clustervet/clustervet/internal/model"
	"github.com/clustervet/clustervet/internal/report"
)

func renderCommand() command {
	return command{
		name: "render", args: "[PATH...]", summary: "Print the objects that check would judge",
		help: `
A Secret's values are printed as <redacted>, and values that the input does not show as
<unknown>. What could not be read or rendered goes to standard error, and gives the exit
status that check would give for it.`,
		setup: func(flags *pflag.FlagSet) runFunc {
			f := renderFlags{format: addOutput(flags, "yaml", "json")}
			f.loadFlags.add(flags)
			return f.run
		},
	}
}

type renderFlags struct {
	judgeFlags
	format *string
}

func (f *renderFlags) run(ctx context.Context, a *app, paths []string) (int, error) {
	r, result, err := a.checkInput(ctx, &f.judgeFlags, paths)
	if err != nil {
		return 0, err
	}
	if *f.format == "json" {
		err = report.WriteObjectsJSON(a.out, r.loaded.Clusters)
	} else {
		err = report.WriteObjectsYAML(a.out, r.loaded.Clusters, r.loaded.Several)
	}
	if err != nil {
		return 0, err
	}
	return a.inputStatus(result)
}

// checkInput loads paths and runs only the input rules, for a command that prints something other than a report.
func (a *app) checkInput(ctx context.Context, f *judgeFlags, paths []string) (*run, *report.Report, error) {
	f.only = []string{"input/*"}
	r, err := a.load(ctx, &f.loadFlags, paths)
	if err != nil {
		return nil, nil, err
	}
	baseline, err := f.readBaseline(r.project)
	if err != nil {
		return nil, nil, err
	}
	result, err := a.judge(ctx, f, r, baseline)
	return r, result, err
}

// inputStatus prints the result of checkInput on standard error, and returns its exit status.
func (a *app) inputStatus(result *report.Report) (int, error) {
	if err := a.flush(); err != nil {
		return 0, err
	}
	options := report.Options{FailOn: model.Error, Verbose: true}
	fmt.Fprint(a.stderr, report.New(0, result.Findings, result.Unchecked, nil).Details(options))
	return status(result, options), runErrors(result)
}
