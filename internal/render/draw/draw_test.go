package draw

import (
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/tensor"
)

const testWidth = 80

func resolved(t *testing.T, text string, specs ...*tensor.Spec) (*ir.Program, *goals.Subject) {
	syntax, err := parser.Parse("p.tl", text)
	require.NoError(t, err)
	inputs := make([]parser.Input, len(syntax.Names(ir.InputStatement)))
	for k, spec := range specs {
		inputs[k] = parser.Input{Type: spec.Type, Shape: ir.Ints(spec.Shape), Shaped: true}
	}
	subject, err := goals.Resolve(goals.Program{Syntax: syntax, Setup: parser.Setup{Inputs: inputs}})
	require.NoError(t, err, text)
	return syntax, subject
}

func drawn(t *testing.T, text string, specs ...*tensor.Spec) *Picture {
	syntax, subject := resolved(t, text, specs...)
	picture, err := New(syntax, subject, testWidth)
	require.NoError(t, err, text)
	return picture
}

func labels(p *panel) (all []string) {
	for _, c := range p.cells {
		all = append(all, c.label)
	}
	return all
}

// Each input element holds its own label, and evaluating a whole panel must move it to its cell.
func TestCellsAgreeWithReference(t *testing.T) {
	const mark = 1 << 40 // above any position
	compared := 0
	for seed := range uint64(120) {
		p := randprog.New(seed, randprog.Options{
			MovementOnly: true, NoInputIndex: true, Types: []ir.Type{ir.I64.Type()}, Elements: int64(20 + seed%4*600),
		})
		specs := specsOf(p)
		syntax, subject := resolved(t, p.Text, specs...)
		g := subject.Graph()
		sources := newTracer(panelsOf(syntax, g), testWidth).sources
		data, names := make([][]byte, len(specs)), map[uint64]string{}
		for k, spec := range specs {
			for flat := range spec.Len() {
				value := uint64((k+1)*mark + flat)
				data[k], names[value] = binary.LittleEndian.AppendUint64(data[k], value), sources[p.Inputs[k].Name].letter+strconv.Itoa(flat)
			}
		}
		ofInputs := map[string]bool{}
		for _, name := range names {
			ofInputs[name] = true
		}
		for _, panel := range newPicture(syntax, g, nil, testWidth).panels {
			if panel.isTable {
				continue
			}
			elements, err := reference.Evaluate(panel.node, data)
			require.NoError(t, err, p)
			visited := map[int64]bool{}
			for i, c := range panel.cells {
				flat := int64(0)
				for k, at := range panel.index(panel.rows[i/len(panel.cols)], panel.cols[i%len(panel.cols)]) {
					flat = flat*panel.node.Shape[k].Int + at
				}
				visited[flat] = true
				if name, isInput := names[binary.LittleEndian.Uint64(elements[8*flat:])]; isInput {
					require.Equal(t, name, c.label, "%s in %v", panel.step, p)
					compared++
				} else {
					require.False(t, ofInputs[c.label], "%s in %v", c.label, p)
				}
			}
			require.Len(t, visited, len(panel.cells), "an element is drawn twice in %v", p)
			says := slices.ContainsFunc(panel.captions(), func(text string) bool { return strings.HasPrefix(text, "cropped") })
			require.Equal(t, len(visited) < len(elements)/8, says, "%s in %v", panel.step, p)
		}
	}
	assert.Greater(t, compared, 5_000)
}

// svgText returns the characters of an SVG file, which must be well-formed and have only our elements.
func svgText(t *testing.T, svg string) string {
	var text strings.Builder
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text.String()
		}
		require.NoError(t, err)
		switch token := token.(type) {
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			require.Contains(t, strings.Fields("svg title style g rect path text tspan"), token.Name.Local)
		}
	}
}

func specsOf(p randprog.Program) (specs []*tensor.Spec) {
	for _, input := range p.Inputs {
		spec := &tensor.Spec{Type: input.Type}
		spec.Type.BigEndian = false
		for _, size := range input.Shape {
			spec.Shape = append(spec.Shape, int(size))
		}
		specs = append(specs, spec)
	}
	return specs
}

func TestDrawsTheWholeLanguage(t *testing.T) {
	for seed := range uint64(25) {
		p := randprog.New(seed, randprog.Options{Open: true, Elements: 40, Bits: seed%2 == 0})
		var specs []*tensor.Spec
		if seed%2 == 0 { // A bitcast needs types.
			specs = specsOf(p)
		}
		picture := drawn(t, p.Text, specs...)
		shown := svgText(t, picture.SVG())
		for k := range p.Outputs {
			name := regexp.MustCompile(`output \S+`).FindAllString(p.Text, -1)[k]
			assert.Contains(t, shown, name, p)
			assert.Contains(t, picture.Text(NoColour), name, p)
		}
	}
}

func TestProgramTextStaysText(t *testing.T) {
	syntax, subject := resolved(t, "input 高: [n] output höhe = 高 |> pull(i: n -> (i < 1) & (i > 1)) |> rearrange(\"a\t-> a\")")
	const hostile = "</text><script>&amp;]]>%d\x1b[2J\u202e\x00\uffff\n"
	syntax.Statements[1].Tensor[2].Pattern.Text += hostile // No parser need let this through.
	picture := newPicture(syntax, must(subject.At(goals.Instance{Sizes: map[string]int64{"n": 2}})), nil, testWidth)
	for _, text := range []string{svgText(t, picture.SVG()), picture.Text(NoColour)} {
		for _, want := range []string{"input 高", "output höhe", "(i < 1) & (i > 1)", `"a -> a</text><script>&amp;]]>%d [2J    ")`} {
			assert.Contains(t, text, want)
		}
		assert.False(t, strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestCells(t *testing.T) {
	for text, want := range map[string]string{
		`input x: u8[2] output y = x |> bitcast(uint4) |> flip()`:                           "b3 b2 b1 b0",
		`input x: u8[4] output y = x |> flip() |> bitcast(u16)`:                             "3,2 1,0",
		`output y = arange(f32[3]) |> roll(0, 1)`:                                           "2 0 1",
		`input x: [3] output y = x |> take(0, arange(i8[2]) |> flip())`:                     "1 0",
		`def f(i) = i ^ 1 assert all(i: 4 -> f(i) < 3)`:                                     "1 0 ✗3 2",
		`assert all(i: 2, j: i + 1 -> j <= i and 1 // i >= 0)`:                              "!   ✓ ✓",
		`assert all(k: int -> k * k >= 0)`:                                                  "16 9 4 1 0 1 4 9",
		`const t = [5, 7] assert all(i: -1..1 -> t[i + 1] > 5)`:                             "✗5 7",
		`input x: [] output y = x`:                                                          "0",
		`const c = c128[1, 2] output y = c |> flip()`:                                       "1 0",
		`input x: [0] output y = x |> pad(0, 1, 1)`:                                         "· ·",
		`input x: [3] output y = x |> pull(i: 4 -> i)`:                                      "0 1 2 !",
		`input x: f32[2] output y = x |> map(v -> v * v) |> flip()`:                         "1 0",
		`input x: f32[2] const c = f32[5] output y = zip(u: x, v: c -> u + v)`:              "a0,b0 a1,b0",
		`input x: u8[3] output y = zip(a: x, b: x |> roll(0, 1), c: x |> flip() -> a+b+c)`:  "0,2 1,0 2,1,…",
		`input x: [3] const t = [2, 2, 0] output y = x |> take(0, t)`:                       "2 2 0",
		`input x: [3] input t: u8[4] output y = x |> take(0, t)`:                            "2 1 0 2",
		`input x: [3] input t: f32[4] output y = x |> take(0, t |> cast(i8))`:               "2 1 0 2",
		`input x: [3] input t: [2] output y = x |> take(0, t |> map(v -> v % 3))`:           "1 2",
		`input x: [4] input t: [2] output y = x |> pull(i: 2, j: 2 -> 2*t[i] + j)`:          "2 3 0 1",
		`input x: [2] input t: i8[1] output y = x |> take(0, t |> map(v -> v - v - 1))`:     "!",
		`input a: [1] input b: [2] input unused: [1] output y = concat(0, b, a) |> flip(0)`: "a0 b1 b0",
	} {
		panels := drawn(t, text).panels
		assert.Equal(t, want, strings.Join(labels(panels[len(panels)-1]), " "), text)
	}
}

func TestTableShowsTheIndicesThatAreUsed(t *testing.T) {
	panels := drawn(t, `input x: [7] input t: i16[9] output y = x |> take(0, t)`).panels
	assert.Equal(t, labels(panels[1]), labels(panels[2]))
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(labels(panels[1])))), 7)
}

func TestOpenSizesAreSmallUnequalAndValid(t *testing.T) {
	for text, want := range map[string]string{
		`input x: [a, b, c] output y = x |> permute()`:                                  "a = 2, b = 3, c = 4",
		`input x: [h, w] output y = x |> rearrange("(a p) (b q) -> a b p q", p=3, q=3)`: "h = 6, w = 9",
		`input x: [n] assume n > 99 output y = x |> pull(i: 2 -> 99*i)`:                 "n = 100",
		`input x: [m, n] output y = x |> reshape(m, 3, m)`:                              "m = 3, n = 9",
		`input x: [n, m] output y = x assert x == x |> flip()`:                          "m = 5, n = 4",
	} {
		picture := drawn(t, text)
		assert.NoError(t, picture.fault, text)
		assert.Contains(t, picture.notes[0], "Drawn for "+want+".", text)
	}
}

func TestExamplesAreDrawnWhole(t *testing.T) {
	paths, _ := filepath.Glob("../../../examples/*.tl")
	require.NotEmpty(t, paths)
	for _, path := range paths {
		text := strings.Replace(string(must(os.ReadFile(path))), "param head_size\n", "param head_size = 4\n", 1)
		syntax, subject := resolved(t, text)
		picture := must(New(syntax, subject, SVGWidth))
		assert.NoError(t, picture.fault, path)
		assert.NotContains(t, picture.Text(NoColour), "cropped", path)
	}
}

func TestLargeTensorsAreCropped(t *testing.T) {
	for _, shape := range [][]int{{1 << 60}, {1 << 30, 1 << 30}, {1000, 1000, 3}, {9, 9, 9, 9}, slices.Repeat([]int{2}, 60)} {
		picture := drawn(t, `input x output y = x |> flip()`, &tensor.Spec{Shape: shape})
		output := picture.panels[1]
		assert.Equal(t, strconv.Itoa(tensor.Spec{Shape: shape}.Len()-1), output.cells[0].label)
		assert.Contains(t, picture.Text(NoColour), "cropped to")
		assert.LessOrEqual(t, len(output.lines()), maxRows)
		for _, line := range output.lines() {
			assert.LessOrEqual(t, utf8.RuneCountInString(line.text(output.labelWidth()+1, NoColour)), testWidth+minColumns, "%v", shape)
		}
	}
}

func TestLongChainKeepsItsEndsAndNames(t *testing.T) {
	rolls := strings.Repeat(" |> roll(0, 1)", 50)
	picture := drawn(t, fmt.Sprintf("input x: [7] let half = x%s output y = half%[1]s", rolls))
	require.Len(t, picture.panels, maxPanels)
	total := maxPanels
	for _, p := range picture.panels {
		total += p.skipped
	}
	assert.Equal(t, 101, total)
	assert.Regexp(t, `(?s)panels left out.*let half.*panels left out.*output y`, picture.Text(NoColour))
	assert.Equal(t, strings.Fields("5 6 0 1 2 3 4"), labels(picture.panels[maxPanels-1]))
}

func TestColourFollowsTheElement(t *testing.T) {
	picture := drawn(t, `input x: [4, 6] input z: [4, 6] output y = concat(0, x, z) |> permute() |> roll(0, 1)`)
	colours, owners := map[string]colour{}, map[colour]string{}
	for _, p := range picture.panels {
		for _, c := range p.cells {
			if _, seen := colours[c.label]; !seen {
				assert.NotContains(t, owners, c.colours[0])
				colours[c.label], owners[c.colours[0]] = c.colours[0], c.label
			}
			assert.Equal(t, colours[c.label], c.colours[0])
		}
	}
	for _, palette := range []Palette{Indexed, TrueColour} {
		text := picture.Text(palette)
		assert.Contains(t, text, "\x1b[")
		assert.Equal(t, picture.Text(NoColour), regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(text, ""))
	}
}

func TestReadmePictureIsCurrent(t *testing.T) {
	syntax, subject := resolved(t, string(must(os.ReadFile("../../../examples/patches.tl"))), &tensor.Spec{Shape: []int{8, 12, 1}})
	assert.Equal(t, must(New(syntax, subject, SVGWidth)).SVG(), string(must(os.ReadFile("../../../docs/patches.svg"))),
		"run: go run ./cmd/tlc draw examples/patches.tl --shape 8,12,1 -o docs/patches.svg")
}
