package kyverno

import (
	"regexp"
	"slices"
	"strings"
)

// kindSelector is an entry of kinds, or the first field of a filter. Each part is a glob.
type kindSelector struct{ group, version, kind, sub string }

var (
	anyKind     = kindSelector{"*", "*", "*", "*"}
	versionLike = regexp.MustCompile(`^(v\d((alpha|beta)\d)?|\*)$`)
)

// parseKind reads a selector as Kyverno does. One of more than four parts selects nothing.
func parseKind(s string) kindSelector {
	last := strings.LastIndex(s, "/") + 1
	p := strings.Split(s[:last]+strings.ReplaceAll(s[last:], ".", "/"), "/")
	versioned := versionLike.MatchString(p[0])
	switch {
	case len(p) == 1:
		return kindSelector{"*", "*", p[0], ""}
	case len(p) == 2 && (!versioned || p[0] == "*" && p[1] == strings.ToLower(p[1])):
		return kindSelector{"*", "*", p[0], p[1]}
	case len(p) == 2:
		return kindSelector{"*", p[0], p[1], ""}
	case len(p) == 3 && versioned:
		return kindSelector{"*", p[0], p[1], p[2]}
	case len(p) == 3:
		return kindSelector{p[0], p[1], p[2], ""}
	case len(p) == 4:
		return kindSelector{p[0], p[1], p[2], p[3]}
	}
	return kindSelector{}
}

// kindOf is the selector for an apiVersion and a kind with an optional "/subresource".
func kindOf(apiVersion, kind string) kindSelector {
	k := kindSelector{group: "*", version: "*"}
	k.kind, k.sub, _ = strings.Cut(kind, "/")
	if group, version, ok := strings.Cut(apiVersion, "/"); ok {
		k.group, k.version = group, version
	} else if apiVersion != "" && apiVersion != "*" {
		k.group, k.version = "", apiVersion
	}
	return k
}

func (k kindSelector) covers(other kindSelector) bool {
	return covers(k.kind, other.kind) && covers(k.sub, other.sub) &&
		covers(k.group, other.group) && covers(k.version, other.version)
}

func (k kindSelector) meet(other kindSelector) (kindSelector, bool) {
	group, a := meet(k.group, other.group)
	version, b := meet(k.version, other.version)
	kind, c := meet(k.kind, other.kind)
	sub, d := meet(k.sub, other.sub)
	// A rule on Pod is also a rule on this subresource.
	if both := k.sub + other.sub; !d && kind == "Pod" && both == "ephemeralcontainers" {
		sub, d = both, true
	}
	return kindSelector{group, version, kind, sub}, a && b && c && d
}

func (k kindSelector) overlaps(kinds []kindSelector) bool {
	return slices.ContainsFunc(kinds, func(other kindSelector) bool {
		_, ok := k.meet(other)
		return ok
	})
}

func (k kindSelector) isNamespace() bool {
	return k.kind == "Namespace" && covers(k.group, "")
}

// String is the kind with its subresource.
func (k kindSelector) String() string {
	if k.sub == "" || k == anyKind {
		return k.kind
	}
	return k.kind + "/" + k.sub
}
