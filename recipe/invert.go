package recipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/recipe/internal/ast"
)

// A recipe is undone one clause at a time, from the last. For each, some candidates are written as
// text (opposite.go, invertrule.go, invertprogram.go). Nothing about them is trusted: each is parsed and applied to what
// the clause left, and is taken only if that gives back what the clause found (roundtrip.go).

// ErrIrreversible is wrapped by the error for a recipe that no recipe was found to undo.
var ErrIrreversible = errors.New("the recipe cannot be undone")

// Invert returns the recipe that undoes this one. It has checked, on the headers of the checkpoint
// at source, that the round trip restores every name, shape and element.
func (r *Recipe) Invert(ctx context.Context, source string, options Options) (*Recipe, error) {
	var text string
	err := withConversion(ctx, r, source, options, true, func(c *conversion) (err error) {
		text, err = (&inverter{planner: c.planner, proved: map[[2]*boundRule]bool{}}).invert(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return Parse("inverse", text)
}

// An inverter undoes the steps that a planner has taken.
type inverter struct {
	*planner
	header string // the definitions, as text
	proved map[[2]*boundRule]bool
}

func (v *inverter) invert(ctx context.Context) (string, error) {
	for _, s := range v.steps {
		if s.clause.Action == ast.DefineAction {
			v.header += v.pinned(s.clause.Statements[0]) + "\n"
		}
	}

	// What is dropped is the plainest fault, wherever it stands.
	for _, s := range v.steps {
		if s.clause.Action == ast.DropAction && s.matches > 0 {
			return "", v.irreversible(s.clause, fmt.Errorf("it drops %s", listNames(namesOnlyIn(s.before, s.after))))
		}
	}

	var clauses []string
	for _, s := range slices.Backward(v.steps) {
		text, err := v.undo(ctx, s)
		if err != nil {
			return "", err
		}
		if text != "" {
			clauses = append(clauses, text+"\n")
		}
	}
	if len(clauses) == 0 {
		clauses = []string{`keep "{all}"` + "\n"}
	}
	if v.header != "" {
		v.header += "\n"
	}
	return v.header + strings.Join(clauses, ""), nil
}

func (v *inverter) irreversible(clause *ast.Clause, why error) error {
	return v.recipe.errorf(clause.Pos, "%w: %v", ErrIrreversible, why)
}

// undo returns the text of the clauses that undo one step, which may be none.
func (v *inverter) undo(ctx context.Context, s *step) (string, error) {
	switch s.clause.Action {
	case ast.DefineAction, ast.DropAction: // the drop has matched nothing
		return "", nil
	case ast.SetConfigAction, ast.DropConfigAction:
		return v.restoreKey(s.clause.Key)
	}

	// The first candidate is the most like the clause, so its fault is the one to report, unless it could not even be applied.
	var fault, misfit error
	for text, err := range v.candidates(ctx, s) {
		if err == nil {
			err = v.check(ctx, s, text)
		}
		if err == nil || ctx.Err() != nil {
			return text, ctx.Err()
		}
		if errors.Is(err, errMisfit) {
			misfit = cmp.Or(misfit, err)
		} else {
			fault = cmp.Or(fault, err)
		}
	}
	if s.matches == 0 || s.clause.Action == ast.KeepAction {
		return "", nil // it changed nothing
	}
	return "", v.irreversible(s.clause, cmp.Or(fault, misfit))
}

// restoreKey returns the clause that gives a key of the config its old value.
func (v *inverter) restoreKey(key string) (string, error) {
	old, _, err := v.scope.config.find(key)
	if err != nil {
		return "", err
	}
	target := "config(" + ast.Quoted(key) + ")"
	if n, isWhole := wholeNumber(old); isWhole {
		return fmt.Sprintf("set %s = %d", target, n), nil
	}
	if text, isText := old.(string); isText && !strings.ContainsAny(text, "'\n") {
		return fmt.Sprintf("set %s = %s", target, ast.Quoted(text)), nil
	}
	if old == nil {
		return "optional drop " + target, nil
	}
	v.warn(fmt.Sprintf("the inverse cannot restore %q in the config, which is neither a size nor a string", key))
	return "", nil
}

// pinned returns a definition as the inverse has it, with the value that it is set to.
func (v *inverter) pinned(s ir.Statement) string {
	if value, isSet := v.recipe.settings[s.Name]; isSet && s.Keyword == ir.ParamStatement {
		s.Default = ir.Int(value)
	}
	s = renamer{free: v.pinQuery}.statement(s)
	return s.String()
}

// pinQuery returns what the inverse has for a name. The converted checkpoint may have no config,
// so a key takes the source's value as its default; and it may have edited the key, which is then a number.
func (v *inverter) pinQuery(name string) *ir.Expr {
	query := v.recipe.syntax.Queries[name]
	if query == nil || query.Kind != ast.ConfigQuery {
		return ir.Size(name)
	}
	pinned := *query
	pinned.Default = renamer{free: v.pinQuery}.expr(query.Default, nil)
	if value, found, _ := v.scope.config.integer(query.Subject); found { // a key that is unfit was not needed
		pinned.Default = ir.Int(value)
	}
	isEdited := slices.ContainsFunc(v.edits, func(e edit) bool { return e.clause.Key == query.Subject })
	if isEdited && pinned.Default != nil {
		return pinned.Default
	}
	return ir.Size(pinned.String())
}

// namesOnlyIn returns the names of the tensors that the others lack.
func namesOnlyIn(tensors, others []item) (names []string) {
	present := map[string]bool{}
	for _, t := range others {
		present[t.name] = true
	}
	for _, t := range tensors {
		if !present[t.name] {
			names = append(names, t.name)
		}
	}
	return names
}

var errMisfit = errors.New("its inverse does not apply")

// check applies a candidate to what a step left, and fails unless that gives what the step found.
func (v *inverter) check(ctx context.Context, s *step, candidate string) error {
	inverse, err := Parse("inverse", v.header+candidate)
	if err != nil {
		return fmt.Errorf("%w: %s", errMisfit, withoutPlace(err))
	}
	back := newPlanner(inverse, "the result", s.after, v.scope.config, func(string) {})
	if err := back.run(ctx); err != nil {
		return fmt.Errorf("%w: %s", errMisfit, withoutPlace(err))
	}

	if lost := namesOnlyIn(s.before, back.tensors); len(lost) > 0 {
		if wrong := namesOnlyIn(back.tensors, s.before); len(wrong) > 0 {
			return fmt.Errorf("its inverse would give the name %s, and not %s", catalog.Printable(wrong[0]), catalog.Printable(lost[0]))
		}
		return fmt.Errorf("its inverse would not give %s back", listNames(lost))
	}
	found := map[string]*value{}
	for _, t := range s.before {
		found[t.name] = t.value
	}
	trip := roundTrip{inverter: v, forward: s.clause, undone: map[*value]*value{}}
	for _, t := range back.tensors {
		if found[t.name] == nil || !restores(trip.undo(ctx, t.value), found[t.name]) {
			return fmt.Errorf("its inverse would not restore %s", catalog.Printable(t.name))
		}
	}
	return nil
}

// withoutPlace returns the message of an error in a text that the user has not seen.
func withoutPlace(err error) string {
	if fault, ok := errors.AsType[*ir.Error](err); ok {
		_, inputs, _ := strings.Cut(err.Error(), fault.Error())
		return fault.Message + inputs
	}
	return err.Error()
}
