package s3

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/files/storage"
)

// A service answers requests inside the process. No test here opens a socket; .ci/stores has a real server.
type service struct {
	answer   http.HandlerFunc
	mutex    sync.Mutex
	requests []*http.Request
}

func (s *service) RoundTrip(r *http.Request) (*http.Response, error) {
	s.mutex.Lock()
	s.requests = append(s.requests, r)
	s.mutex.Unlock()
	recorder := httptest.NewRecorder()
	s.answer(recorder, r)
	return recorder.Result(), r.Context().Err()
}

// isolate replaces the user's AWS settings by some variables.
func isolate(t *testing.T, variables ...string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "config"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "credentials"))
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func serve(t *testing.T, answer http.HandlerFunc) (*Storage, *service) {
	isolate(t)
	server := &service{answer: answer}
	s := New(Options{Anonymous: true, Endpoint: "http://127.0.0.1", Transport: server})
	s.patience = patience{total: time.Minute, stall: 10 * time.Second, pause: time.Millisecond, attempts: 3}
	return s, server
}

func content(etag string, data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"`+etag+`"`)
		http.ServeContent(w, r, "", time.Unix(1e9, 0), bytes.NewReader(data))
	}
}

func refusal(status int, code string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		if code != "" {
			fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
		}
	}
}

func TestOnlyNoSuchKeyIsAbsent(t *testing.T) {
	for _, c := range []struct {
		status, requests int
		code             string
	}{{404, 1, "NoSuchKey"}, {404, 1, "NoSuchBucket"}, {404, 1, ""}, {403, 1, "AccessDenied"}, {503, 3, "SlowDown"}, {500, 3, ""}} {
		s, server := serve(t, refusal(c.status, c.code))
		_, err := s.Fetch(t.Context(), nil, "s3://bucket/key", storage.AtMost(10))
		assert.ErrorContains(t, err, "s3://bucket/key")
		assert.Equal(t, c.code == "NoSuchKey", os.IsNotExist(err), "%v", err)
		assert.Len(t, server.requests, c.requests, "%v", err)
	}
}

func TestARequestThatStallsOrBreaksOffIsTriedAgain(t *testing.T) {
	answers := []http.HandlerFunc{
		func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Last-Modified", time.Unix(1e9, 0).UTC().Format(http.TimeFormat))
			w.Header().Set("Content-Length", "5")
			fmt.Fprint(w, "wh")
		},
		content("1", []byte("whole")),
	}
	var server *service
	s, server := serve(t, func(w http.ResponseWriter, r *http.Request) { answers[len(server.requests)-1](w, r) })
	s.patience.stall = 500 * time.Millisecond
	got, err := s.Fetch(t.Context(), []byte("a "), "s3://bucket/key", storage.AtMost(10))
	require.NoError(t, err)
	assert.Equal(t, "a whole", string(got))

	// No attempt starts that could outlast the limit.
	s, server = serve(t, answers[0])
	s.patience.stall = 10 * time.Millisecond
	s.patience.total = 15 * time.Millisecond
	_, err = s.Fetch(t.Context(), nil, "s3://bucket/key", storage.AtMost(10))
	assert.ErrorIs(t, err, errStalled)
	assert.NotErrorIs(t, err, fs.ErrNotExist)
	assert.LessOrEqual(t, len(server.requests), 1)
}

func TestRanges(t *testing.T) {
	digits := content("1", []byte("0123456789"))
	ignoring := func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Range")
		digits(w, r)
	}
	for _, answer := range []http.HandlerFunc{digits, ignoring} {
		s, _ := serve(t, answer)
		for r, want := range map[storage.Range]any{
			{Offset: 2, Length: 3}: "234", {Offset: -4, Length: 4}: "6789", storage.AtMost(10): "0123456789",
			{Offset: 8, Length: 3}: storage.ErrTooShort, {Offset: 10, Length: 1}: storage.ErrTooShort,
			{Offset: -11, Length: 11}: storage.ErrTooShort, storage.AtMost(9): storage.ErrTooLong,
		} {
			got, err := s.Fetch(t.Context(), nil, "s3://bucket/key", r)
			if failure, fails := want.(error); fails {
				assert.ErrorIs(t, err, failure, "%v", r)
			} else {
				assert.Equal(t, want, string(got), "%v: %v", r, err)
			}
		}
	}
}

func TestAnOpenObjectIsFetchedOnceAndMayNotChange(t *testing.T) {
	data := make([]byte, 3*blockBytes+5)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	s, server := serve(t, content("old", data))
	read := func(ctx context.Context, between func()) ([]byte, error) {
		blob, err := s.Open(ctx, "s3://bucket/key")
		if err != nil {
			return nil, err
		}
		defer blob.Close()
		between()
		return io.ReadAll(blob)
	}
	got, err := read(t.Context(), func() {})
	require.NoError(t, err)
	assert.True(t, bytes.Equal(data, got))
	assert.Len(t, server.requests, 1+4)

	for range 2 { // while it is open, and before it is opened again
		_, err = read(t.Context(), func() { server.answer = content("new", data) })
		assert.ErrorIs(t, err, errChanged)
	}
}

func TestTheMetadataServiceIsAskedOnlyIfItIsTurnedOn(t *testing.T) {
	for value, asked := range map[string]bool{"": false, "true": false, "false": true} {
		isolate(t, metadataSwitch+"="+value)
		list := providers()
		_, last := list[len(list)-1].(*credentials.IAM)
		assert.Equal(t, asked, last, "%s=%s", metadataSwitch, value)
	}

	// Without keys, nothing is sent at all.
	isolate(t, "AWS_ENDPOINT_URL=http://127.0.0.1")
	server := &service{answer: content("1", nil)}
	_, err := New(Options{Transport: server}).Version(t.Context(), "s3://bucket/key")
	assert.ErrorIs(t, err, errNoKeys)
	assert.NotErrorIs(t, err, fs.ErrNotExist)
	assert.Empty(t, server.requests)
}

func TestSettingsComeFromTheEnvironmentAndTheProfile(t *testing.T) {
	isolate(t)
	client, err := newClient(Options{})
	require.NoError(t, err)
	assert.Equal(t, awsEndpoint, client.EndpointURL().String())

	isolate(t, "AWS_PROFILE=work")
	require.NoError(t, os.WriteFile(os.Getenv("AWS_CONFIG_FILE"), []byte("[profile work]\nregion = here\nendpoint_url = http://127.0.0.1:1\n"), 0o600))
	require.NoError(t, os.WriteFile(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), []byte("[work]\naws_access_key_id = filed\naws_secret_access_key = x\n"), 0o600))
	sent := func(o Options) string {
		server := &service{answer: content("1", []byte("x"))}
		o.Transport = server
		_, err := New(o).Version(t.Context(), "s3://bucket/key")
		require.NoError(t, err)
		return server.requests[0].URL.String() + " " + server.requests[0].Header.Get("Authorization")
	}
	assert.Regexp(t, `^http://127.0.0.1:1/bucket/key .*Credential=filed/\d+/here/`, sent(Options{}))

	t.Setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:2/")
	t.Setenv("AWS_REGION", "there")
	t.Setenv("AWS_ACCESS_KEY_ID", "given")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "x")
	assert.Regexp(t, `^http://127.0.0.1:2/bucket/key .*Credential=given/\d+/there/`, sent(Options{}))
	assert.Equal(t, "http://127.0.0.1:2/bucket/key ", sent(Options{Anonymous: true}))
}

func TestASectionOfASmallObjectMayNotChangeEither(t *testing.T) {
	s, server := serve(t, content("old", []byte("0123456789")))
	listed, err := s.Open(t.Context(), "s3://bucket/key")
	require.NoError(t, err)
	require.NoError(t, listed.Close())
	read := func() ([]byte, error) {
		blob, err := s.OpenSection(t.Context(), "s3://bucket/key", 2, 3, 0)
		require.NoError(t, err)
		defer blob.Close()
		return io.ReadAll(blob)
	}
	got, err := read()
	require.NoError(t, err)
	assert.Equal(t, "234", string(got))
	assert.Equal(t, "bytes=2-4", server.requests[1].Header.Get("Range"))

	server.answer = content("new", []byte("9876543210"))
	_, err = read()
	assert.ErrorIs(t, err, errChanged)
	_, err = s.Open(t.Context(), "s3://bucket/key")
	assert.ErrorIs(t, err, errChanged)
}

func TestABodyIsNotReadOnceItsRequestHasEnded(t *testing.T) {
	s, server := serve(t, refusal(403, "AccessDenied"))
	require.Error(t, s.Put(t.Context(), "s3://bucket/key", storage.Bytes([]byte("freed"))))
	late, _ := io.ReadAll(server.requests[0].Body)
	assert.Empty(t, late)
}

func TestAProfileMayGiveS3AnEndpointOfItsOwn(t *testing.T) {
	isolate(t)
	config := "[default]\r\nendpoint_url = http://127.0.0.1:1\r\nservices = own\r\n[services own]\r\ns3 =\r\n  endpoint_url = http://127.0.0.1:2\r\n"
	require.NoError(t, os.WriteFile(os.Getenv("AWS_CONFIG_FILE"), []byte("\uFEFF"+config), 0o600))
	client, err := newClient(Options{})
	require.NoError(t, err)
	assert.Equal(t, "http://127.0.0.1:2", client.EndpointURL().String())
}

func TestAMistakeInTheSettingsIsReportedWithoutItsSecret(t *testing.T) {
	const secret = "dummy-secret"
	refused := func(endpoint, want string) {
		server := &service{answer: content("1", nil)}
		_, err := New(Options{Endpoint: endpoint, Transport: server}).Version(t.Context(), "s3://bucket/key")
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), secret)
		assert.Empty(t, server.requests)
	}
	for _, variable := range []string{"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"} {
		for _, line := range []string{"aws_secret_access_key ", "aws_secret_access_key =\n  ", "["} {
			isolate(t)
			require.NoError(t, os.WriteFile(os.Getenv(variable), []byte("[default]\n"+line+secret+"\n"), 0o600))
			refused("http://127.0.0.1", os.Getenv(variable))
		}
	}
	isolate(t)
	refused("http://dummy:"+secret+"@127.0.0.1/bucket", "cannot hold keys")
}
