package npz

import (
	"encoding/binary"
	"math"
)

// archive/zip writes only in order, so the records of PKWARE's APPNOTE are built here. Every size
// and offset goes into its zip64 field, whatever its value, which keeps the lengths of records fixed.
const (
	localSignature     = 0x04034b50
	centralSignature   = 0x02014b50
	end64Signature     = 0x06064b50
	locator64Signature = 0x07064b50
	endSignature       = 0x06054b50

	zip64Tag     = 0x0001
	alignmentTag = 0xd935
	zip64Version = 45
	madeOnUnix   = 3 << 8
	flagUTF8     = 1 << 11
	firstDay     = 1<<5 | 1 // 1 January 1980, the date that np.savez gives its members
	regularFile  = 0o100644 << 16
	seeZip64     = math.MaxUint32

	alignment = 64
)

// localHeader is padded so that the .npy header, and so the data, is aligned.
func (m placed) localHeader(sum uint32) []byte {
	const fixedLength, paddingHeader = 30, 6
	extra := m.zip64Field()
	padding := -(m.start + int64(fixedLength+len(m.name)+len(extra)+paddingHeader)) & (alignment - 1)
	extra = append16(extra, alignmentTag, uint16(2+padding), alignment)
	extra = append(extra, make([]byte, padding)...)

	record := m.appendCommon(append32(nil, localSignature), sum, extra)
	return append(append(record, m.name...), extra...)
}

func (m placed) appendCentralHeader(record []byte, sum uint32) []byte {
	extra := m.zip64Field(m.start)
	record = append16(append32(record, centralSignature), madeOnUnix|zip64Version)
	record = m.appendCommon(record, sum, extra)
	record = append16(record, 0, 0, 0) // comment length, disk, internal attributes
	record = append32(record, regularFile, seeZip64)
	return append(append(record, m.name...), extra...)
}

// appendCommon appends the fields that the local and the central header share.
func (m placed) appendCommon(record []byte, sum uint32, extra []byte) []byte {
	record = append16(record, zip64Version, flagUTF8, 0, 0, firstDay) // the zeros are "stored" and midnight
	record = append32(record, sum, seeZip64, seeZip64)
	return append16(record, uint16(len(m.name)), uint16(len(extra)))
}

// zip64Field holds the member's length, unpacked and packed, and then more.
func (m placed) zip64Field(more ...int64) []byte {
	length := int64(len(m.header)) + m.size
	values := append([]int64{length, length}, more...)
	return append64(append16(nil, zip64Tag, uint16(8*len(values))), values...)
}

// tail returns the central directory and the records that end the archive.
func (l *Layout) tail(sums []uint32) []byte {
	var record []byte
	for i, member := range l.members {
		record = member.appendCentralHeader(record, sums[i])
	}
	count := int64(len(l.members))
	length := int64(len(record))

	// NumPy knows an empty archive by its starting with the last record.
	if count > 0 {
		const end64Length = 44
		record = append64(append32(record, end64Signature), end64Length)
		record = append32(append16(record, madeOnUnix|zip64Version, zip64Version), 0, 0) // the zeros are disks
		record = append64(record, count, count, length, l.directory)
		record = append32(append64(append32(record, locator64Signature, 0), l.directory+length), 1)
	}
	shortCount := uint16(min(count, math.MaxUint16))
	record = append16(append32(record, endSignature), 0, 0, shortCount, shortCount)
	return append16(append32(record, uint32(min(length, seeZip64)), uint32(min(l.directory, seeZip64))), 0)
}

func append16(record []byte, values ...uint16) []byte { return appendAll(record, values) }
func append32(record []byte, values ...uint32) []byte { return appendAll(record, values) }
func append64(record []byte, values ...int64) []byte  { return appendAll(record, values) }

func appendAll[T uint16 | uint32 | int64](record []byte, values []T) []byte {
	record, _ = binary.Append(record, binary.LittleEndian, values) // it fails only for types of no fixed size
	return record
}
