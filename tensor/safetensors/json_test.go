package safetensors

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzPartsAreThoseThatPackageJSONFinds(f *testing.F) {
	for _, text := range []string{
		`{}`, ` [ ] `, `[1]`, "[ 1 ,\t-2.5e3,\nnull , true]", `[[],{},[[1,2],{"a":[3]}]]`, `["","]","\\","\",\"", "a b"]`,
		`{"a":1,"b" : {"c":"}"} , "\u0061\n":[":"], "":""}`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := validated([]byte(strings.ToValidUTF8(text, "?")))
		switch {
		case err != nil:
		case v.isArray():
			want, got := []json.RawMessage{}, []json.RawMessage{}
			require.NoError(t, json.Unmarshal(v, &want))
			for element := range v.elements() {
				got = append(got, json.RawMessage(element))
			}
			require.Equal(t, want, got)
		case v.isObject():
			want, got := map[string]json.RawMessage{}, map[string]json.RawMessage{}
			require.NoError(t, json.Unmarshal(v, &want))
			for name, member := range v.members() {
				got[string(name.unquoted())] = json.RawMessage(member)
			}
			require.Equal(t, want, got)
		}
	})
}

func TestAFaultAtTheEndOfALongHeaderCostsLittleMemory(t *testing.T) {
	var tensors, notes strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&tensors, `"%d":{"dtype":"U8","shape":[1],"data_offsets":[%[1]d,%d]},`, i, i+1)
		fmt.Fprintf(&notes, `"%d":"",`, i)
	}
	for text, want := range map[string]string{
		`{` + tensors.String() + `}`: "not valid JSON",
		`{` + tensors.String() + `"\u0037":{"dtype":"U8","shape":[0],"data_offsets":[0,0]}}`: `names "7" twice`,
		`{` + tensors.String() + `"z":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}`:      "overlaps",
		`{"__metadata__":{` + notes.String() + `"z":1}}`:                                     "must map strings to strings",
		`{"__metadata__":{` + notes.String() + `"z":""},"a":1}`:                              "unexpected number",
	} {
		var before, after runtime.MemStats
		header := []byte(text)
		runtime.ReadMemStats(&before)
		_, err := parseHeader(header, 20_000)
		runtime.ReadMemStats(&after)
		assert.ErrorContains(t, err, want)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(len(text)), want)
	}
}
