package tlc_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/testkit/randexpr"
)

// twinEdits gives each stored program a twin that is nearly the same, and means something else.
var twinEdits = map[string][2]string{
	"bits":             {"i ^ 1", "i | 1"},
	"cases":            {"i*i*i % 8", "i*i*i % 4"},
	"elementwise":      {"0.5", "0.25"},
	"empty-case":       {"1:-1", "1:-2"},
	"gather":           {"i*i % 6", "i*i % 5"},
	"open-assert":      {"roll(0, 3)", "roll(0, 2)"},
	"open-assumed":     {"i*i % (n + 1)", "i*i % (n + 1) + n"},
	"open-map":         {"w h p", "w p h"},
	"open-reindex":     {"(j + 1*i)", "(2*j + i)"},
	"open-requirement": {"i + 2", "i + 1"},
	"pad-modes":        {"symmetric", "reflect"},
	"regions":          {"roll(1, 2)", "roll(1, 4)"},
	"table-reindex":    {"2, 0, 3, 1", "2, 0, 3, 3"},
	"unread-let":       {"roll(0, -1)", "roll(0, -2)"},
	"law":              {"(n + 3) // 4", "(n + 2) // 4"},
	"injective":        {"2*i % n", "3*i % n"},
	"overflow":         {"1 << 15", "1 << 16"},
	"runs":             {"pad(0, 2, 0)", "pad(0, 0, 2)"},
	"verbatim":         {"5*k % 12", "5*k % 13"},
}

// nowAssumed has what a program must be told, now that a certificate can add no condition.
var nowAssumed = map[string]string{"open-assumed": "n == 2", "open-requirement": "n >= m + 2"}

// A storedCertificate is one that an earlier tlc wrote.
type storedCertificate struct {
	name          string
	text          []byte
	program, twin *tlc.Program
	bare          *tlc.Program // without what is now assumed, if anything
	twinIsFalse   bool         // a claim of the twin is refuted, so no certificate at all may verify
}

func storedCertificates(t testing.TB) (all []storedCertificate) {
	paths, err := filepath.Glob("testdata/certificates/v*/*.json")
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(paths), len(twinEdits))
	for _, path := range paths {
		c := storedCertificate{name: strings.TrimSuffix(filepath.Base(path), ".json")}
		c.text, err = os.ReadFile(path)
		require.NoError(t, err)
		source, err := os.ReadFile(strings.TrimSuffix(path, ".json") + ".tl")
		require.NoError(t, err)
		twin := strings.Replace(string(source), twinEdits[c.name][0], twinEdits[c.name][1], 1)
		require.NotEqual(t, string(source), twin, path)
		if condition := nowAssumed[c.name]; condition != "" {
			c.bare = parse(t, string(source))
			source = append(source, "assume "+condition...)
			twin += "assume " + condition
		}
		c.program = parse(t, string(source))
		c.twin = parse(t, twin)
		c.twinIsFalse = compile(t, twin).Status == tlc.Refuted
		all = append(all, c)
	}
	return all
}

func TestStoredCertificatesStillVerify(t *testing.T) {
	for _, c := range storedCertificates(t) {
		var indented bytes.Buffer
		require.NoError(t, json.Indent(&indented, c.text, "", "\t"))
		crlf := bytes.ReplaceAll(indented.Bytes(), []byte("\n"), []byte("\r\n"))
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)
		require.NoError(t, err)
		for form, text := range map[string][]byte{"as written": c.text, "CRLF": crlf, "BOM": append([]byte("\ufeff"), crlf...), "UTF-16": wide} {
			require.NoError(t, c.program.Verify(bytes.NewReader(text)), "%s, %s", c.name, form)
		}
	}
}

func TestACertificateForAnotherProgramIsRejected(t *testing.T) {
	all := storedCertificates(t)
	for _, c := range all {
		require.ErrorIs(t, c.twin.Verify(bytes.NewReader(c.text)), tlc.ErrRejected, c.name)
		for _, other := range all {
			if other.name != c.name && c.bare == nil { // With conditions of its own, it only asks for fresh proofs.
				require.ErrorIs(t, other.program.Verify(bytes.NewReader(c.text)), tlc.ErrRejected, "%s for %s", c.name, other.name)
			}
		}
	}
}

func TestACertificateOfVersion1AddsNoCondition(t *testing.T) {
	for _, c := range storedCertificates(t) {
		if c.bare != nil {
			err := c.bare.Verify(bytes.NewReader(c.text))
			require.ErrorIs(t, err, tlc.ErrRejected, c.name)
			require.ErrorContains(t, err, "refuted that the pull stays in range", c.name)
		}
	}

	// Version 1 proved this with the requirement of the let, which the assert does not read.
	text, err := os.ReadFile("testdata/certificates/refuted/unread-let.json")
	require.NoError(t, err)
	program, err := tlc.ParseFile("testdata/certificates/refuted/unread-let.tl")
	require.NoError(t, err)
	require.ErrorContains(t, program.Verify(bytes.NewReader(text)), "refuted that the two sides are equal: with n = 3")
	program, err = program.Assume("n % 2 == 0")
	require.NoError(t, err)
	report, err := program.VerifyContext(t.Context(), bytes.NewReader(text))
	require.NoError(t, err)
	require.Equal(t, []string{"n % 2 == 0"}, report.Conditions)
}

func TestACertificateThatIsCutShortIsRejected(t *testing.T) {
	for _, c := range storedCertificates(t) {
		for end := len(bytes.TrimSpace(c.text)) - 1; end >= 0; end -= 1 + end/16 {
			require.ErrorIs(t, c.program.Verify(bytes.NewReader(c.text[:end])), tlc.ErrRejected, "%s, %d bytes", c.name, end)
		}
	}
}

const (
	certificateHead = `{"format":"tlc certificate","version":1,`
	currentHead     = `{"format":"tlc certificate","version":2,`
)

// An endless reader gives one byte for ever.
type endless byte

func (b endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(b)}, len(p))), nil
}

func TestRejectionsSayWhy(t *testing.T) {
	const open, known = "input x: [n] output y = x |> pull(i: n -> n - 1 - i)", "input x: [4] output y = x |> pull(i: 5 -> i)"
	withMap := func(nodes string) string {
		return certificateHead + `"example":{"n":1},"ranges":[{}],"maps":[{"value":[` + nodes + `]}]}`
	}
	for _, c := range []struct{ program, certificate, want string }{
		{open, "", "damaged or cut short"},
		{open, certificateHead + `"maps":[]} {}`, "damaged or cut short"},
		{open, `{"version":1}`, "not a tlc certificate"},
		{open, `{"format":"tlc certificate","version":3,"new":1}`, "it has version 3"},
		{open, certificateHead + `"goal":1}`, `unknown field "goal"`},
		{open, certificateHead + `"loops":[{"verbatim":true}]}`, "made for known sizes"},
		{known, certificateHead + `"example":{"n":1}}`, "made for open sizes"},
		{known, certificateHead + `"loops":[{"verbatim":true}]}`, "other claims"},
		{known, certificateHead + `"ranges":[{}],"loops":[{"verbatim":true}]}`, "a case is not proved"},
		{known, certificateHead + `"ranges":[{"assumed":true}],"loops":[{"verbatim":true}]}`, "assumed, not proved"},
		{known, certificateHead + `"ranges":[{"at":[[4]]}],"loops":[{"verbatim":true}]}`, "assumed, not proved"},
		{open, certificateHead + `"example":{"n":0},"ranges":[{}],"maps":[{}]}`, "do not meet the conditions"},
		{open, certificateHead + `"example":{"m":1},"ranges":[{}],"maps":[{}]}`, "do not meet the conditions"},
		{open, certificateHead + `"claims":[]}`, "fields that version 1 lacks"},
		{open, currentHead + `"example":{"n":1},"ranges":[{"assumed":true}],"maps":[{}]}`, "fields that version 2 lacks"},
		{open, currentHead + `"example":{"n":1},"claims":[{"proofs":[]}],"maps":[{}]}`, "proofs for other goals"},
		{open, currentHead + `"example":{"n":1},"claims":[{"proofs":[null]}],"maps":[{}]}`, "a case is not proved"},
		{open, currentHead + `"example":{"n":0},"claims":[{"proofs":[null]}],"maps":[{}]}`, "do not meet the conditions"},
		{open, currentHead + `"example":{"n":1},"index_type":"f32","maps":[{}]}`, "no integer type"},
		{"input x: [n] output y = x |> pull(i: n -> i + 1)", certificateHead + `"example":{"n":9},"ranges":[{"at":[[-1]]}],"maps":[{}]}`, "refuted that the pull"},
		{open, withMap(`{"op":"neg","args":[0]}`), "malformed"},
		{open, withMap(`{"op":"const"},{"op":"add","args":[0]}`), "malformed"},
		{open, withMap(`{"op":"const"},{"op":"read","args":[0],"name":"z"}`), `a tensor called "z"`},

		{open, strings.Repeat("[", 1<<20), "exceeded max depth"},
		{open, certificateHead + `"ranges":[` + strings.Repeat("{},", 1<<20) + `{}]}`, "larger than the limit"},
		{open, certificateHead + `"ranges":[{"at":[[` + strings.Repeat("0,", 1<<22) + `0]]}]}`, "larger than the limit"},
		{open, withMap(`{"op":"const"},` + list(100_001, func(k int) string { return fmt.Sprintf(`{"op":"neg","args":[%d]}`, k) })), "malformed"},
		{open, withMap(`{"op":"const"},` + list(2001, func(k int) string { return fmt.Sprintf(`{"op":"read","args":[0],"table":[%d]}`, k) })), "more tables"},
	} {
		err := parse(t, c.program).Verify(strings.NewReader(c.certificate))
		require.ErrorIs(t, err, tlc.ErrRejected, "%.200s", c.certificate)
		require.ErrorContains(t, err, c.want, "%.200s", c.certificate)
	}
	require.ErrorContains(t, parse(t, open).Verify(endless(' ')), "larger than the limit")
}

func TestAFailedReadIsNoRejection(t *testing.T) {
	err := parse(t, "input x: [n] output y = x").Verify(iotest.ErrReader(io.ErrClosedPipe))
	require.ErrorIs(t, err, io.ErrClosedPipe)
	require.NotErrorIs(t, err, tlc.ErrRejected)
}

// damaged returns a certificate that is still JSON, with a few values changed, copied or dropped.
func damaged(t testing.TB, random *rand.Rand, text []byte) []byte {
	var root any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&root))
	type place struct {
		key   string
		value any
		set   func(any)
	}
	var places []place
	var visit func(key string, value any, set func(any))
	visit = func(key string, value any, set func(any)) {
		places = append(places, place{key, value, set})
		switch value := value.(type) {
		case []any:
			for i := range value {
				visit(key+"[]", value[i], func(v any) { value[i] = v })
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				visit(key, value[key], func(v any) { value[key] = v })
			}
		}
	}
	visit("", root, func(any) {})
	for range 1 + random.IntN(3) {
		p := places[random.IntN(len(places))]
		alike := slices.DeleteFunc(slices.Clone(places), func(other place) bool { return other.key != p.key })
		copied, err := json.Marshal(alike[random.IntN(len(alike))].value)
		require.NoError(t, err)
		choices := []any{nil, json.RawMessage(copied), json.RawMessage(copied)}
		if number, ok := p.value.(json.Number); ok {
			n, _ := number.Int64()
			choices = append(choices, n+1, n-1, -n, int64(math.MaxInt32), int64(math.MinInt64), int64(math.MaxInt64))
		} else if items, ok := p.value.([]any); ok && len(items) > 0 {
			choices = append(choices, items[1:], items[:len(items)-1], slices.Concat(items, items[:1]))
		}
		p.set(choices[random.IntN(len(choices))])
	}
	text, err := json.Marshal(root)
	require.NoError(t, err)
	return text
}

// withstands checks that any text is either a proof or rejected, and is no proof of a false twin.
func (c storedCertificate) withstands(t *testing.T, text []byte) (rejected bool) {
	err := c.program.Verify(bytes.NewReader(text))
	require.True(t, err == nil || errors.Is(err, tlc.ErrRejected), "%v", err)
	if c.twinIsFalse {
		require.ErrorIs(t, c.twin.Verify(bytes.NewReader(text)), tlc.ErrRejected, "%s: %s", c.name, text)
	}
	return err != nil
}

// Some damage leaves a proof that is as good as the first, such as another example.
func TestDamagedCertificatesProveNothingFalse(t *testing.T) {
	random, trials := rand.New(rand.NewPCG(6, 6)), randexpr.Trials(40)
	for _, c := range storedCertificates(t) {
		rejected := 0
		for range trials {
			if c.withstands(t, damaged(t, random, c.text)) {
				rejected++
			}
		}
		require.True(t, rejected > trials/2 || c.bare != nil, c.name)
	}
}

// Few changes of bytes leave JSON, so the fuzzer also gets a seed for changes of values.
func FuzzVerify(f *testing.F) {
	all := storedCertificates(f)
	for i, c := range all {
		f.Add(uint8(i), c.text, uint64(0))
		f.Add(uint8(i), c.text, uint64(1))
	}
	f.Fuzz(func(t *testing.T, which uint8, text []byte, seed uint64) {
		if seed != 0 && json.Valid(text) {
			text = damaged(t, rand.New(rand.NewPCG(seed, 0)), text)
		}
		all[int(which)%len(all)].withstands(t, text)
	})
}
