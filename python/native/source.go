package main

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

func init() { handleQuery("parse", describeProgram) }

// A source is a program as Python holds it.
type source struct {
	Name string
	Text []byte
	// Steps says that the text is a chain of steps. Without it, the text itself tells.
	Steps  bool
	Params map[string]int64
}

// program parses the source and sets its params. Steps may use those, and the open sizes.
func (s source) program(openSizes ...string) (*tlc.Program, error) {
	syntax, err := s.parse(openSizes)
	if err != nil {
		return nil, err
	}
	program := tlc.FromSyntax(syntax)
	for _, name := range slices.Sorted(maps.Keys(s.Params)) {
		program, err = program.Set(name, s.Params[name])
		if err != nil {
			return nil, err
		}
	}
	return program, nil
}

// startsWithStep matches a text whose first word, after any comments, is called. No statement's is.
var startsWithStep = regexp.MustCompile(`^(\s|#.*\n)*(\|>|\w+\()`)

func (s source) isSteps() bool { return s.Steps || startsWithStep.Match(s.Text) }

func (s source) parse(openSizes []string) (*ir.Program, error) {
	text := string(s.Text)
	params := slices.Sorted(maps.Keys(s.Params))
	switch {
	case !s.isSteps():
		return parsed.get(parseKey{name: s.Name, text: text}, func() (*ir.Program, error) { return parser.Parse(s.Name, text) })
	case len(openSizes) > 0 && len(params) == 0:
		return parser.ParseStepsWith(text, openSizes)
	}
	key := parseKey{text: text, isSteps: true, params: strings.Join(params, "\x00")}
	return parsed.get(key, func() (*ir.Program, error) { return parser.ParseStepsWithParams(text, params) })
}

// maxParsed bounds the programs that are kept parsed.
const maxParsed = 64

type parseKey struct {
	name, text, params string
	isSteps            bool
}

// A parseCache spares a program that meets a new shape from being parsed again.
type parseCache struct {
	lock     sync.Mutex
	programs map[parseKey]*ir.Program
}

var parsed = parseCache{programs: map[parseKey]*ir.Program{}}

func (c *parseCache) get(key parseKey, parse func() (*ir.Program, error)) (*ir.Program, error) {
	c.lock.Lock()
	program := c.programs[key]
	c.lock.Unlock()
	if program != nil {
		return program, nil
	}
	program, err := parse()
	if err != nil {
		return nil, err
	}

	c.lock.Lock()
	defer c.lock.Unlock()
	if len(c.programs) >= maxParsed {
		clear(c.programs)
	}
	c.programs[key] = program
	return program, nil
}

type parseRequest struct{ Source source }

type parseReply struct {
	Inputs  []string `json:"inputs"`
	Outputs []string `json:"outputs"`
	Text    string   `json:"text"`
}

func describeProgram(_ context.Context, r parseRequest) (any, error) {
	program, err := r.Source.program()
	if err != nil {
		return nil, err
	}
	return parseReply{Inputs: program.Inputs(), Outputs: program.Outputs(), Text: textOf(program)}, nil
}

// textOf writes a program with the values of its params as their defaults. A size that was set can
// only be noted.
func textOf(program *tlc.Program) string {
	syntax, settings := program.Syntax()
	written := *syntax
	written.Statements = slices.Clone(syntax.Statements)
	for i, statement := range written.Statements {
		if value, isSet := settings[statement.Name]; isSet && statement.Keyword == ir.ParamStatement {
			written.Statements[i].Default = ir.Int(value)
			delete(settings, statement.Name)
		}
	}
	text := written.String()
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		text = fmt.Sprintf("# --set %s=%d\n%s", name, settings[name], text)
	}
	return text
}
