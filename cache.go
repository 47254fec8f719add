package tlc

import (
	"sync"

	"github.com/tlc/tlc/tensor"
)

// maxCachedPlans bounds the plans that a program keeps.
const maxCachedPlans = 256

// A planCache holds plans by a hash of their inputs' specs. The zero value is empty.
type planCache struct {
	lock  sync.RWMutex
	plans map[uint64]*Plan
}

// find returns a plan that was bound for the specs of inputs, or nil.
func (c *planCache) find(inputs []*tensor.Tensor) *Plan {
	key := hashSpecs(inputs)
	c.lock.RLock()
	plan := c.plans[key]
	c.lock.RUnlock()

	// Other specs may have the same hash.
	if plan == nil || len(plan.inputs) != len(inputs) {
		return nil
	}
	for i, input := range inputs {
		if !input.Matches(plan.inputs[i]) {
			return nil
		}
	}
	return plan
}

// add keeps a plan that was bound for inputs. A full cache drops a plan at random, so that a loop
// over a few more shapes than it holds still finds most of them.
func (c *planCache) add(inputs []*tensor.Tensor, plan *Plan) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.plans == nil {
		c.plans = map[uint64]*Plan{}
	}
	for key := range c.plans {
		if len(c.plans) < maxCachedPlans {
			break
		}
		delete(c.plans, key)
	}
	c.plans[hashSpecs(inputs)] = plan
}

// hashSpecs is FNV-1a over words. A collision costs only a new plan.
func hashSpecs(inputs []*tensor.Tensor) uint64 {
	const basis, prime = 14695981039346656037, 1099511628211
	hash := uint64(basis)
	mix := func(words ...int) {
		for _, word := range words {
			hash = (hash ^ uint64(word)) * prime
		}
	}
	for _, input := range inputs {
		spec := input.Spec()
		mix(int(spec.Type.Scalar), spec.Type.Size, len(spec.Shape))
		mix(spec.Shape...)
		mix(spec.Strides...)
		for _, letter := range []byte(spec.Type.Label) {
			mix(int(letter))
		}
		if spec.Type.BigEndian {
			mix(-1)
		}
		if spec.ColumnMajor {
			mix(-2)
		}
	}
	return hash
}
