package gguf

import (
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// A ggmlType is a type of element, or of a block of quantised weights.
type ggmlType struct {
	name    string
	weights int // in a block
	size    int // of a block; 0 for a scalar, whose own table has it
}

// ggmlTypes is by the numbers in files.
var ggmlTypes = map[uint32]ggmlType{
	0: {"F32", 1, 0}, 1: {"F16", 1, 0}, 28: {"F64", 1, 0}, 30: {"BF16", 1, 0},
	24: {"I8", 1, 0}, 25: {"I16", 1, 0}, 26: {"I32", 1, 0}, 27: {"I64", 1, 0},

	2: {"Q4_0", 32, 18}, 3: {"Q4_1", 32, 20}, 6: {"Q5_0", 32, 22}, 7: {"Q5_1", 32, 24},
	8: {"Q8_0", 32, 34}, 9: {"Q8_1", 32, 40}, 20: {"IQ4_NL", 32, 18},
	39: {"MXFP4", 32, 17}, 40: {"NVFP4", 64, 36},

	10: {"Q2_K", 256, 84}, 11: {"Q3_K", 256, 110}, 12: {"Q4_K", 256, 144},
	13: {"Q5_K", 256, 176}, 14: {"Q6_K", 256, 210}, 15: {"Q8_K", 256, 292},

	16: {"IQ2_XXS", 256, 66}, 17: {"IQ2_XS", 256, 74}, 22: {"IQ2_S", 256, 82},
	18: {"IQ3_XXS", 256, 98}, 21: {"IQ3_S", 256, 110}, 23: {"IQ4_XS", 256, 136},
	19: {"IQ1_S", 256, 50}, 29: {"IQ1_M", 256, 56}, 34: {"TQ1_0", 256, 54}, 35: {"TQ2_0", 256, 66},
}

var scalars = tensorio.ScalarsBy(func(names ir.FormatNames) string { return names.GGUF })

func (t ggmlType) element() tensor.Type {
	if t.size == 0 {
		return scalars[t.name].Type()
	}
	return tensor.Type{Size: t.size, Label: t.name}
}

// numberOf returns the number of an element type, in either byte order.
func numberOf(element tensor.Type) (uint32, bool) {
	element.BigEndian = false
	for number, t := range ggmlTypes {
		if t.element() == element {
			return number, true
		}
	}
	return 0, false
}
