package s3

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/ini.v1"
)

// A profile is what the files in ~/.aws say of the service. Either field may be empty.
type profile struct{ endpoint, region string }

// readProfile reads the profile that AWS_PROFILE chooses. A file that cannot be parsed is an error,
// since to pass over it could send requests to another service than the user's.
func readProfile() (profile, error) {
	config, configErr := loadSettings("AWS_CONFIG_FILE", "config")
	keys, keysErr := loadSettings("AWS_SHARED_CREDENTIALS_FILE", "credentials")
	if err := cmp.Or(configErr, keysErr); err != nil {
		return profile{}, err
	}

	name := cmp.Or(os.Getenv("AWS_PROFILE"), "default")
	sections := []*ini.Section{keys.Section(name), config.Section("profile " + name)}
	if name == "default" {
		sections = append(sections, config.Section(name))
	}
	setting := func(key string) (value string) {
		for _, section := range sections {
			value = cmp.Or(value, section.Key(key).Value())
		}
		return value
	}

	service := config.Section("services " + setting("services")).Key("s3")
	return profile{endpoint: cmp.Or(nested(service, "endpoint_url"), setting("endpoint_url")), region: setting("region")}, nil
}

// loadSettings parses the file that a variable names, or else one in ~/.aws. One that cannot be opened is empty.
func loadSettings(variable, name string) (*ini.File, error) {
	home, _ := os.UserHomeDir() // without one, no file is found
	path := cmp.Or(os.Getenv(variable), filepath.Join(home, ".aws", name))
	file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true}, path)
	if _, isUnopened := errors.AsType[*fs.PathError](err); isUnopened {
		return ini.Empty(), nil
	}
	if err == nil {
		_, err = ini.Load(path) // as minio-go will, for the keys
	}
	if err != nil { // which quotes a line, and that may hold a secret
		return nil, fmt.Errorf("%s has a line that is neither [PROFILE] nor NAME = VALUE, or is not UTF-8", path)
	}
	return file, nil
}

// nested returns a setting from the indented lines under a key.
func nested(key *ini.Key, wanted string) string {
	for _, line := range key.NestedValues() {
		name, value, _ := strings.Cut(line, "=")
		if strings.TrimSpace(name) == wanted {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
