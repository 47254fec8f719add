package recipe_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/tlc/tlc/recipe"
)

func ExampleConvert() {
	ctx := context.Background()
	target, err := os.MkdirTemp("", "fused")
	if err != nil {
		log.Fatal(err)
	}

	r, err := recipe.ParseFile("../examples/recipes/fuse-experts.tl")
	if err != nil {
		log.Fatal(err)
	}
	err = recipe.Convert(ctx, r, "../examples/tiny-mixtral", target+"/", recipe.Options{ShardSize: 2e9})
	if err != nil {
		log.Fatal(err)
	}

	listing, err := recipe.Preview(ctx, nil, target, "", recipe.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, t := range listing.Tensors {
		fmt.Println(t.Name, t.Shape)
	}
	_ = os.RemoveAll(target)
	// Unordered output:
	// model.layers.0.mlp.experts.gate_up_proj [2 12 4]
	// model.layers.0.mlp.experts.down_proj [2 4 6]
	// model.layers.0.mlp.gate.weight [2 4]
	// model.norm.weight [4]
}
