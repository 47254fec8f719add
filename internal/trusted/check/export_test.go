package check

import "github.com/tlc/tlc/ir"

// BudgetOf returns a budget with little work left.
func BudgetOf(work int) *Budget { return &Budget{spent: maxTotal - work} }

// Learn assumes given, evaluates exprs and derives every fact of proof. It returns, as conditions, all
// that the checker believes by the time it stops, and why it stopped early. The first atoms stand for variables.
func Learn(variables, given, exprs []*ir.Expr, proof *Proof) (beliefs []*ir.Expr, rejected string) {
	c := &checker{
		Budget: &Budget{limit: maxWork}, proof: proof, values: map[*ir.Expr]poly{},
		atoms: make([]*atom, len(proof.Atoms)), facts: make([]fact, len(proof.Facts)),
	}
	for i, variable := range variables {
		c.atoms[i], c.values[variable] = &atom{op: variable.Op, head: variable}, atomPoly(AtomID(i))
	}
	rejected = attempt(func() {
		for _, e := range given {
			c.assume(e)
		}
		for _, e := range exprs {
			c.value(e)
		}
		for id := range c.facts {
			c.fact(FactID(id), FactID(len(c.facts)))
		}
	})
	believe := func(op ir.Op, p poly, other *ir.Expr) {
		var written Poly
		for _, t := range p {
			if !t.coef.IsInt64() {
				return
			}
			written = append(written, Term{t.coef.Int64(), t.atoms})
		}
		attempt(func() { beliefs = append(beliefs, ir.New(op, c.express(written), other)) })
	}
	ir.Walk(func(e *ir.Expr) {
		if p, ok := c.values[e]; ok && len(e.Args) > 0 {
			believe(ir.Eq, p, e)
		}
	}, exprs...)
	for _, f := range c.facts {
		if len(f.suppositions) > 0 {
			continue
		}
		if f.equation {
			believe(ir.Eq, f.p, ir.Int(0))
		} else if f.derived {
			believe(ir.Ge, f.p, ir.Int(0))
		}
	}
	return beliefs, rejected
}

func attempt(f func()) (rejected string) {
	if err := rejectionOf(f); err != nil {
		return err.Error()
	}
	return ""
}
