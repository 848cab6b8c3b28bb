package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/surehook/surehook/internal/server"
)

// secretFlags take a secret in ways that keep it out of the shell's history, and in one that does not.
type secretFlags struct {
	Secret     string `xor:"secret" help:"The secret. Other users of this machine can see flags, so prefer SUREHOOK_SECRET or --secret-file."`
	SecretFile string `xor:"secret" placeholder:"FILE" help:"Read the secret from a file, or with - from standard input."`
}

// read looks at the environment itself: the flag parser would take a variable for a flag that clashes with the other.
func (f secretFlags) read() (string, error) {
	if f == (secretFlags{}) {
		return secretFromEnv("SECRET")
	}
	return f.given()
}

func (f secretFlags) given() (string, error) {
	if f.SecretFile == "" {
		return strings.TrimSpace(f.Secret), nil
	}
	content, err := readAll(f.SecretFile)
	if err != nil {
		return "", err
	}
	return server.ParseSecret(f.SecretFile, content)
}

func (f secretFlags) require() (string, error) {
	secret, err := f.read()
	if err == nil && secret == "" {
		err = errors.New("give the secret, with --secret-file, --secret or SUREHOOK_SECRET")
	}
	return secret, err
}

// secretFromEnv reads SUREHOOK_NAME, or the file that SUREHOOK_NAME_FILE names.
func secretFromEnv(name string) (string, error) {
	name = "SUREHOOK_" + name
	flags := secretFlags{os.Getenv(name), os.Getenv(name + "_FILE")}
	if flags.Secret != "" && flags.SecretFile != "" {
		return "", fmt.Errorf("both %s and %[1]s_FILE are set; keep one", name)
	}
	secret, err := flags.given()
	if err != nil {
		return "", fmt.Errorf("%s_FILE: %w", name, err)
	}
	return secret, nil
}

// newSecretFlags are secretFlags without the environment: a variable left there must not start a rotation.
type newSecretFlags struct {
	Secret     string `xor:"secret" help:"The secret. Other users of this machine can see flags, so prefer --secret-file."`
	SecretFile string `xor:"secret" placeholder:"FILE" help:"Read the secret from a file, or with - from standard input."`
}

// beside reads the secret of a command that may read another file too.
func (f newSecretFlags) beside(file string) (string, error) {
	if err := stdinOnce(file, f.SecretFile); err != nil {
		return "", err
	}
	return secretFlags(f).given()
}
