package vector

import (
	"unsafe"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/ir"
)

// A Table is a list of indices in an input, and how they address runs of a source: entry t, clamped
// to [0, Last], names the run that starts t*Pitch bytes on.
type Table struct {
	Scalar       ir.Scalar
	Last         int64
	Pitch, Bytes int // Bytes is the length of a run
	// If Rows is not nil, the entries are so many rows of one length, and each counts from its own byte of the source.
	Rows []int
}

// A Lookup fills dst with one run for each entry of a table. The caller vouches that every run that
// the table can name lies inside the source.
type Lookup func(dst []byte, src unsafe.Pointer, entries []byte)

// Lookup returns the gather that reads the table itself, rather than a list of offsets computed from it.
// It returns nil unless runs are short, since that list then costs as much as the gather.
func (t Table) Lookup(set kernel.Set) Lookup {
	switch t.Scalar {
	case ir.U8:
		return t.translating(set, lookupBy[uint8](t))
	case ir.I16:
		return lookupBy[int16](t)
	case ir.U16:
		return lookupBy[uint16](t)
	case ir.I32:
		return lookupBy[int32](t)
	case ir.U32:
		return lookupBy[uint32](t)
	case ir.I64:
		return lookupBy[int64](t)
	}
	return nil
}

// minTranslated is how many bytes repay preparing the table of a translation.
const minTranslated = 512

// translating returns a lookup that keeps a source of single bytes in registers, or else the general one.
func (t Table) translating(set kernel.Set, general Lookup) Lookup {
	if t.Bytes != 1 || t.Pitch != 1 || t.Rows != nil {
		return general
	}
	translate := set.Translation()
	if translate == nil {
		return general
	}
	return func(dst []byte, src unsafe.Pointer, entries []byte) {
		if len(dst) < minTranslated {
			general(dst, src, entries)
			return
		}
		var table [byteValues]byte
		for k := copy(table[:], array[byte](src, int(t.Last)+1)); k < len(table); k++ {
			table[k] = table[t.Last]
		}
		translate(dst, entries[:len(dst)], table)
	}
}

func lookupBy[I integer](t Table) Lookup {
	dense := t.Pitch == t.Bytes
	var loop func(t *Table, dst, src unsafe.Pointer, entries []I)
	switch {
	case t.Bytes == 1 && dense:
		loop = lookUpUnits[I, [1]byte]
	case t.Bytes == 2 && dense:
		loop = lookUpUnits[I, [2]byte]
	case t.Bytes == 4 && dense:
		loop = lookUpUnits[I, [4]byte]
	case t.Bytes == 8 && dense:
		loop = lookUpUnits[I, [8]byte]
	case t.Bytes < 2 || t.Bytes >= 32:
		return nil
	case t.Bytes < 4:
		loop = lookUpPairs[I, [2]byte]
	case t.Bytes < 8:
		loop = lookUpPairs[I, [4]byte]
	case t.Bytes < 16:
		loop = lookUpPairs[I, [8]byte]
	default:
		loop = lookUpPairs[I, [16]byte]
	}
	if t.Rows == nil {
		t.Rows = []int{0}
	}
	return func(dst []byte, src unsafe.Pointer, entries []byte) {
		length := len(dst) / (t.Bytes * len(t.Rows))
		to, all := unsafe.Pointer(&dst[0]), Elements[I](entries)
		for row, start := range t.Rows {
			loop(&t, unsafe.Add(to, row*length*t.Bytes), unsafe.Add(src, start), all[row*length:][:length])
		}
	}
}

func clamp(entry, last int64) int64 { return min(max(entry, 0), last) }

// Each loop has a quick form, which lasts until an entry needs its clamp. A take has checked that none does.

// lookUpUnits copies runs that are single units, and that touch in the source.
func lookUpUnits[I integer, U unit](t *Table, dst, src unsafe.Pointer, entries []I) {
	var u U
	size, last := uint64(len(u)), uint64(t.Last)
	from := unsafe.Pointer(unsafe.SliceData(entries))
	i := 0
	for end := len(entries) - 3; i < end; i += 4 {
		next := four[I](from, i)
		a, b, c, d := uint64(next[0]), uint64(next[1]), uint64(next[2]), uint64(next[3])
		if a > last || b > last || c > last || d > last {
			break
		}
		results := four[U](dst, i)
		results[0] = *(*U)(unsafe.Add(src, a*size))
		results[1] = *(*U)(unsafe.Add(src, b*size))
		results[2] = *(*U)(unsafe.Add(src, c*size))
		results[3] = *(*U)(unsafe.Add(src, d*size))
	}
	for ; i < len(entries); i++ {
		entry := clamp(int64(entries[i]), t.Last)
		*(*U)(unsafe.Add(dst, i*len(u))) = *(*U)(unsafe.Add(src, int(entry)*len(u)))
	}
}

// lookUpPairs copies each run as a unit at its start and a unit at its end.
func lookUpPairs[I integer, U unit](t *Table, dst, src unsafe.Pointer, entries []I) {
	var u U
	last, pitch, bytes := t.Last, int64(t.Pitch), t.Bytes
	dstEnds, srcEnds := unsafe.Add(dst, bytes-len(u)), unsafe.Add(src, bytes-len(u))
	to := 0
	move := func(entry int64) {
		*(*U)(unsafe.Add(dst, to)) = *(*U)(unsafe.Add(src, entry*pitch))
		*(*U)(unsafe.Add(dstEnds, to)) = *(*U)(unsafe.Add(srcEnds, entry*pitch))
		to += bytes
	}
	i := 0
	for ; i < len(entries) && uint64(entries[i]) <= uint64(last); i++ {
		move(int64(entries[i]))
	}
	for _, entry := range entries[i:] {
		move(clamp(int64(entry), last))
	}
}
