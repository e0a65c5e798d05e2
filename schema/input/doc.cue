// The input pack reports trouble with the files themselves: what cannot be read
// or built, what the API server cannot decode, and what nothing applies. These
// findings arise while loading, so its rules have no kinds and no findings of
// their own; they give each its severity, default fix and explanation.
package input
