package report

import (
	"cmp"
	"encoding/xml"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/clustervet/clustervet/internal/model"
)

// JUnitSuite is a named list of test cases.
type JUnitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []JUnitCase `xml:"testcase"`
}

// JUnitCase passed unless it has a Failure, an Error or is Skipped.
type JUnitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *JUnitOutcome `xml:"failure"`
	Error   *JUnitOutcome `xml:"error"`
	Skipped *JUnitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

// JUnitOutcome says why a case did not pass.
type JUnitOutcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

func (n *junitCounts) add(c JUnitCase) {
	n.Tests++
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}

// WriteJUnit counts the cases of the suites and prints them as JUnit XML.
func WriteJUnit(w io.Writer, suites []JUnitSuite) error {
	document := struct {
		XMLName xml.Name `xml:"testsuites"`
		Name    string   `xml:"name,attr"`
		junitCounts
		Suites []JUnitSuite `xml:"testsuite"`
	}{Name: "clustervet", Suites: slices.Clone(suites)}
	for i, suite := range suites {
		for _, c := range suite.Cases {
			document.add(c)
			document.Suites[i].add(c)
		}
	}
	data, err := xml.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(data)+"\n")
	return err
}

// junit has a case for each entry of the report, and a passing one for each rule that has none.
func (r *Report) junit(opts Options) []JUnitSuite {
	cases := map[string][]JUnitCase{}
	reported := map[[2]string]bool{}
	add := func(cluster, rule string, c JUnitCase) {
		pack, _, _ := strings.Cut(cmp.Or(rule, "input"), "/")
		c.Class = Safe(strings.TrimPrefix(cluster+"/"+pack, "/"))
		cases[c.Class] = append(cases[c.Class], c)
		reported[[2]string{cluster, rule}] = true
	}
	for _, f := range r.Findings {
		c, outcome := junitCase(f)
		switch {
		case f.Severity.AtLeast(opts.FailOn):
			c.Failure = outcome
		case f.Rule == model.RuleUnreadable:
			c.Error = outcome
		default:
			c.Output = outcome.Text
		}
		add(f.Cluster, f.Rule, c)
	}
	for _, f := range r.uncheckedAsFindings() {
		c, outcome := junitCase(f)
		if opts.Strict {
			c.Failure = outcome
		} else {
			c.Skipped = &JUnitOutcome{Message: outcome.Message, Text: outcome.Text}
		}
		add(f.Cluster, f.Rule, c)
	}
	for _, u := range r.Repeats {
		reported[[2]string{u.Cluster, u.Rule}] = true
	}
	for _, w := range r.Waived {
		c, outcome := junitCase(w.Finding)
		c.Output = outcome.Text + "\nWaived: " + Safe(w.Reason)
		add(w.Cluster, w.Rule, c)
	}
	for _, message := range r.Errors {
		add("", "clustervet", JUnitCase{Name: Safe(message), Error: &JUnitOutcome{Message: Safe(message)}})
	}
	clusters := opts.Clusters
	if len(clusters) == 0 {
		clusters = []string{""}
	}
	for _, cluster := range clusters {
		for _, rule := range opts.Rules {
			if !reported[[2]string{cluster, rule.ID}] && !reported[[2]string{"", rule.ID}] {
				add(cluster, rule.ID, JUnitCase{Name: rule.ID})
			}
		}
	}
	var suites []JUnitSuite
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		suites = append(suites, JUnitSuite{Name: name, Cases: numbered(cases[name])})
	}
	return suites
}

func junitCase(f model.Finding) (JUnitCase, *JUnitOutcome) {
	name := cmp.Or(f.Rule, string(f.Severity)) + " " + cmp.Or(f.Object.String(), f.File)
	return JUnitCase{Name: Safe(name), File: Safe(f.File), Line: f.Line},
		&JUnitOutcome{Message: Safe(f.Message), Type: string(f.Severity), Text: place(f.Pos) + ": " + prose(f)}
}

// numbered tells equal names apart: GitLab shows only one case of each name.
func numbered(cases []JUnitCase) []JUnitCase {
	seen := map[string]int{}
	for i, c := range cases {
		if seen[c.Name]++; seen[c.Name] > 1 {
			cases[i].Name += " #" + strconv.Itoa(seen[c.Name])
		}
	}
	return cases
}
