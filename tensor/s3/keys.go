package s3

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// metadataSwitch is the variable by which AWS's own tools are kept from the instance metadata
// service. Here the service is asked only if it is set to "false".
const metadataSwitch = "AWS_EC2_METADATA_DISABLED"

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
