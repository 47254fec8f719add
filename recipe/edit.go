package recipe

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/filejob"
	"github.com/tlc/tlc/recipe/internal/ast"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/shards"
)

// An edit sets a key of the config, or drops it if the value is nil.
type edit struct {
	clause *ast.Clause
	value  any
}

// edited returns the new text of each file that some edits change, by the name that its copy takes.
func (c *config) edited(r *Recipe, edits []edit) (map[string][]byte, error) {
	copies := map[*configFile]map[string]any{}
	for _, e := range edits {
		_, file, err := c.find(e.clause.Key)
		if err != nil {
			return nil, err
		}
		if file == nil {
			file = c.files[0]
		}
		if copies[file] == nil {
			copies[file], err = decodeConfig(file.text)
			if err != nil {
				return nil, err
			}
		}
		if err := e.apply(copies[file]); err != nil {
			return nil, r.errorf(e.clause.Pos, "%s: %w", file.path, err)
		}
	}

	texts := map[string][]byte{}
	for file, root := range copies {
		_, name := format.Split(file.path)
		if !slices.Contains(configNames, name) {
			name = configNames[0]
		}
		var err error
		texts[name], err = encodeConfig(root)
		if err != nil {
			return nil, err
		}
	}
	return texts, nil
}

func dropKey[T any](clause *ast.Clause, object map[string]T, name string) error {
	if _, present := object[name]; !present && !clause.Optional {
		return fmt.Errorf("there is no key %s to drop; write optional if it may be absent", diagnose.Quote(clause.Key))
	}
	delete(object, name)
	return nil
}

func (e edit) applyToMetadata(metadata map[string]string) error {
	if e.value == nil {
		return dropKey(e.clause, metadata, e.clause.Key)
	}
	metadata[e.clause.Key] = fmt.Sprint(e.value)
	return nil
}

func (e edit) apply(root map[string]any) error {
	key := e.clause.Key
	container, rest := descend(root, key)
	object, isObject := container.(map[string]any)
	if e.value == nil {
		return dropKey(e.clause, object, rest)
	}

	if list, isList := container.([]any); isList && child(list, rest) != nil {
		n, _ := strconv.Atoi(rest) // child has read it
		list[n] = e.value
		return nil
	}
	if !isObject {
		return fmt.Errorf("%s cannot be set, as %s is not an object", diagnose.Quote(key), diagnose.Quote(strings.TrimSuffix(key, "."+rest)))
	}

	// Make the objects that are missing on the way.
	names := []string{rest}
	if object[rest] == nil {
		names = strings.Split(rest, ".")
	}
	for _, name := range names[:len(names)-1] {
		inner := map[string]any{}
		object[name] = inner
		object = inner
	}
	object[names[len(names)-1]] = e.value
	return nil
}

// editedMetadata returns the source's files, as if the recipe's edits had been made to their metadata.
func (c *conversion) editedMetadata() (files []*catalog.File, err error) {
	for _, original := range c.opened.Files {
		file := *original
		file.Metadata = map[string]string{}
		maps.Copy(file.Metadata, original.Metadata)
		for _, e := range c.edits {
			if err := e.applyToMetadata(file.Metadata); err != nil {
				return nil, c.recipe.errorf(e.clause.Pos, "%s: %w", file.Label, err)
			}
		}
		files = append(files, &file)
	}
	return files, nil
}

// editedConfig returns the config files that the recipe changes. It edits the source folder's own
// config, which is copied anyway; or if there is none, the one that config(…) asks.
func (c *conversion) editedConfig(ctx context.Context) (map[string][]byte, error) {
	own := &config{}
	if c.opened.IsFolder {
		own = c.configBeside(ctx)
	}
	if len(c.edits) == 0 {
		if why := c.whyConfigMayBeStale(); why != "" && own.load() == nil && len(own.files) > 0 {
			c.warn(fmt.Sprintf(`%s, but the recipe edits no key of the config, whose copy may be stale; add set config("KEY") = VALUE`, why))
		}
	}

	// The new weights have the usual names, so the copy must not name the old ones.
	edits := c.edits
	if oldWeights, _, _ := own.find(shards.WeightsKey); oldWeights != nil {
		edits = append(slices.Clip(edits), edit{clause: &ast.Clause{Key: shards.WeightsKey, Optional: true}})
	}
	if len(edits) == 0 {
		return nil, nil
	}

	for _, candidate := range []*config{own, c.scope.config} {
		if err := candidate.load(); err != nil {
			return nil, err
		}
		if len(candidate.files) > 0 && candidate.files[0].text != nil {
			return candidate.edited(c.recipe, edits)
		}
	}
	return nil, c.recipe.errorf(edits[0].clause.Pos, "the source has no config.json or params.json to edit; add --config FILE")
}

// layerNumber finds the first number that is a whole part of a name.
var layerNumber = regexp.MustCompile(`(?:^|[./])(\d+)\.`)

// whyConfigMayBeStale says what the recipe has done that a config usually describes, or returns "".
func (c *conversion) whyConfigMayBeStale() string {
	countLayers := func(products []filejob.Product) int {
		numbers := map[string]bool{}
		for _, p := range products {
			if found := layerNumber.FindStringSubmatch(p.Name); found != nil {
				numbers[found[1]] = true
			}
		}
		return len(numbers)
	}
	if len(c.steps) == 0 {
		return ""
	}
	if before, after := countLayers(c.opened.Tensors), countLayers(c.products); after < before {
		return fmt.Sprintf("%d of %d layers are gone", before-after, before)
	}
	for _, p := range c.products {
		hasItsType := func(t *catalog.Tensor) bool { return t.Spec.Type.Scalar == p.Spec.Type.Scalar }
		if inputs := p.Pass.Inputs; len(inputs) > 0 && !slices.ContainsFunc(inputs, hasItsType) {
			return fmt.Sprintf("%s goes from %v to %v", catalog.Printable(p.Name), inputs[0].Spec.Type, p.Spec.Type)
		}
	}
	return ""
}
