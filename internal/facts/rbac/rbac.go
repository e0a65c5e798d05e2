// Package rbac answers what a ServiceAccount may do, by the roles and bindings
// in the input. Of the built-in roles it knows cluster-admin and view; a binding
// to any other role that is not in the input makes the answer unknown.
package rbac

import (
	"slices"
	"sync"

	"github.com/clustervet/clustervet/internal/facts/truth"
	"github.com/clustervet/clustervet/internal/model"
)

// Group is the API group of roles and bindings.
const Group = "rbac.authorization.k8s.io"

// Account names a ServiceAccount.
type Account struct{ Namespace, Name string }

// Request is one verb on one resource.
type Request struct {
	Verb  string
	Group string
	// Resource is the plural, with "/subresource" if there is one.
	Resource string
	// Name is the object's; with none, rules that list resourceNames do not count.
	Name string
}

// Model is the roles and bindings of one cluster. It is safe for concurrent use.
type Model struct {
	index func() *index
}

// New returns the model of the objects, which it reads when first asked.
func New(objects []*model.Object) *Model {
	return &Model{index: sync.OnceValue(func() *index { return newIndex(objects) })}
}

// In reports whether the account may make the request in that namespace. The
// namespace "" is all of them, and stands for a cluster-scoped resource too.
func (m *Model) In(namespace string, account Account, request Request) truth.Value {
	return m.allows(account, request, func(b *binding) bool { return b.namespace == "" || b.namespace == namespace })
}

// Anywhere reports whether the account may make the request in some namespace.
func (m *Model) Anywhere(account Account, request Request) truth.Value {
	return m.allows(account, request, func(*binding) bool { return true })
}

// CreatesPods reports whether the account may create pods, or a kind that makes them, anywhere.
func (m *Model) CreatesPods(account Account) truth.Value {
	return truth.Any(podMakers, func(request Request) truth.Value { return m.Anywhere(account, request) })
}

var podMakers = []Request{
	{Verb: "create", Resource: "pods"},
	{Verb: "create", Resource: "replicationcontrollers"},
	{Verb: "create", Group: "apps", Resource: "deployments"},
	{Verb: "create", Group: "apps", Resource: "statefulsets"},
	{Verb: "create", Group: "apps", Resource: "daemonsets"},
	{Verb: "create", Group: "apps", Resource: "replicasets"},
	{Verb: "create", Group: "batch", Resource: "jobs"},
	{Verb: "create", Group: "batch", Resource: "cronjobs"},
}

// ClusterRoles returns the ClusterRoles of the input that are bound to the account by name, cluster-wide.
func (m *Model) ClusterRoles(account Account) []*model.Object {
	var roles []*model.Object
	for _, b := range m.index().bySubject[account.user()] {
		if b.namespace == "" && b.role.object != nil {
			roles = append(roles, b.role.object)
		}
	}
	return roles
}

// MissingRoles names the roles that are bound to the account and are neither in the input nor known.
func (m *Model) MissingRoles(account Account) []string {
	var names []string
	for _, subject := range account.subjects() {
		for _, b := range m.index().bySubject[subject] {
			if b.role.missing {
				names = append(names, b.role.name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (m *Model) allows(account Account, request Request, inScope func(*binding) bool) truth.Value {
	x := m.index()
	grants := func(b *binding) truth.Value {
		if !inScope(b) {
			return truth.No
		}
		return x.grants(b.role, request)
	}
	result := truth.Any(account.subjects(), func(s subject) truth.Value { return truth.Any(x.bySubject[s], grants) })
	for _, s := range []subject{{kind: anyAccountNamed, name: account.Name}, {kind: anyone}} {
		result = result.Or(truth.Any(x.bySubject[s], grants).And(truth.Unknown))
	}
	return result
}

func (a Account) user() subject {
	return subject{"User", "system:serviceaccount:" + a.Namespace + ":" + a.Name}
}

// subjects are the user and the groups as which the account authenticates.
func (a Account) subjects() []subject {
	return []subject{
		a.user(),
		{"Group", "system:serviceaccounts:" + a.Namespace},
		{"Group", "system:serviceaccounts"},
		{"Group", "system:authenticated"},
	}
}
