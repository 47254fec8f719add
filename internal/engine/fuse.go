package engine

import (
	"slices"

	"github.com/tlc/tlc/internal/vector"
	"github.com/tlc/tlc/ir"
)

// fuse returns n, the kernel of a recipe, as a chain if it can be one. Where an argument is a chain
// that runs as often, n continues that, and the argument is not stored unless something else needs it.
func (c *compiler) fuse(n *node, r recipe, axes axisSet) *node {
	lanes := c.count(axes)
	if r.name != "" || lanes < vector.ChainLanes {
		return n
	}
	var loops axisSet
	for _, arg := range n.args {
		loops |= arg.loops
	}
	then := func(chain *vector.Chain, position int) *vector.Chain {
		if r.fn == ir.Cast {
			return chain.Cast(r.from, r.to)
		}
		return chain.Then(vector.Link{Fn: r.fn, Type: r.from, Reversed: position == 1})
	}
	others := func(position int) []*node { return slices.Delete(slices.Clone(n.args), position, position+1) }
	for i, arg := range n.args {
		if chain := then(arg.chain, i); chain != nil && arg.loops == loops {
			return chainNode(arg.name+" + "+n.name, chain, slices.Concat(arg.args, others(i)), n.bytes)
		}
	}
	for i, arg := range n.args {
		chain := vector.NewChain(c.Kernels, r.from)
		if r.from == ir.F32 {
			chain = then(chain, i)
		} else if r.fn != ir.Cast || r.to != ir.F32 {
			break
		}
		if isSplat := len(n.args) == 2 && !slices.Contains(n.inPlace, arg); chain != nil && !isSplat {
			return chainNode(n.name, chain, append([]*node{arg}, others(i)...), n.bytes)
		}
	}
	return n
}

func chainNode(name string, chain *vector.Chain, args []*node, bytes int) *node {
	return &node{name: name, args: args, bytes: bytes, chain: chain, fill: func(f *frame, dst []byte) {
		chain.Run(dst, f.dataOf(args), 0)
	}}
}

func (f *frame) dataOf(nodes []*node) [][]byte {
	f.operands = f.operands[:0]
	for _, n := range nodes {
		f.operands = append(f.operands, f.data[n.id])
	}
	return f.operands
}

// streamChain returns the sweep whose last chain writes to the target itself, so that it computes while
// memory takes the stores. It returns nil if the tile needs prefetching, which only a streamer does.
func (c *compiler) streamChain(v value, target ir.Affine, rows pieces) *sweep {
	position, rowLanes := c.affine(target).drift(), rows.length/v.size
	last := &node{name: v.name, args: v.args, loops: c.loops, bytes: vector.ChainLanes * v.size, fill: func(f *frame, scratch []byte) {
		dst, operands := f.dst[int(position.at(f))*v.size:], f.dataOf(v.args)
		for i, offset := range rows.offsets {
			v.chain.Stream(dst[offset:][:rows.length], scratch, operands, i*rowLanes)
		}
	}}
	s := c.link(value{node: c.add(last), size: v.size}, target, sink{
		name: "stream", take: func(*frame, []byte, int64) {}, flush: func(*frame) { c.Kernels.Fence() },
	})
	if slices.ContainsFunc(s.demands, func(d *demand) bool { return d.length < tuning.longRun/2 }) {
		return nil
	}
	return s
}
