package waive

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"github.com/clustervet/clustervet/internal/model"
	"github.com/clustervet/clustervet/internal/report"
)

// BaselineReason is given for the findings that the baseline covers.
const BaselineReason = "in the baseline"

const (
	baselineVersion = 1
	maxBaselineSize = 256 << 20
)

// Baseline is a list of accepted findings. Each entry covers one finding.
type Baseline struct {
	Version int     `json:"version"`
	Entries []Entry `json:"findings"`
}

// Entry is a finding without its place. With no Cluster it holds in all of them.
type Entry struct {
	Cluster string `json:"cluster,omitempty"`
	report.Fault
}

// NewBaseline accepts the errors and warnings among findings.
func NewBaseline(findings []model.Finding) *Baseline {
	b := &Baseline{Version: baselineVersion, Entries: []Entry{}}
	for _, f := range findings {
		if f.Severity.AtLeast(model.Warning) && f.Rule != model.RuleUnreadable {
			b.Entries = append(b.Entries, Entry{f.Cluster, report.FaultOf(f)})
		}
	}
	slices.SortFunc(b.Entries, func(x, y Entry) int {
		return cmp.Or(cmp.Compare(x.Cluster, y.Cluster), cmp.Compare(x.Rule, y.Rule), cmp.Compare(x.Object, y.Object), cmp.Compare(x.Message, y.Message))
	})
	return b
}

// Apply parts findings, which must be in a stable order, into the new and the accepted.
func (b *Baseline) Apply(findings []model.Finding) (kept []model.Finding, waived []report.Waived) {
	accepted := map[Entry]int{}
	// A run on one folder or file does not know its cluster, so any cluster's entry will do.
	anywhere := map[report.Fault]int{}
	for _, entry := range b.Entries {
		accepted[entry]++
		anywhere[entry.Fault] = max(anywhere[entry.Fault], accepted[entry])
	}
	seen := map[Entry]int{}
	for _, f := range findings {
		entry := Entry{f.Cluster, report.FaultOf(f)}
		allowed := max(accepted[entry], accepted[Entry{Fault: entry.Fault}])
		if f.Cluster == "" {
			allowed = anywhere[entry.Fault]
		}
		if seen[entry]++; seen[entry] <= allowed && f.Rule != model.RuleUnreadable {
			waived = append(waived, report.Waived{Finding: f, Reason: BaselineReason})
		} else {
			kept = append(kept, f)
		}
	}
	return kept, waived
}

// Write replaces the file atomically.
func (b *Baseline) Write(file string) error {
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("write baseline: %s is not a regular file", file)
	}
	var data bytes.Buffer
	if err := report.WriteJSON(&data, b); err != nil {
		return err
	}
	err := maybe.WriteFile(file, data.Bytes(), 0o666)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path is that of a temporary file
	}
	if err != nil {
		return fmt.Errorf("write baseline: %s: %w", file, err)
	}
	return nil
}

// ReadBaseline opens a file that Write made. The error for a missing one is fs.ErrNotExist.
func ReadBaseline(file string) (*Baseline, error) {
	if info, err := os.Stat(file); err == nil && (!info.Mode().IsRegular() || info.Size() > maxBaselineSize) {
		return nil, fmt.Errorf("read baseline: %s is not a regular file of at most %d MiB", file, maxBaselineSize>>20)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("read baseline: %w", err)
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var b Baseline
	err = json.Unmarshal(data, &b)
	line := 1
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line += bytes.Count(data[:syntax.Offset], []byte("\n"))
	}
	switch {
	case b.Version > baselineVersion:
		return nil, fmt.Errorf("%s:1: the baseline has version %d, which needs a newer clustervet", file, b.Version)
	case err != nil || b.Version < 1 || b.Entries == nil || slices.ContainsFunc(b.Entries, func(e Entry) bool { return e.Message == "" }):
		return nil, fmt.Errorf("%s:%d: not a valid baseline; `clustervet baseline` writes a new one", file, line)
	}
	return &b, nil
}
