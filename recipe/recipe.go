// Package recipe converts whole checkpoints: it renames, drops, splits, merges and rearranges their
// tensors as a recipe says, and writes each final tensor in one certified pass from the source files.
//
// [Convert] writes the result, and [Preview] only lists it. [Recipe.Compile] proves a recipe's rules
// without a checkpoint, and [Recipe.Invert] finds the recipe that undoes one.
//
// The planner applies one clause after another to a list of named values (planner.go). It matches
// names (pattern.go, match.go) and binds rules to shapes (apply.go, rule.go), but computes nothing: a
// value only records how it would be made (value.go). Each final value then becomes one program
// (outline.go) with a certified plan (compose.go), which package filejob runs.
package recipe

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/recipe/internal/ast"
)

// A Recipe is a parsed recipe. It never changes, so goroutines may share it.
type Recipe struct {
	syntax   *ast.Recipe
	settings map[string]int64

	// origin stands for the text of a recipe that [Each] has made.
	origin string
	// leftAlone, if it is set, is the warning that goes before the names that a rule's condition rejects.
	leftAlone string
}

// Parse parses a recipe. Its name, usually a file's, starts each error message.
func Parse(name, text string) (*Recipe, error) {
	syntax, err := ast.Parse(name, text)
	if err != nil {
		return nil, err
	}
	return &Recipe{syntax: syntax}, nil
}

// ParseFile parses the recipe in a file.
func ParseFile(path string) (*Recipe, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// InFile reports whether a regular file holds a recipe, as opposed to a program or anything else.
func InFile(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // a pipe could not be read again
	}
	text, err := readText(path)
	return err == nil && ast.IsRecipe(text)
}

// readText reads enough of a file for the parser to tell whether it is too large.
func readText(path string) (string, error) {
	text, err := readAtMost(path, ir.MaxProgramBytes+1)
	return string(text), err
}

func readAtMost(path string, n int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, n))
}

// Set returns the recipe with a value for one of its params, or for a size in its rules.
func (r *Recipe) Set(name string, value int64) (*Recipe, error) {
	var params, sizes []string
	for _, clause := range r.orEmpty().syntax.Clauses {
		for _, s := range clause.Statements {
			if s.Keyword == ir.ParamStatement {
				params = append(params, s.Name)
			}
			sizes = append(sizes, s.Sizes...)
		}
	}
	switch isSize := slices.Contains(sizes, name); {
	case !isSize && !slices.Contains(params, name):
		return nil, fmt.Errorf("the recipe has no param or size %s%s", diagnose.Quote(name), diagnose.Suggest(name, append(params, sizes...)))
	case isSize && value < 0:
		return nil, fmt.Errorf("the size %s cannot be %d", name, value)
	}

	changed := *r
	changed.settings = map[string]int64{}
	maps.Copy(changed.settings, r.settings)
	changed.settings[name] = value
	return &changed, nil
}

// Assume returns the recipe with one more condition, such as "n % 8 == 0". It holds in each rule that
// has all its names as params or sizes.
func (r *Recipe) Assume(condition string) (*Recipe, error) {
	holds, err := parser.ParseCondition("--assume", condition)
	if err != nil {
		return nil, err
	}
	assumption := ir.Statement{Keyword: ir.AssumeStatement, Condition: holds}
	changed := *r.orEmpty()
	syntax := *changed.syntax
	syntax.Clauses = slices.Clone(syntax.Clauses)
	changed.syntax = &syntax

	var definitions []ir.Statement
	taken := false
	for n, clause := range syntax.Clauses {
		if clause.Action == ast.DefineAction {
			definitions = append(definitions, clause.Statements...)
		}
		if clause.Action == ast.RuleAction && firstUndefined(assumption, slices.Concat(definitions, clause.Statements)) == "" {
			narrowed := *clause
			narrowed.Statements = append(slices.Clip(clause.Statements), assumption)
			syntax.Clauses[n] = &narrowed
			taken = true
		}
	}
	if taken {
		return &changed, nil
	}
	if name := firstUndefined(assumption, definitions); name != "" {
		return nil, fmt.Errorf("--assume %s: no rule has all of its names, and %s is no param", condition, name)
	}
	syntax.Clauses = append(syntax.Clauses, &ast.Clause{Action: ast.DefineAction, Statements: []ir.Statement{assumption}})
	return &changed, nil
}

// firstUndefined returns a name in an assumption that is no param or size of some statements, or "".
func firstUndefined(assumption ir.Statement, statements []ir.Statement) string {
	for _, name := range slices.Sorted(maps.Keys(freeNames(assumption))) {
		defines := func(s ir.Statement) bool {
			return s.Keyword == ir.ParamStatement && s.Name == name || slices.Contains(s.Sizes, name)
		}
		if !slices.ContainsFunc(statements, defines) {
			return name
		}
	}
	return ""
}

// String returns the recipe's text. What Set and Assume have added is not in it.
func (r *Recipe) String() string {
	if source := r.orEmpty().syntax.Source; source != nil {
		return source.Text
	}
	return ""
}

// orEmpty lets a nil recipe be the one that changes nothing.
func (r *Recipe) orEmpty() *Recipe {
	if r == nil || r.syntax == nil {
		return &Recipe{syntax: &ast.Recipe{}}
	}
	return r
}

// errorf returns an error at a place in the recipe.
func (r *Recipe) errorf(pos ir.Pos, format string, args ...any) error {
	return r.syntax.Source.Errorf(pos, format, args...)
}
