package recipe

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/recipe/internal/ast"
)

// A scope gives the values of names. It works each out when it is first asked for, so a default
// that is not needed may fail, and a condition binds no shape that it does not look at.
type scope struct {
	recipe *Recipe
	config *config
	outer  *scope // nil for the recipe's top level

	definitions map[string]*ir.Statement // params and defs
	known       map[string]int64
	// match gives what is not defined: the sizes of a rule's inputs, and the answers to queries about them.
	match func(name string) (value int64, found bool, err error)
}

func topScope(r *Recipe, c *config) *scope {
	return &scope{recipe: r, config: c, definitions: map[string]*ir.Statement{}, known: map[string]int64{}}
}

// definitionsIn returns the params and defs among some statements.
func definitionsIn(statements []ir.Statement) map[string]*ir.Statement {
	found := map[string]*ir.Statement{}
	for n, s := range statements {
		if s.Keyword == ir.ParamStatement || s.Keyword == ir.DefStatement {
			found[s.Name] = &statements[n]
		}
	}
	return found
}

// inner returns a scope inside s that knows some numbers.
func (s *scope) inner(known map[string]int64) *scope {
	return &scope{recipe: s.recipe, config: s.config, outer: s, known: known}
}

// forMatch returns the scope of one match of a clause, in which its {i:int} fields are numbers.
func (s *scope) forMatch(clause *ast.Clause, found fields) *scope {
	known := map[string]int64{}
	for _, pattern := range clause.From {
		for _, part := range pattern.Parts {
			if _, matched := found[part.Text]; matched && part.Kind == ast.NumberField {
				known[part.Text] = found.number(part.Text)
			}
		}
	}
	return s.inner(known)
}

// lookUp returns the value of a name that is used at pos.
func (s *scope) lookUp(name string, pos ir.Pos) (int64, error) {
	if query := s.recipe.syntax.Queries[name]; query != nil && query.Kind == ast.ConfigQuery {
		return s.askConfig(query, pos)
	}
	for ; ; s = s.outer {
		if value, found := s.known[name]; found {
			return value, nil
		}
		if param := s.definitions[name]; param != nil {
			return s.param(param)
		}
		if s.match != nil {
			if value, found, err := s.match(name); found || err != nil {
				return value, err
			}
		}
		if s.outer == nil {
			return 0, s.recipe.errorf(pos, "%s has no value here", name)
		}
	}
}

// A noValueError says that a param needs --set or a config.
type noValueError struct{ error }

func (s *scope) param(param *ir.Statement) (value int64, err error) {
	value, isSet := s.recipe.settings[param.Name]
	switch {
	case isSet:
	case param.Default == nil:
		missing := noValueError{fmt.Errorf("the param %s has no value; give one with --set %[1]s=N", param.Name)}
		return 0, s.recipe.errorf(param.Pos, "%w", missing)
	default:
		value, err = s.size(param.Default)
		if err != nil {
			return 0, err
		}
	}
	s.known[param.Name] = value
	return value, nil
}

func (s *scope) askConfig(query *ast.Query, pos ir.Pos) (int64, error) {
	value, found, err := s.config.integer(query.Subject)
	switch {
	case err != nil:
		return 0, s.recipe.errorf(pos, "%w", err)
	case found:
		return value, nil
	case query.Default != nil:
		return s.size(query.Default)
	}
	return 0, s.recipe.errorf(pos, "%w", s.config.lacks(query.Subject))
}

// size evaluates an expression whose value must fit 64 bits.
func (s *scope) size(e *ir.Expr) (int64, error) {
	value, err := s.evaluate(e, nil)
	if err != nil {
		return 0, err
	}
	if !value.IsInt64() {
		return 0, s.recipe.errorf(e.Pos, "%v does not fit 64 bits", e)
	}
	return value.Int64(), nil
}

// holds evaluates a condition. A nil one holds.
func (s *scope) holds(condition *ir.Expr) (bool, error) {
	if condition == nil {
		return true, nil
	}
	value, err := s.evaluate(condition, nil)
	return err == nil && value.Sign() != 0, err
}

// evaluate gives an expression's value. arguments holds those of the def whose body it is in.
func (s *scope) evaluate(e *ir.Expr, arguments map[string]*big.Int) (*big.Int, error) {
	switch e.Op {
	case ir.Const:
		return big.NewInt(e.Int), nil
	case ir.Number:
		value, _ := new(big.Int).SetString(e.Name, 0) // the parser allows only integers here
		return value, nil
	case ir.Name:
		if value := arguments[e.Name]; value != nil {
			return value, nil
		}
		value, err := s.lookUp(e.Name, e.Pos)
		return big.NewInt(value), err
	}

	// A lazy operator passes over the argument that its first one rules out.
	values := make([]*big.Int, len(e.Args))
	for n, arg := range e.Args {
		values[n] = new(big.Int)
		if n > 0 && e.Op.IsLazy() && !isNeeded(e.Op, n, values[0].Sign() != 0) {
			continue
		}
		var err error
		values[n], err = s.evaluate(arg, arguments)
		if err != nil {
			return nil, err
		}
	}
	if e.Op == ir.Use {
		return s.useDef(e.Name, values)
	}
	value, err := operate(e, values)
	if err != nil {
		return nil, s.recipe.errorf(e.Pos, "%w", err)
	}
	return value, nil
}

// isNeeded reports whether a lazy operator needs its argument n, given the truth of its first.
func isNeeded(op ir.Op, n int, first bool) bool {
	if op == ir.Where {
		return first == (n == 1)
	}
	return first == (op == ir.And)
}

func (s *scope) useDef(name string, values []*big.Int) (*big.Int, error) {
	for s.definitions[name] == nil {
		s = s.outer
	}
	def := s.definitions[name]
	arguments := map[string]*big.Int{}
	for n, param := range def.Params {
		arguments[param] = values[n]
	}
	return s.evaluate(def.Body, arguments)
}

// operate applies the operator at the root of e to the values of its arguments.
func operate(e *ir.Expr, values []*big.Int) (*big.Int, error) {
	first, last := values[0], values[len(values)-1]
	switch e.Op {
	case ir.Where:
		if first.Sign() != 0 {
			return values[1], nil
		}
		return last, nil
	case ir.Ratio:
		remainder, err := ir.FoldExact(ir.Mod, first, last)
		if err != nil {
			return nil, err
		}
		if remainder.Sign() != 0 {
			return nil, fmt.Errorf("%v is %v / %v, which leaves a remainder; write // to round down", e, first, last)
		}
		return ir.FoldExact(ir.Div, first, last)
	}
	return ir.FoldExact(e.Op, first, last)
}

// conjuncts returns the conditions that "and" joins in e.
func conjuncts(e *ir.Expr) []*ir.Expr {
	switch {
	case e == nil:
		return nil
	case e.Op == ir.And:
		return slices.Concat(conjuncts(e.Args[0]), conjuncts(e.Args[1]))
	}
	return []*ir.Expr{e}
}
