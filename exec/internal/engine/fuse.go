package engine

import (
	"slices"

	"github.com/tlc/tlc/exec/internal/vector"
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
		f.operands = f.dataOf(f.operands, args)
		chain.Run(dst, f.operands, 0)
	}}
}

// dataOf lists the bytes of nodes, in the memory of an earlier list.
func (f *frame) dataOf(list [][]byte, nodes []*node) [][]byte {
	list = list[:0]
	for _, n := range nodes {
		list = append(list, f.data[n.id])
	}
	return list
}

// streamChain returns the sweep whose last chain writes to the target itself, so that it computes while
// memory takes the stores. It returns nil if a tile reads more pieces than a chain can prefetch, or if
// an early step computes an operand.
func (c *compiler) streamChain(v value, target ir.Affine, rows pieces) *sweep {
	chain, rowLanes := v.chain, rows.length/v.size
	var ahead lookahead
	// This step only notes the operands, which must then outlast the next tile's early steps.
	last := &node{name: v.name, args: v.args, loops: c.loops, bytes: vector.ChainLanes * v.size, holds: true}
	last.fill = func(f *frame, _ []byte) { f.held = f.dataOf(f.held, v.args) }
	s := c.link(value{node: c.add(last), size: v.size}, target, sink{
		name: "stream", growth: 2,
		take: func(f *frame, scratch []byte, at int64) {
			share := vector.Ahead{Addresses: ahead.addresses(f), Length: ahead.length/len(rows.offsets) + 1}
			for i, offset := range rows.offsets {
				chain.Stream(f.dst[int(at)*v.size+offset:][:rows.length], scratch, f.held, i*rowLanes, share)
				for k := range share.Addresses {
					share.Addresses[k] += share.Length
				}
			}
		},
		flush: func(*frame) { c.Kernels.Fence() },
	})
	overwritten := func(n *node) bool { return n.fill != nil && slices.Contains(v.args, n) }
	if ahead = newLookahead(s.demands); ahead.count() > vector.MaxAhead || slices.ContainsFunc(s.early, overwritten) {
		return nil
	}
	return s
}
