package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const awsEndpoint = "https://s3.amazonaws.com"

// newClient reads the environment and the user's files. It sends nothing.
func newClient(o Options) (*minio.Core, error) {
	profile, err := readProfile()
	if err != nil {
		return nil, err
	}
	address := cmp.Or(o.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), profile.endpoint, awsEndpoint)
	endpoint, err := parseEndpoint(address)
	if err != nil {
		return nil, err
	}

	settings := &minio.Options{Secure: endpoint.Scheme == "https", Transport: o.Transport, MaxRetries: 1}
	if o.Transport == nil {
		settings.Transport, err = newTransport(settings.Secure)
		if err != nil {
			return nil, err
		}
	}
	// AWS tells each bucket's region, which need not be the user's. Other servers may not.
	if address != awsEndpoint {
		settings.Region = cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), profile.region,
			s3utils.GetRegionFromURL(*endpoint), "us-east-1")
	}
	if !o.Anonymous {
		settings.Creds = credentials.New(&signer{providers: providers()})
	}
	return minio.NewCore(endpoint.Host, settings)
}

func parseEndpoint(address string) (*url.URL, error) {
	if strings.Contains(address, "@") { // what stands before it is not for messages
		return nil, errors.New("the S3 endpoint cannot hold keys; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, fmt.Errorf("the S3 endpoint %q is not of the form https://HOST[:PORT]", address)
	}
	return endpoint, nil
}

func newTransport(secure bool) (*http.Transport, error) {
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return transport, nil
}
