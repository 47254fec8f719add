package sysmem

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestTheLowestLimitOfAnyAncestorCounts(t *testing.T) {
	for want, files := range map[uint64]map[string]string{
		0: {"proc/self/cgroup": "0::/a\n", "sys/fs/cgroup/a/memory.max": "max\n"},
		100: {
			"proc/self/cgroup":               "0::/a/b/c\n",
			"sys/fs/cgroup/a/b/c/memory.max": "max\n",
			"sys/fs/cgroup/a/b/memory.max":   "500\n",
			"sys/fs/cgroup/a/memory.max":     "100\n",
		},
		200: {
			"proc/self/cgroup":                           "5:cpu,cpuacct:/x\n4:memory:/docker/unseen\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "200\n",
		},
	} {
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		assert.Equal(t, want, cgroupLimit(root))
	}
	assert.Zero(t, cgroupLimit(fstest.MapFS{}))
}
