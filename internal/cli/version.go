package cli

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/pflag"
)

// version and commit may be set with -ldflags -X, where the build has no version control to ask.
var version, commit string

func versionCommand() command {
	return command{
		name: "version", summary: "Print the version and the commit",
		setup: func(*pflag.FlagSet) runFunc { return runVersion },
	}
}

func runVersion(_ context.Context, a *app, _ []string) (int, error) {
	release, revision := buildInfo()
	fmt.Fprintf(a.out, "clustervet %s (commit %s, %s, %s/%s)\n", release, revision, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return exitOK, nil
}

func buildInfo() (release, revision string) {
	settings := map[string]string{}
	if info, ok := debug.ReadBuildInfo(); ok {
		if info.Main.Version != "(devel)" {
			release = info.Main.Version
		}
		for _, setting := range info.Settings {
			settings[setting.Key] = setting.Value
		}
	}
	if revision = settings["vcs.revision"]; settings["vcs.modified"] == "true" {
		revision += " with changes"
	}
	return cmp.Or(version, release, "devel"), cmp.Or(commit, revision, "unknown")
}
