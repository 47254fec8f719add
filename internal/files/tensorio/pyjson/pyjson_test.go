package pyjson

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWordsPassThroughAParser(t *testing.T) {
	const text = `{"NaN\" Infinity":[NaN,-Infinity,Infinity,"NaN","1e99999",11e99999]}`
	strict, err := Strict([]byte("\uFEFF" + text))
	require.NoError(t, err)
	var parsed map[string][]json.RawMessage
	require.NoError(t, json.Unmarshal(strict, &parsed))
	assert.Equal(t, NaN, string(parsed[`NaN" Infinity`][0]))
	assert.Equal(t, text, string(Loose(strict)))

	strict, err = Strict([]byte("\xff\xfeN\x00a\x00N\x00"))
	require.NoError(t, err)
	assert.Equal(t, NaN, string(strict))
}
