package certify

import "github.com/tlc/tlc/internal/trusted/certificate"

// Loops returns the evidence for each output's loops.
func (r *Result) Loops() []certificate.Loops { return r.evidence.Loops }
