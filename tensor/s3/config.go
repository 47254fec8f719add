package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
	"gopkg.in/ini.v1"
)

const awsEndpoint = "https://s3.amazonaws.com"

// metadataSwitch is the variable by which AWS's own tools are kept from the instance metadata
// service. Here the service is asked only if it is set to "false".
const metadataSwitch = "AWS_EC2_METADATA_DISABLED"

// newClient reads the environment and the user's files. It sends nothing.
func newClient(o Options) (*minio.Core, error) {
	profile := readProfile()
	address := cmp.Or(o.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), profile["endpoint_url"], awsEndpoint)
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, fmt.Errorf("the S3 endpoint %q is not of the form https://HOST[:PORT]", address)
	}

	settings := &minio.Options{Secure: endpoint.Scheme == "https", Transport: o.Transport, MaxRetries: 1}
	if o.Transport == nil {
		if settings.Transport, err = newTransport(settings.Secure); err != nil {
			return nil, err
		}
	}
	// AWS tells each bucket's region, which need not be the user's. Other servers may not.
	if address != awsEndpoint {
		settings.Region = cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), profile["region"],
			s3utils.GetRegionFromURL(*endpoint), "us-east-1")
	}
	if !o.Anonymous {
		settings.Creds = credentials.New(&signer{providers: providers()})
	}
	return minio.NewCore(endpoint.Host, settings)
}

func newTransport(secure bool) (*http.Transport, error) {
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return transport, nil
}

// readProfile returns the settings of the chosen profile in ~/.aws/config, if there are any.
func readProfile() map[string]string {
	home, _ := os.UserHomeDir() // without one, no file is found
	file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true},
		cmp.Or(os.Getenv("AWS_CONFIG_FILE"), filepath.Join(home, ".aws", "config")))
	if err != nil {
		return nil
	}
	section := cmp.Or(os.Getenv("AWS_PROFILE"), "default")
	if section != "default" {
		section = "profile " + section
	}
	return file.Section(section).KeysHash()
}

// providers lists the places where keys are looked for, in order.
func providers() []credentials.Provider {
	list := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	// With one of these variables the provider of roles asks the service that it names, and no other.
	named := cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"),
		os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI"))
	switch {
	case named != "":
		list = append(list, &credentials.IAM{})
	case strings.EqualFold(os.Getenv(metadataSwitch), "false"):
		list = append(list, &credentials.IAM{Endpoint: os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT")})
	}
	return list
}

var errNoKeys = errors.New("no S3 keys were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or AWS_PROFILE, " +
	"give --anonymous for a public bucket, or set " + metadataSwitch + "=false to use the instance's role")

// A signer takes keys from the first provider that has any. Unlike minio's chain it fails if none
// has, and does not go on unsigned.
type signer struct {
	providers []credentials.Provider
	current   credentials.Provider
}

func (s *signer) Retrieve() (credentials.Value, error) { return s.RetrieveWithCredContext(nil) }

func (s *signer) RetrieveWithCredContext(c *credentials.CredContext) (credentials.Value, error) {
	failure := errNoKeys
	for _, provider := range s.providers {
		keys, err := provider.RetrieveWithCredContext(c)
		if err == nil && keys.AccessKeyID != "" && keys.SecretAccessKey != "" {
			s.current = provider
			return keys, nil
		}
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			failure = fmt.Errorf("%w (%v)", errNoKeys, err) //nolint:errorlint // a missing file is not a missing object
		}
	}
	return credentials.Value{}, failure
}

func (s *signer) IsExpired() bool { return s.current == nil || s.current.IsExpired() }
