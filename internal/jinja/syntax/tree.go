package syntax

import "github.com/brine-project/brine/internal/value"

// Line is the line of the template on which a node was written.
type Line int32

// At returns the line, so that embedding a Line makes a Node.
func (l Line) At() Line { return l }

// Node is any part of a template.
type Node interface{ At() Line }

// Expr is a node that has a value.
type Expr = Node

// Stmt is a node that prints, assigns or steers.
type Stmt = Node

// The expressions.
type (
	// Const is a literal string, number, boolean or none.
	Const struct {
		Line
		Value value.Value
	}
	// Name reads a variable, or is the target of an assignment.
	Name struct {
		Line
		Name string
	}
	// List is [a, b].
	List struct {
		Line
		Items []Expr
	}
	// Tuple is (a, b), as a value or as a target.
	Tuple struct {
		Line
		Items []Expr
	}
	// Dict is {key: value}.
	Dict struct {
		Line
		Keys, Values []Expr
	}
	// Attr is of.name, as a value or as a target.
	Attr struct {
		Line
		Of   Expr
		Name string
	}
	// Item is of[key].
	Item struct {
		Line
		Of, Key Expr
	}
	// Slice is of[start:stop:step]. The parts left out are nil.
	Slice struct {
		Line
		Of, Start, Stop, Step Expr
	}
	// Call is callee(args).
	Call struct {
		Line
		Callee Expr
		Args   Args
	}
	// Filter is of|name(args). Of is nil where the input is a block's text.
	Filter struct {
		Line
		Of   Expr
		Name string
		Args Args
	}
	// Test is "of is name(args)".
	Test struct {
		Line
		Of   Expr
		Name string
		Args Args
	}
	// Unary is -x, +x or not x.
	Unary struct {
		Line
		Op string
		Of Expr
	}
	// Binary is arithmetic, "and" or "or".
	Binary struct {
		Line
		Op          string
		Left, Right Expr
	}
	// Concat is a ~ b ~ c.
	Concat struct {
		Line
		Parts []Expr
	}
	// Compare is a chain such as a < b <= c; it has one more operand than operators.
	Compare struct {
		Line
		Ops      []string
		Operands []Expr
	}
	// Conditional is "then if test else otherwise". Else may be nil.
	Conditional struct {
		Line
		Test, Then, Else Expr
	}
)

// Args are the arguments of a call.
type Args struct {
	Positional  []Expr
	Keywords    []Keyword
	Rest, Extra Expr // *rest and **extra, or nil
}

// Keyword is name=value in a call, or a macro's parameter, whose Value is its default or nil.
type Keyword struct {
	Name  string
	Value Expr
}

// The statements.
type (
	// Text is copied to the output.
	Text struct {
		Line
		Text       string
		StartsLine bool // nothing precedes it on its line of the template
	}
	// Print is {{ value }}.
	Print struct {
		Line
		Value Expr
	}
	// Do is {% do value %}.
	Do struct {
		Line
		Value Expr
	}
	// If runs the body of the first test that holds, or else Else.
	If struct {
		Line
		Tests  []Expr
		Bodies [][]Stmt
		Else   []Stmt
	}
	// For is a loop. Test may be nil.
	For struct {
		Line
		Target, Over, Test Expr
		Recursive          bool
		Body, Else         []Stmt
	}
	// Jump is break or continue.
	Jump struct {
		Line
		Break bool
	}
	// Set is {% set target = value %}.
	Set struct {
		Line
		Target, Value Expr
	}
	// Capture runs Body and passes its text through Filter, if there is one. It
	// assigns the result to Target (a set block), or prints it (a filter block).
	Capture struct {
		Line
		Target, Filter Expr
		Body           []Stmt
		Tag            string // the Tag of CaptureForm that this is, if any
	}
	// With opens a scope that starts with some assignments.
	With struct {
		Line
		Targets, Values []Expr
		Body            []Stmt
	}
	// Autoescape turns HTML escaping on or off for its body.
	Autoescape struct {
		Line
		Enabled Expr
		Body    []Stmt
	}
	// Macro defines a macro.
	Macro struct {
		Line
		Name   string
		Params []Keyword
		Body   []Stmt
	}
	// CallBlock calls a macro and hands it Caller.
	CallBlock struct {
		Line
		Call   *Call
		Caller *Macro
	}
	// Block is a part that a child template may replace.
	Block struct {
		Line
		Name             string
		Scoped, Required bool
		Body             []Stmt
	}
	// Extends names the parent template.
	Extends struct {
		Line
		Template Expr
	}
	// Include prints another template.
	Include struct {
		Line
		Template                   Expr
		IgnoreMissing, WithContext bool
	}
	// Import binds another template to Target, or some of its Names.
	Import struct {
		Line
		Template    Expr
		Target      string
		Names       []Alias
		WithContext bool
		Tag         string // the Tag of ImportForm that this is, if any
	}
	// Labelled is a Tag of LabelForm.
	Labelled struct {
		Line
		Tag   string
		Label Expr
		Body  []Stmt
	}
)

// Alias is "name as local" in a from-import.
type Alias struct{ Name, Local string }
