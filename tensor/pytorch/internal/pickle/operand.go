package pickle

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// An operand says how the bytes after an opcode are read.
type operand struct {
	kind  operandKind
	width int // of the number, or of the length of the bytes
}

type operandKind int

const (
	noOperand operandKind = iota
	unsigned
	signed
	float
	text     // a length, and that much UTF-8
	data     // a length, and bytes that are not kept
	long     // a length, and an integer in two's complement
	decimal  // a line with an integer, or with 00 or 01 for a bool
	twoLines // a module and a name in it
)

var errBadNumber = errors.New("a number is malformed")

// An input reads operands, and counts what it has read.
type input struct {
	r      *bufio.Reader
	offset int64
	text   int // bytes of strings kept
}

func (in *input) operand(o operand) (any, error) {
	switch o.kind {
	case noOperand:
		return nil, nil
	case decimal:
		return in.decimal()
	case twoLines:
		return in.global()
	}
	field, err := in.take(o.width)
	if err != nil {
		return nil, err
	}
	var wide [8]byte
	copy(wide[:], field)
	number := int64(binary.LittleEndian.Uint64(wide[:]))
	switch o.kind {
	case unsigned:
		return number, nil
	case signed:
		return int64(int32(number)), nil
	case float:
		return math.Float64frombits(binary.BigEndian.Uint64(field)), nil
	}
	return in.counted(o.kind, number)
}

// counted reads the bytes that follow a length.
func (in *input) counted(kind operandKind, length int64) (any, error) {
	if length < 0 {
		return nil, errBadNumber
	}
	if kind == data || length > maxString || kind == long && length > maxNumber {
		skipped, err := in.r.Discard(int(length))
		in.offset += int64(skipped)
		return Unkept{}, err
	}
	field, err := in.take(int(length))
	if err != nil {
		return nil, err
	}
	if kind == long {
		return twosComplement(field), nil
	}
	return in.keep(field)
}

// take returns the next n bytes, which last until the next read.
func (in *input) take(n int) ([]byte, error) {
	field, err := in.r.Peek(n)
	if err != nil {
		return nil, err
	}
	in.offset += int64(n)
	_, err = in.r.Discard(n)
	return field, err
}

func (in *input) keep(field []byte) (string, error) {
	in.text += len(field)
	if in.text > MaxText {
		return "", errTooMuchText
	}
	return string(field), nil
}

func (in *input) line() (string, error) {
	line, err := in.r.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return "", errors.New("a line does not end")
	}
	if err != nil {
		return "", err
	}
	in.offset += int64(len(line))
	return in.keep(line[:len(line)-1])
}

func (in *input) global() (any, error) {
	module, err := in.line()
	if err != nil {
		return nil, err
	}
	name, err := in.line()
	return Global(module + "." + name), err
}

func (in *input) decimal() (any, error) {
	line, err := in.line()
	if err != nil {
		return nil, err
	}
	if line == "00" || line == "01" {
		return line == "01", nil
	}
	digits := strings.TrimSuffix(line, "L")
	number, err := strconv.ParseInt(digits, 10, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return BigInt(digits), nil
	case err != nil:
		return nil, errBadNumber
	}
	return number, nil
}

// twosComplement reads a little-endian integer.
func twosComplement(field []byte) any {
	bigEndian := slices.Clone(field)
	slices.Reverse(bigEndian)
	number := new(big.Int).SetBytes(bigEndian)
	if len(field) > 0 && bigEndian[0] >= 0x80 {
		number.Sub(number, new(big.Int).Lsh(big.NewInt(1), uint(8*len(field))))
	}
	if number.IsInt64() {
		return number.Int64()
	}
	return BigInt(number.String())
}

// truncation words the end of the input, which no pickle may meet.
func truncation(err error) error {
	if errors.Is(err, io.EOF) {
		return errors.New("it ends early")
	}
	return err
}
