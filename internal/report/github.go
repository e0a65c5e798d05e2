package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clustervet/clustervet/internal/model"
)

// The escapes of a workflow command, as in actions/toolkit.
var (
	githubData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func (r *Report) github() string {
	var b strings.Builder
	for _, f := range mergeClusters(slices.Concat(r.Findings, r.uncheckedAsFindings())) {
		command, title, place := "notice", f.Rule, ""
		if f.Severity.AtLeast(model.Warning) {
			command = string(f.Severity)
		}
		if f.Severity == uncheckedLabel {
			title = "unchecked by " + cmp.Or(f.Rule, "every rule")
		}
		if f.File != "" {
			place = fmt.Sprintf("file=%s,line=%d,", Safe(githubProperty.Replace(f.File)), max(f.Line, 1))
		}
		fmt.Fprintf(&b, "::%s %stitle=%s::%s\n", command, place, Safe(githubProperty.Replace(title)), githubData.Replace(f.prose()))
	}
	for _, message := range r.Errors {
		fmt.Fprintf(&b, "::error title=clustervet::%s\n", githubData.Replace(SafeLines(message)))
	}
	return b.String()
}
