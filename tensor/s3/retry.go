package s3

import (
	"context"
	"crypto/tls"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/minio/minio-go/v7"
)

// A patience says how long a request is kept up. minio-go's own retries are off, since they would
// not cover a body that breaks off or stalls.
type patience struct {
	total    time.Duration // no attempt starts that could stall until later than this, counted from the first
	stall    time.Duration // an attempt fails when it has made no progress for this long
	pause    time.Duration // before the second attempt; each later pause is twice as long
	attempts int
}

var defaultPatience = patience{total: 2 * time.Minute, stall: 30 * time.Second, pause: 50 * time.Millisecond, attempts: 10}

var errStalled = errors.New("the request timed out")

// An attempt is one try of a request. It calls progress whenever some bytes have moved.
type attempt func(ctx context.Context, progress func()) error

// insist makes attempts until one succeeds, or fails in a way that another would too.
func (p patience) insist(ctx context.Context, try attempt) error {
	start := time.Now()
	pause := p.pause
	for made := 1; ; made++ {
		err := p.watch(ctx, try)
		switch {
		case err != nil && ctx.Err() != nil:
			return context.Cause(ctx)
		case err == nil || !mayPass(err):
			return err
		case made == p.attempts || time.Since(start)+pause+p.stall > p.total:
			return fmt.Errorf("%w (tried %d times)", err, made)
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		pause *= 2
	}
}

// watch makes one attempt, and ends it if it stalls.
func (p patience) watch(ctx context.Context, try attempt) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(p.stall, func() { cancel(errStalled) })
	defer timer.Stop()
	err := try(ctx, func() { timer.Reset(p.stall) })
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// mayPass reports whether an error is of the network, or of a server that is busy or unwell.
func mayPass(err error) bool {
	if response, ok := errors.AsType[minio.ErrorResponse](err); ok {
		status := response.StatusCode
		return status >= http.StatusInternalServerError && status != http.StatusNotImplemented ||
			status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
			slices.Contains([]string{"RequestTimeout", "SlowDown", "InternalError"}, response.Code)
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return false
	}
	_, ofRequest := errors.AsType[*url.Error](err)
	_, ofConnection := errors.AsType[*net.OpError](err)
	_, garbled := errors.AsType[*xml.SyntaxError](err)
	brokenOff := errors.Is(err, errBrokenOff) || errors.Is(err, io.ErrUnexpectedEOF)
	return ofRequest || ofConnection || garbled || brokenOff || errors.Is(err, errStalled)
}

var errBrokenOff = errors.New("the answer broke off")

// explain names the path in an error, and turns the server's "no such key", alone, into fs.ErrNotExist.
func explain(path string, err error) error {
	response, answered := errors.AsType[minio.ErrorResponse](err)
	switch {
	case err == nil:
		return nil
	case !answered:
	case response.Code == minio.NoSuchKey && response.XMLName.Local == "":
		// minio-go gives that code to any 404, also to the page of a proxy that has lost its server.
		err = errors.New("the server answered 404 Not Found, but not as S3 does")
	case response.Code == minio.NoSuchKey:
		err = fs.ErrNotExist
	case response.Code == minio.PreconditionFailed:
		err = errChanged
	case response.StatusCode == http.StatusForbidden:
		err = fmt.Errorf("%w: the server answered 403 (%s): %w", fs.ErrPermission, response.Code, err)
	default:
		err = fmt.Errorf("the server answered %d (%s): %w", response.StatusCode, response.Code, err)
	}
	return &fs.PathError{Op: "request", Path: path, Err: err}
}

var errChanged = errors.New("the object changed while it was read")

// A reporter calls progress for each read that gives bytes.
type reporter struct {
	io.Reader
	progress func()
}

func (r reporter) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if n > 0 {
		r.progress()
	}
	return n, err
}
