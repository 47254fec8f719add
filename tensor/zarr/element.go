package zarr

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/internal/files/tensorio/pyjson"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// This file turns one element, such as a fill value, from JSON into its bytes and back.

// wordBytes returns the width of the numbers that an element is made of.
func wordBytes(t tensor.Type) int {
	switch kindOf(t) {
	case kindBytes, kindRaw:
		return 1
	case kindText:
		return 4
	case kindDate, kindDuration:
		return 8
	}
	return t.Scalar.Part().Size()
}

// join returns the element that is made of some words, followed by zeros.
func join(t tensor.Type, words ...int64) []byte {
	element := make([]byte, t.Size)
	size := wordBytes(t)
	for k, word := range words {
		place := element[k*size:][:size]
		copy(place, binary.LittleEndian.AppendUint64(nil, uint64(word)))
		if isBigEndian(t) {
			slices.Reverse(place)
		}
	}
	return element
}

// split undoes join. The words are not sign-extended.
func split(t tensor.Type, element []byte) (words []int64) {
	for place := range slices.Chunk(element, wordBytes(t)) {
		var word [8]byte
		copy(word[:], place)
		if isBigEndian(t) {
			slices.Reverse(word[:len(place)])
		}
		words = append(words, int64(binary.LittleEndian.Uint64(word[:])))
	}
	return words
}

// quietNaN is the float64 that the specification means by "NaN".
var quietNaN = math.Float64frombits(0x7FF8 << 48)

// decodeElement reads any of the spellings that writers use. It returns nil for null.
func decodeElement(value json.RawMessage, t tensor.Type) ([]byte, error) {
	if isNull(value) {
		return nil, nil
	}
	words, ok := decodeWords(value, t)
	if !ok || len(words)*wordBytes(t) > t.Size {
		return nil, fmt.Errorf("the fill value %.60s is not of the type %v", value, t)
	}
	return join(t, words...), nil
}

func decodeWords(value json.RawMessage, t tensor.Type) (words []int64, ok bool) {
	// Numbers are found both bare and in quotes.
	var text string
	quoted := json.Unmarshal(value, &text) == nil
	if !quoted {
		text = string(value)
	}

	switch kind := kindOf(t); {
	case !quoted && text == "0" && t.Scalar == ir.Opaque: // the default of early writers, for every type
		return nil, true
	case kind == kindText:
		for _, letter := range text {
			words = append(words, int64(letter))
		}
		return words, quoted
	case kind == kindBytes || kind == kindRaw:
		var raw []byte // which takes both base64 and a list of numbers
		ok = json.Unmarshal(value, &raw) == nil
		for _, b := range raw {
			words = append(words, int64(b))
		}
		return words, ok
	case kind != 0 && text == "NaT":
		return []int64{math.MinInt64}, true
	case kind != 0:
		word, ok := decodeInteger(text, ir.I64)
		return []int64{word}, ok
	case t.Scalar.IsComplex() && strings.HasPrefix(text, "["):
		var parts []json.RawMessage
		if json.Unmarshal(value, &parts) != nil || len(parts) != 2 {
			return nil, false
		}
		re, reOK := decodeWords(parts[0], t.Scalar.Part().Type())
		im, imOK := decodeWords(parts[1], t.Scalar.Part().Type())
		return append(re, im...), reOK && imOK
	case t.Scalar.Part().Kind() == ir.KindFloat:
		word, ok := decodeFloat(text, t.Scalar.Part())
		return []int64{word}, ok
	}
	word, ok := decodeInteger(text, t.Scalar)
	return []int64{word}, ok
}

func decodeFloat(text string, s ir.Scalar) (word int64, ok bool) {
	if digits, isBits := strings.CutPrefix(text, "0x"); isBits {
		bits, err := strconv.ParseUint(digits, 16, 8*s.Size())
		return int64(bits), err == nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if text == pyjson.NaN || math.IsNaN(value) {
		value = quietNaN
	}
	return ir.FloatBits(s, value), err == nil || math.IsInf(value, 0)
}

// maxNumberBytes is longer than any integer of 64 bits, however it is spelled.
const maxNumberBytes = 64

func decodeInteger(text string, s ir.Scalar) (word int64, ok bool) {
	text = strings.NewReplacer("true", "1", "false", "0").Replace(text)
	if len(text) > maxNumberBytes || text == pyjson.NaN {
		return 0, false
	}
	value, _, err := big.ParseFloat(text, 10, 128, big.ToNearestEven)
	if err != nil || !value.IsInt() {
		return 0, false
	}
	spare := 64 - s.Bits()
	if s.Kind() == ir.KindSigned {
		signed, accuracy := value.Int64()
		return int64(uint64(signed) << spare >> spare), accuracy == big.Exact && signed<<spare>>spare == signed
	}
	unsigned, accuracy := value.Uint64()
	return int64(unsigned), accuracy == big.Exact && unsigned<<spare>>spare == unsigned && (s != ir.Bool || unsigned <= 1)
}

// encodeElement spells an element as a version's specification does. A nil one is null.
func encodeElement(element []byte, t tensor.Type, version int) any {
	if element == nil {
		return nil
	}
	words := split(t, element)
	switch kind := kindOf(t); {
	case kind == kindText:
		var text strings.Builder
		for _, letter := range words {
			text.WriteRune(rune(letter))
		}
		return strings.TrimRight(text.String(), "\x00")
	case kind == kindBytes && version == 3:
		return base64.StdEncoding.EncodeToString(bytes.TrimRight(element, "\x00"))
	case kind == kindBytes || kind == kindRaw:
		return base64.StdEncoding.EncodeToString(element)
	case kind != 0:
		return words[0]
	}

	switch s := t.Scalar; s.Kind() {
	case ir.KindBool:
		return words[0] != 0
	case ir.KindSigned:
		spare := 64 - s.Bits()
		return words[0] << spare >> spare
	case ir.KindFloat:
		return encodeFloat(words[0], s, version)
	case ir.KindComplex:
		return []any{encodeFloat(words[0], s.Part(), version), encodeFloat(words[1], s.Part(), version)}
	}
	return uint64(words[0])
}

func encodeFloat(word int64, s ir.Scalar, version int) any {
	switch value := ir.FloatValue(s, word); {
	case math.IsNaN(value) && version == 3 && word != ir.FloatBits(s, quietNaN):
		return fmt.Sprintf("0x%0*x", 2*s.Size(), uint64(word))
	case math.IsNaN(value):
		return "NaN"
	case math.IsInf(value, 1):
		return "Infinity"
	case math.IsInf(value, -1):
		return "-Infinity"
	case value == 0 && math.Signbit(value): // without its point, Python would read an integer and lose the sign
		return json.Number("-0.0")
	default:
		return value
	}
}

// convertElement returns the element of another type that has the same value, rounded as a cast
// would if it is a float, or nil if there is none.
func convertElement(element []byte, from, to tensor.Type) []byte {
	if from == to {
		return element
	}
	if from.Scalar == ir.Opaque || to.Scalar == ir.Opaque {
		return nil
	}
	converted, err := decodeElement(encode(encodeElement(element, from, 2)), to)
	if err != nil {
		return nil
	}
	return converted
}
