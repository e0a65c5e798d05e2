package syntax

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const (
	// MaxNesting bounds blocks, brackets, conditionals and template directives inside one another.
	MaxNesting = 256
	// maxChain bounds the operators of one expression, each of which deepens its tree.
	maxChain = 10_000
	// firstLook is how much of a file is lexed first, so that a refusal does not wait for the rest.
	firstLook = 1 << 18
)

// punctuation counts the bytes that can deepen a tree, or start a piece of text.
func punctuation(src []byte) int {
	count := 0
	for _, b := range src {
		switch b {
		case '(', '[', '{', '?', '!', '-', '+', '*', '/', '%', '&', '|', '<', '>', '=', '$', '\n':
			count++
		}
	}
	return count
}

func checkNesting(src []byte, lex lexer) (hclsyntax.Tokens, *Error) {
	for end := firstLook; ; end *= 4 {
		tokens, _ := lex(src[:min(end, len(src))], "", hcl.InitialPos)
		if err := measure(tokens); err != nil || end >= len(src) {
			return tokens, err
		}
	}
}

// level is an open bracket. Its depth and chain count all that is open around it too.
type level struct {
	closer       hclsyntax.TokenType
	depth, chain int
	// lines is set where a newline ends an expression.
	lines bool
}

var closers = map[hclsyntax.TokenType]hclsyntax.TokenType{
	hclsyntax.TokenOBrace:          hclsyntax.TokenCBrace,
	hclsyntax.TokenOBrack:          hclsyntax.TokenCBrack,
	hclsyntax.TokenOParen:          hclsyntax.TokenCParen,
	hclsyntax.TokenTemplateInterp:  hclsyntax.TokenTemplateSeqEnd,
	hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
}

func measure(tokens hclsyntax.Tokens) *Error {
	open := []level{{depth: -1}, {lines: true}}
	// directives are the open %{if} and %{for}, which no bracket encloses.
	directives := 0
	var last hclsyntax.TokenType
	for _, token := range tokens {
		top, outer := &open[len(open)-1], open[len(open)-2]
		kind := token.Type
		if kind == hclsyntax.TokenComment && token.Bytes[len(token.Bytes)-1] == '\n' {
			kind = hclsyntax.TokenNewline
		}
		switch kind {
		case hclsyntax.TokenComment:
			continue
		case hclsyntax.TokenNewline, hclsyntax.TokenComma:
			if top.lines || kind == hclsyntax.TokenComma {
				top.depth, top.chain = outer.depth+1, outer.chain
			}
			if kind == hclsyntax.TokenNewline {
				continue
			}
		case hclsyntax.TokenIdent:
			switch word := string(token.Bytes); {
			case last == hclsyntax.TokenOBrace && word == "for":
				top.lines = false
			case last != hclsyntax.TokenTemplateControl:
			case word == "if" || word == "for":
				directives++
			case word == "endif" || word == "endfor":
				directives = max(0, directives-1)
			}
		case hclsyntax.TokenQuestion:
			top.depth++
		case hclsyntax.TokenBang, hclsyntax.TokenMinus:
			if last == hclsyntax.TokenBang || last == hclsyntax.TokenMinus {
				top.depth++
			}
			top.chain++
		case hclsyntax.TokenPlus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
			hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenOBrack,
			hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
			top.chain++
		}
		if closer, ok := closers[kind]; ok {
			open = append(open, level{closer, top.depth + 1, top.chain, kind == hclsyntax.TokenOBrace})
		} else if kind == top.closer {
			open = open[:len(open)-1]
		}
		last = kind
		switch top := open[len(open)-1]; {
		case top.depth+directives > MaxNesting:
			return &Error{token.Range.Start.Line, fmt.Sprintf("nesting is deeper than the limit of %d levels", MaxNesting), true}
		case top.chain > maxChain:
			return &Error{token.Range.Start.Line, "one expression has more operators than the limit of 10,000", true}
		}
	}
	return nil
}
