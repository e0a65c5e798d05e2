package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

const helpWidth = 100

func helpCommand() command {
	return command{
		name: "help", args: "[COMMAND]", summary: "Print this list, or a command's flags", topics: commandNames,
		setup: func(*pflag.FlagSet) runFunc { return runHelp },
	}
}

func runHelp(_ context.Context, a *app, args []string) (int, error) {
	switch len(args) {
	case 0:
		fmt.Fprint(a.out, overview())
	case 1:
		cmd, err := findCommand(args[0])
		if err != nil {
			return 0, err
		}
		fmt.Fprint(a.out, cmd.page())
	default:
		return 0, errors.New("help takes one command")
	}
	return exitOK, nil
}

func overview() string {
	var b strings.Builder
	b.WriteString(`clustervet works out what a GitOps repository would put in each cluster, and says
what will silently go wrong there. It needs no cluster and no other program.

Usage: clustervet COMMAND [ARGUMENT...] [FLAG...]

Commands:
`)
	for _, cmd := range commands() {
		if cmd.summary != "" {
			fmt.Fprintf(&b, "  %-11s %s\n", cmd.name, cmd.summary)
		}
	}
	b.WriteString("\nStart with `clustervet check` in a repository.\n")
	return b.String()
}

func (cmd command) page() string {
	flags, _ := cmd.flags()
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Value.Type() == "bool" {
			flag.Value = bare{flag.Value}
		}
	})
	parts := []string{strings.TrimSpace("Usage: clustervet " + cmd.name + " " + cmd.args), cmd.summary + "."}
	if cmd.help != "" {
		parts = append(parts, strings.TrimSpace(cmd.help))
	}
	return strings.Join(parts, "\n\n") + "\n\nFlags:\n" + flags.FlagUsagesWrapped(helpWidth)
}

// bare hides from pflag that a flag is boolean, which it would print as "[=true|false]".
type bare struct{ pflag.Value }
