package repo

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// gitPatterns are the lines of the .gitignore files that apply in a folder, outermost first.
type gitPatterns []gitignore.Pattern

func steps(abs string) []string {
	return strings.FieldsFunc(filepath.ToSlash(abs), func(r rune) bool { return r == '/' })
}

// with adds the patterns of dir's own .gitignore.
func (p gitPatterns) with(dir string) gitPatterns {
	p = slices.Clip(p)
	domain := steps(dir)
	text := strings.TrimPrefix(string(gitFile(filepath.Join(dir, ".gitignore"))), "\ufeff")
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			p = append(p, gitignore.ParsePattern(line, domain))
		}
	}
	return p
}

func (p gitPatterns) match(abs string, isDir bool) bool {
	return len(p) > 0 && gitignore.NewMatcher(p).Match(steps(abs), isDir)
}

// inherited returns the patterns that the folders from the root down to dir's parent
// give. Those that hide dir itself are dropped, since it was asked for by name.
func (r *Repo) inherited(dir string) gitPatterns {
	var patterns gitPatterns
	for _, above := range slices.Backward(slices.Collect(upward(dir))[1:]) {
		if Within(r.Root, above) {
			patterns = patterns.with(above)
		}
	}
	if !patterns.match(dir, true) {
		return patterns
	}
	return slices.DeleteFunc(patterns, func(p gitignore.Pattern) bool { return p.Match(steps(dir), true) == gitignore.Exclude })
}

// ignores reports whether one of the config's globs matches.
func (f Filter) ignores(abs string) bool {
	if len(f.Ignore) == 0 {
		return false
	}
	rel, err := filepath.Rel(f.IgnoreDir, abs)
	return err == nil && slices.ContainsFunc(f.Ignore, func(glob string) bool {
		return doublestar.MatchUnvalidated(strings.TrimSuffix(strings.TrimPrefix(glob, "./"), "/"), filepath.ToSlash(rel))
	})
}
