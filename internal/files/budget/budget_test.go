package budget

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestShare(t *testing.T) {
	for _, c := range []struct {
		wanted, threads   int
		limit, need, room int64 // in MiB
	}{
		{wanted: 8, limit: 1024, threads: 8, room: 956},
		{wanted: 64, limit: 256, threads: 10, room: 176},
		{wanted: 64, limit: 256, need: 215, threads: 3, room: 218},
		{wanted: 2, limit: 16, threads: 1, room: 4},
		{wanted: 2, limit: 1, threads: 1, room: 1},
	} {
		threads, room := Limit{Threads: c.wanted, Memory: c.limit << 20}.Share(c.need << 20)
		assert.Equal(t, c.threads, threads, "%+v", c)
		assert.Equal(t, c.room, room>>20, "%+v", c)
	}
}

func TestAShortageNamesTheLeastLimitThatDoes(t *testing.T) {
	for _, need := range []int64{lenient + 1, 80 << 20, 3<<30 + 5} {
		var least int64
		_, err := fmt.Sscanf(Check("it", need, 0).Error(), "it needs --memory %dMiB", &least)
		require.NoError(t, err)
		assert.NoError(t, Check("it", need, Limit{Memory: least << 20}.Room()))
		assert.Error(t, Check("it", need, Limit{Memory: (least - 1) << 20}.Room()))
	}
}
