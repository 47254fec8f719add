package recipe

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/internal/files/tensorio/pyjson"
	"github.com/tlc/tlc/tensor/format"
)

// configNames are the files that describe a model, in the order in which a key is looked for.
var configNames = []string{"config.json", "params.json"}

// maxConfigBytes is far above any real config, even one that lists every quantised layer.
const maxConfigBytes = 64 << 20

// A config is what config(…) asks. It is read when it is first needed.
type config struct {
	// paths are the files to read. They may be absent, unless the user named the only one.
	paths []string
	named bool
	read  func(path string) ([]byte, error)

	files  []*configFile
	loaded bool
}

// A configFile is a JSON object, or a checkpoint's metadata.
type configFile struct {
	path string
	text []byte
	root map[string]any
}

// metadataConfig returns the config of a format that keeps it with the tensors.
func metadataConfig(label string, metadata map[string]string) *config {
	root := map[string]any{}
	for key, text := range metadata {
		root[key] = text
		if _, err := strconv.ParseInt(text, 10, 64); err == nil {
			root[key] = json.Number(text)
		}
	}
	return &config{files: []*configFile{{path: label, root: root}}, loaded: true}
}

// namedConfig returns the config in a file that the user names. It may be a pipe.
func namedConfig(path string) *config {
	return &config{paths: []string{path}, named: true, read: func(path string) ([]byte, error) {
		text, err := readAtMost(path, maxConfigBytes+1)
		if len(text) > maxConfigBytes {
			return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxConfigBytes>>20)
		}
		return text, err
	}}
}

// configIn returns the config that lies in a folder.
func configIn(folder string, read func(string) ([]byte, error)) *config {
	c := &config{read: read}
	for _, name := range configNames {
		c.paths = append(c.paths, format.Child(folder, name))
	}
	return c
}

func (c *config) load() error {
	if c.loaded {
		return nil
	}
	c.files = nil
	for _, path := range c.paths {
		text, err := c.read(path)
		if errors.Is(err, fs.ErrNotExist) && !c.named {
			continue
		}
		if err != nil {
			return err
		}
		root, err := decodeConfig(text)
		if err != nil {
			return fmt.Errorf("%s is not a JSON object: %w", path, err)
		}
		c.files = append(c.files, &configFile{path: path, text: text, root: root})
	}
	c.loaded = true
	return nil
}

func decodeConfig(text []byte) (root map[string]any, err error) {
	text, err = pyjson.Strict(text)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&root)
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:fault.Offset], []byte("\n")), err)
	}
	if errors.Is(err, io.EOF) {
		return nil, errors.New("it is empty")
	}
	if err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more text follows it")
	}
	if root == nil {
		return nil, errors.New("it is null")
	}
	return root, nil
}

// encodeConfig writes a config as transformers does: indented by two, with the keys in order.
func encodeConfig(root map[string]any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(root)
	return pyjson.Loose(text.Bytes()), err
}

// descend follows a key with dots through objects and lists. It returns the last container on the
// way, and what is left of the key. A name that has dots itself, as in GGUF, is found too.
func descend(container any, key string) (last any, rest string) {
	for child(container, key) == nil {
		first, after, hasDot := strings.Cut(key, ".")
		next := child(container, first)
		if !hasDot || next == nil {
			break
		}
		container = next
		key = after
	}
	return container, key
}

// child returns the value at a name or position, or nil.
func child(container any, name string) any {
	switch container := container.(type) {
	case map[string]any:
		return container[name]
	case []any:
		if n, err := strconv.Atoi(name); err == nil && 0 <= n && n < len(container) {
			return container[n]
		}
	}
	return nil
}

// find returns a key's value and the file that has it, or nil. Null counts as absent.
func (c *config) find(key string) (any, *configFile, error) {
	if err := c.load(); err != nil {
		return nil, nil, err
	}
	for _, file := range c.files {
		if value := child(descend(file.root, key)); value != nil {
			return value, file, nil
		}
	}
	return nil, nil, nil
}

func (c *config) integer(key string) (n int64, found bool, err error) {
	value, file, err := c.find(key)
	if value == nil {
		return 0, false, err
	}
	if n, isWhole := wholeNumber(value); isWhole {
		return n, true, nil
	}
	text, _ := json.Marshal(value) // it came from JSON
	return 0, false, fmt.Errorf("%s in %s is %.60s, which is no integer of 64 bits", diagnose.Quote(key), file.path, pyjson.Loose(text))
}

// wholeNumber accepts 4096 and 4096.0.
func wholeNumber(value any) (int64, bool) {
	number, isNumber := value.(json.Number)
	if !isNumber || number == pyjson.NaN {
		return 0, false
	}
	if n, err := number.Int64(); err == nil {
		return n, true
	}
	float, err := number.Float64()
	if err != nil {
		return 0, false
	}
	n, accuracy := big.NewFloat(float).Int64()
	return n, accuracy == big.Exact && max(n, -n) < 1<<53
}

// lacks returns the error for a key that is needed and absent.
func (c *config) lacks(key string) error {
	if len(c.files) == 0 {
		where := "no config is given"
		if len(c.paths) > 0 {
			where = "there is no " + strings.Join(c.paths, " or ")
		}
		return noValueError{fmt.Errorf("%s is needed, but %s; add --config FILE, or give the param a value with --set", diagnose.Quote(key), where)}
	}
	file := c.files[0]
	keys := slices.Sorted(maps.Keys(file.root))
	advice := diagnose.Suggest(key, keys)
	for _, outer := range keys {
		if child(descend(file.root[outer], key)) != nil {
			advice = "; did you mean " + outer + "." + key + "?"
		}
	}
	if advice == "" {
		advice = "; give the param a value with --set"
	}
	return fmt.Errorf("%s has no %s%s", file.path, diagnose.Quote(key), advice)
}
