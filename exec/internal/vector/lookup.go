package vector

import (
	"unsafe"

	"github.com/tlc/tlc/ir"
)

// A Table is a list of indices in an input, and how they address runs of a source: entry t, clamped
// to [0, Last], names the run that starts t*Pitch bytes on.
type Table struct {
	Scalar       ir.Scalar
	Last         int64
	Pitch, Bytes int // Bytes is the length of a run
}

// A Lookup fills dst with one run for each entry of a table. The caller vouches that every run that
// the table can name lies inside the source.
type Lookup func(dst []byte, src unsafe.Pointer, entries []byte)

// Lookup returns the gather that reads the table itself, rather than a list of offsets computed from it.
// It returns nil unless runs are short, since that list then costs as much as the gather.
func (t Table) Lookup() Lookup {
	switch t.Scalar {
	case ir.U8:
		return lookupBy[uint8](t)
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

func lookupBy[I integer](t Table) Lookup {
	dense := t.Pitch == t.Bytes
	var loop func(t Table, dst, src unsafe.Pointer, entries []I)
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
	return func(dst []byte, src unsafe.Pointer, entries []byte) {
		loop(t, unsafe.Pointer(&dst[0]), src, Elements[I](entries)[:len(dst)/t.Bytes])
	}
}

func clamp(entry, last int64) int64 { return min(max(entry, 0), last) }

// lookUpUnits leaves its inner loop for an entry that needs its clamp. A take has checked that none does.
func lookUpUnits[I integer, U unit](t Table, dst, src unsafe.Pointer, entries []I) {
	var u U
	d := array[U](dst, len(entries))
	for i := 0; i < len(d); i++ {
		i += lookUpInRange(d[i:], src, entries[i:], uint64(t.Last))
		if i < len(d) {
			d[i] = *(*U)(unsafe.Add(src, clamp(int64(entries[i]), t.Last)*int64(len(u))))
		}
	}
}

// lookUpInRange takes four entries at a time for as long as they are at most last, and returns how many it took.
func lookUpInRange[I integer, U unit](d []U, src unsafe.Pointer, entries []I, last uint64) (done int) {
	var u U
	size := uint64(len(u))
	from, to := unsafe.Pointer(&entries[0]), unsafe.Pointer(&d[0])
	for end := len(d) - 3; done < end; done += 4 {
		next := four[I](from, done)
		a, b, c, e := uint64(next[0]), uint64(next[1]), uint64(next[2]), uint64(next[3])
		if a > last || b > last || c > last || e > last {
			break
		}
		results := four[U](to, done)
		results[0] = *(*U)(unsafe.Add(src, a*size))
		results[1] = *(*U)(unsafe.Add(src, b*size))
		results[2] = *(*U)(unsafe.Add(src, c*size))
		results[3] = *(*U)(unsafe.Add(src, e*size))
	}
	return done
}

// lookUpPairs copies each run as a unit at its start and a unit at its end.
func lookUpPairs[I integer, U unit](t Table, dst, src unsafe.Pointer, entries []I) {
	var u U
	last, pitch, bytes, second := t.Last, int64(t.Pitch), t.Bytes, t.Bytes-len(u)
	for i, entry := range entries {
		row := int64(entry)
		if uint64(row) > uint64(last) {
			row = clamp(row, last)
		}
		to, from := unsafe.Add(dst, i*bytes), unsafe.Add(src, row*pitch)
		*(*U)(to) = *(*U)(from)
		*(*U)(unsafe.Add(to, second)) = *(*U)(unsafe.Add(from, second))
	}
}
