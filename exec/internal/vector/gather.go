package vector

import (
	"unsafe"

	"github.com/tlc/tlc/exec/internal/kernel"
)

// A Gather fills dst with one run of consecutive elements for each offset, the run that starts at
// element base+offset of src. Any offset is safe: where an element lies outside src, dst keeps its bytes.
type Gather func(dst, src []byte, base int64, offsets []int64)

// Runs returns the gather of runs of length elements of size bytes. Both are 1 or more. If inRange,
// the caller vouches that every run lies inside src.
func Runs(set kernel.Set, size, length int, inRange bool) Gather {
	bytes := size * length
	pick := picker(set, bytes)
	if inRange {
		return func(dst, src []byte, base int64, offsets []int64) {
			pick(picking{dst[:len(offsets)*bytes], unsafe.Pointer(&src[0]), base, offsets, size, bytes})
		}
	}
	return func(dst, src []byte, base int64, offsets []int64) {
		elements := int64(len(src) / size)
		starts := uint64(max(elements-int64(length)+1, 0))
		for len(offsets) > 0 {
			// Take the runs that are inside, then what there is of one that is not.
			inside := 0
			for inside < len(offsets) && uint64(base+offsets[inside]) < starts {
				inside++
			}
			pick(picking{dst[:inside*bytes], unsafe.Pointer(unsafe.SliceData(src)), base, offsets[:inside], size, bytes})
			if inside == len(offsets) {
				return
			}
			if at := base + offsets[inside]; -int64(length) < at && at < elements {
				first, end := max(int(at), 0), int(min(at+int64(length), elements))
				copy(dst[inside*bytes+(first-int(at))*size:], src[first*size:end*size])
			}
			dst, offsets = dst[(inside+1)*bytes:], offsets[inside+1:]
		}
	}
}

// A picking is runs that all lie inside their source.
type picking struct {
	dst         []byte
	src         unsafe.Pointer
	base        int64
	offsets     []int64
	size, bytes int // of an element, and of a run
}

// picker moves short runs as single values. That is as fast as the processors' gather instructions.
func picker(set kernel.Set, bytes int) func(picking) {
	long := set.LongRuns()
	switch {
	case bytes >= kernel.MinRun && long != nil:
		return func(p picking) {
			if len(p.offsets) > 0 {
				long(&p.dst[0], (*byte)(p.src), &p.offsets[0], len(p.offsets), p.base, p.size, p.bytes)
			}
		}
	case bytes == 1:
		return pickUnits[[1]byte]
	case bytes == 2:
		return pickUnits[[2]byte]
	case bytes < 4:
		return pickPairs[[2]byte]
	case bytes == 4:
		return pickUnits[[4]byte]
	case bytes < 8:
		return pickPairs[[4]byte]
	case bytes == 8:
		return pickUnits[[8]byte]
	case bytes < 16:
		return pickPairs[[8]byte]
	case bytes <= 32:
		return pickPairs[[16]byte]
	}
	return pickLong
}

func pickUnits[U unit](p picking) {
	var u U
	if p.size != len(u) {
		pickPairs[U](p)
		return
	}
	src, base, offsets, d := p.src, p.base, p.offsets, Elements[U](p.dst)
	at := func(offset int64) U { return *(*U)(unsafe.Add(src, (base+offset)*int64(len(u)))) }
	i := 0
	for ; i+4 <= len(offsets); i += 4 {
		to, from := four[U](unsafe.Pointer(&d[0]), i), four[int64](unsafe.Pointer(&offsets[0]), i)
		to[0] = at(from[0])
		to[1] = at(from[1])
		to[2] = at(from[2])
		to[3] = at(from[3])
	}
	for ; i < len(offsets); i++ {
		d[i] = at(offsets[i])
	}
}

// pickPairs copies each run as a unit at its start and a unit at its end.
func pickPairs[U unit](p picking) {
	var u U
	dst, src, base, size, bytes := unsafe.Pointer(unsafe.SliceData(p.dst)), p.src, p.base, int64(p.size), p.bytes
	second := bytes - len(u)
	for i, offset := range p.offsets {
		to, from := unsafe.Add(dst, i*bytes), unsafe.Add(src, (base+offset)*size)
		*(*U)(to) = *(*U)(from)
		*(*U)(unsafe.Add(to, second)) = *(*U)(unsafe.Add(from, second))
	}
}

func pickLong(p picking) {
	for i, offset := range p.offsets {
		copy(p.dst[i*p.bytes:], array[byte](unsafe.Add(p.src, int(p.base+offset)*p.size), p.bytes))
	}
}
