package yamldoc

import "sigs.k8s.io/kustomize/kyaml/yaml"

const (
	aliasMessage     = "aliases add more than the limit of 1,000,000 nodes to the document"
	fileAliasMessage = "aliases add more than the limit of 3,000,000 nodes to the file"
	growthMessage    = "aliases multiply the document's nodes by more than the limit of 100, which kubectl refuses too"
)

// A document that aliases enlarge by more than smallGain nodes may grow at most
// maxGrowth times. Without that, each of many tiny files could take 64 MB.
const (
	smallGain = 20_000
	maxGrowth = 100
)

// budget is how many nodes aliases may still add.
type budget struct{ left int }

// admit counts what the aliases of a document would add, without expanding them.
func (b *budget) admit(root *yaml.Node) *Error {
	var c aliasCounter
	c.size(root)
	switch {
	case c.err != nil:
		return c.err
	case c.added > max(smallGain, maxGrowth*c.written):
		return &Error{Line: root.Line, Msg: growthMessage, Limit: true}
	case c.added > b.left:
		return &Error{Line: root.Line, Msg: fileAliasMessage, Limit: true}
	}
	b.left -= c.added
	return nil
}

type aliasCounter struct {
	// sizes has the expanded size of each anchored node; 0 while it is being counted.
	sizes          map[*yaml.Node]int
	written, added int
	err            *Error
}

func (c *aliasCounter) size(node *yaml.Node) int {
	if c.err != nil {
		return 0
	}
	if c.written++; node.Kind == yaml.AliasNode {
		return c.follow(node)
	}
	if node.Anchor != "" {
		c.note(node, 0)
	}
	size := 1
	for i, kid := range node.Content {
		// A key and its value are one node of the tree.
		if n := c.size(kid); node.Kind != yaml.MappingNode || i%2 == 1 {
			size += n
		}
	}
	if node.Anchor != "" {
		c.note(node, size)
	}
	return size
}

func (c *aliasCounter) note(node *yaml.Node, size int) {
	if c.sizes == nil {
		c.sizes = map[*yaml.Node]int{}
	}
	c.sizes[node] = size
}

func (c *aliasCounter) follow(alias *yaml.Node) int {
	size, seen := c.sizes[alias.Alias]
	if !seen && alias.Alias != nil {
		// The anchor lies outside the node that is being converted.
		c.note(alias.Alias, 0)
		size = c.size(alias.Alias)
		c.note(alias.Alias, size)
	}
	c.added += size
	switch {
	case c.err != nil:
	case size == 0:
		c.err = &Error{Line: alias.Line, Msg: "an alias refers to the value that holds it"}
	case c.added > MaxAliasNodes:
		c.err = &Error{Line: alias.Line, Msg: aliasMessage, Limit: true}
	}
	return size
}
