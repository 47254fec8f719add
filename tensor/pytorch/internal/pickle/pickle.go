package pickle

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// A pickle is a program for a stack machine. Python's module pickletools describes each instruction.

// An instruction takes some values off the stack, and may put one back.
type instruction struct {
	operand operand
	takes   int // a count of values, or toMark
	run     action
}

// An action is given the instruction's operand, and the values that it has taken, which it must not keep.
type action func(m *machine, operand any, taken []any) error

// toMark takes all values down to the latest mark, and removes that.
const toMark = -1

const opStop = '.'

var instructions = [256]instruction{
	0x80: {operand{unsigned, 1}, 0, nothing}, // PROTO
	0x95: {operand{unsigned, 8}, 0, nothing}, // FRAME

	'N':  {run: constant(nil)},                    // NONE
	0x88: {run: constant(true)},                   // NEWTRUE
	0x89: {run: constant(false)},                  // NEWFALSE
	'K':  {operand{unsigned, 1}, 0, pushOperand},  // BININT1
	'M':  {operand{unsigned, 2}, 0, pushOperand},  // BININT2
	'J':  {operand{signed, 4}, 0, pushOperand},    // BININT
	'I':  {operand{decimal, 0}, 0, pushOperand},   // INT
	'L':  {operand{decimal, 0}, 0, pushOperand},   // LONG
	0x8a: {operand{long, 1}, 0, pushOperand},      // LONG1
	0x8b: {operand{long, 4}, 0, pushOperand},      // LONG4
	'G':  {operand{float, 8}, 0, pushOperand},     // BINFLOAT
	'U':  {operand{text, 1}, 0, pushOperand},      // SHORT_BINSTRING
	'T':  {operand{text, 4}, 0, pushOperand},      // BINSTRING
	0x8c: {operand{text, 1}, 0, pushOperand},      // SHORT_BINUNICODE
	'X':  {operand{text, 4}, 0, pushOperand},      // BINUNICODE
	0x8d: {operand{text, 8}, 0, pushOperand},      // BINUNICODE8
	'C':  {operand{data, 1}, 0, pushOperand},      // SHORT_BINBYTES
	'B':  {operand{data, 4}, 0, pushOperand},      // BINBYTES
	0x8e: {operand{data, 8}, 0, pushOperand},      // BINBYTES8
	0x96: {operand{data, 8}, 0, pushOperand},      // BYTEARRAY8
	'c':  {operand{twoLines, 0}, 0, pushOperand},  // GLOBAL
	0x93: {takes: 2, run: (*machine).stackGlobal}, // STACK_GLOBAL

	0x82: {operand{unsigned, 1}, 0, constant(Unkept{})}, // EXT1
	0x83: {operand{unsigned, 2}, 0, constant(Unkept{})}, // EXT2
	0x84: {operand{unsigned, 4}, 0, constant(Unkept{})}, // EXT4

	')':  {takes: 0, run: (*machine).sequence},      // EMPTY_TUPLE
	0x85: {takes: 1, run: (*machine).sequence},      // TUPLE1
	0x86: {takes: 2, run: (*machine).sequence},      // TUPLE2
	0x87: {takes: 3, run: (*machine).sequence},      // TUPLE3
	't':  {takes: toMark, run: (*machine).sequence}, // TUPLE
	']':  {takes: 0, run: (*machine).sequence},      // EMPTY_LIST
	'l':  {takes: toMark, run: (*machine).sequence}, // LIST
	'}':  {takes: 0, run: (*machine).dict},          // EMPTY_DICT
	'd':  {takes: toMark, run: (*machine).dict},     // DICT
	0x8f: {takes: 0, run: (*machine).set},           // EMPTY_SET
	0x91: {takes: toMark, run: (*machine).set},      // FROZENSET

	'a':  {takes: 1, run: (*machine).appendItems},      // APPEND
	'e':  {takes: toMark, run: (*machine).appendItems}, // APPENDS
	0x90: {takes: toMark, run: (*machine).appendItems}, // ADDITEMS
	's':  {takes: 2, run: (*machine).setItems},         // SETITEM
	'u':  {takes: toMark, run: (*machine).setItems},    // SETITEMS

	'R':  {takes: 2, run: (*machine).call},                    // REDUCE
	0x81: {takes: 2, run: (*machine).call},                    // NEWOBJ
	0x92: {takes: 3, run: (*machine).call},                    // NEWOBJ_EX
	'o':  {takes: toMark, run: (*machine).instance},           // OBJ
	'i':  {operand{twoLines, 0}, toMark, (*machine).instance}, // INST
	'b':  {takes: 1, run: (*machine).build},                   // BUILD
	'Q':  {takes: 1, run: (*machine).persistent},              // BINPERSID

	'(': {run: (*machine).mark},            // MARK
	'0': {takes: 1, run: nothing},          // POP
	'1': {takes: toMark, run: nothing},     // POP_MARK
	'2': {takes: 1, run: (*machine).twice}, // DUP

	'q':  {operand{unsigned, 1}, 0, (*machine).remember}, // BINPUT
	'r':  {operand{unsigned, 4}, 0, (*machine).remember}, // LONG_BINPUT
	0x94: {run: (*machine).remember},                     // MEMOIZE
	'h':  {operand{unsigned, 1}, 0, (*machine).recall},   // BINGET
	'j':  {operand{unsigned, 4}, 0, (*machine).recall},   // LONG_BINGET
}

var errMisfit = errors.New("an instruction does not fit the values before it")

// A Reader reads pickles that follow one another.
type Reader struct {
	resolve func(id any) (any, error)
	in      input
}

// NewReader returns a reader of r, which it may read ahead in. It calls resolve for the value of each
// reference to something outside the pickle.
func NewReader(r io.Reader, resolve func(id any) (any, error)) *Reader {
	return &Reader{resolve: resolve, in: input{r: bufio.NewReaderSize(r, maxString)}}
}

// Offset returns the length of the pickles that have been read.
func (r *Reader) Offset() int64 { return r.in.offset }

// Next reads one pickle.
func (r *Reader) Next() (any, error) {
	m := &machine{Reader: r}
	for range MaxSteps {
		start := r.in.offset
		stopped, err := m.step()
		if err != nil {
			return nil, fmt.Errorf("the pickle cannot be read at byte %d: %w", start, truncation(err))
		}
		if stopped {
			return m.top(), nil
		}
		if len(m.stack)+len(m.marks) > maxStack {
			return nil, errStackTooDeep
		}
	}
	return nil, errTooManySteps
}

type machine struct {
	*Reader
	stack []any
	marks []int // heights of the stack
	memo  []any

	containers int
}

func (m *machine) step() (stopped bool, err error) {
	field, err := m.in.take(1)
	if err != nil {
		return false, err
	}
	opcode := field[0]
	if opcode == opStop {
		return true, nil
	}
	op := instructions[opcode]
	if op.run == nil {
		return false, fmt.Errorf("%#x is no instruction of protocols 1 to 5", opcode)
	}
	operand, err := m.in.operand(op.operand)
	if err != nil {
		return false, err
	}
	taken, err := m.take(op.takes)
	if err != nil {
		return false, err
	}
	return false, op.run(m, operand, taken)
}

func (m *machine) take(count int) ([]any, error) {
	floor := 0
	if len(m.marks) > 0 {
		floor = m.marks[len(m.marks)-1]
	}
	height := len(m.stack) - count
	if count == toMark && len(m.marks) > 0 {
		height = floor
		m.marks = m.marks[:len(m.marks)-1]
	}
	if height < floor || height > len(m.stack) {
		return nil, errMisfit
	}
	taken := m.stack[height:]
	m.stack = m.stack[:height]
	return taken, nil
}

func (m *machine) push(value any) error {
	m.stack = append(m.stack, value)
	return nil
}

func (m *machine) pushContainer(value any) error {
	m.containers++
	if m.containers > maxContainers {
		return errTooManyValues
	}
	return m.push(value)
}

func (m *machine) top() any {
	if len(m.stack) == 0 {
		return nil
	}
	return m.stack[len(m.stack)-1]
}
