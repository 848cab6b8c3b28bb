package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/surehook/surehook/internal/testbed"
)

// terminal prepares a shell command, in a folder that has secret.txt and event.json.
func terminal(t *testing.T, script string) *exec.Cmd {
	t.Helper()
	const files = `echo whsec_dGhlIHNlY3JldA== > secret.txt; printf '{"id":"evt_1","type":"paid"}' > event.json; `
	cmd := exec.CommandContext(t.Context(), "sh", "-c", files+script)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "no_proxy=*", "PATH="+filepath.Dir(testbed.Binary(t))+":"+os.Getenv("PATH"))
	return cmd
}

func typed(t *testing.T, script string, code int, want string) {
	t.Helper()
	cmd := terminal(t, script)
	output, _ := cmd.CombinedOutput() // the exit code says it
	if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(output), want) {
		t.Errorf("%s\n got %v: %s\nwant %d: %s", script, cmd.ProcessState, output, code, want)
	}
}

// startMock returns the address of a running mock, and its output.
func startMock(t *testing.T, flags string) (address string, output *testbed.Buffer) {
	t.Helper()
	cmd, output := terminal(t, "exec surehook mock --listen 127.0.0.1:0 "+flags), &testbed.Buffer{}
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context kills it
	testbed.Eventually(t, "the mock listens", func() bool {
		address = regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(output.String())
		return address != ""
	})
	return address, output
}

func TestVerifyExplainsWhatSignMade(t *testing.T) {
	t.Parallel()
	const stripe = " --provider stripe --secret-file secret.txt "
	const signed, verify = "surehook sign" + stripe + "event.json > headers.txt; ", "surehook verify" + stripe + "--headers headers.txt "
	typed(t, signed+verify+"event.json", 0, "signature valid, id evt_1, type paid")
	typed(t, signed+verify+"--json < event.json", 0, `{"valid":true,"id":"evt_1","type":"paid"}`)
	typed(t, signed+"echo >> event.json; "+verify+"event.json", 1, "newline")
	typed(t, signed+verify+"--at 2020-01-01T00:00:00Z event.json", 1, "tolerance")
	typed(t, signed+"echo other > secret.txt; "+verify+"event.json", 1, "NOT valid")
	typed(t, signed+`{ printf '\357\273\277Host: a\r\nAccept: b\r'; cat headers.txt; } > h; mv h headers.txt; `+verify+"event.json", 0, "signature valid")
	typed(t, signed+"SUREHOOK_SECRET=other "+verify+"event.json", 0, "signature valid")
	typed(t, `echo '{"header":"X-Sig","encoding":"base64"}' > s.json; export SUREHOOK_SECRET=key;
		surehook verify --scheme s.json -H "$(surehook sign --scheme s.json event.json)" event.json`, 0, "signature valid")
}

func TestToolsSayWhatIsMissing(t *testing.T) {
	t.Parallel()
	for args, remedy := range map[string]string{
		"sign event.json": "--secret-file",
		"sign --provider strip --secret a event.json":              "stripe",
		"sign --provider twilio --secret a event.json":             "--url",
		"verify --provider twilio --secret a event.json":           "--url",
		"sign --provider mailgun --secret a event.json":            "--curl",
		"sign --secret-file - < secret.txt":                        "standard input",
		"verify --secret-file secret.txt --headers - < event.json": "standard input",
		"sign --secret a --scheme /dev/null event.json":            "/dev/null is empty",
		"mock --fail-rate 30":                                      "--fail-rate",
	} {
		typed(t, "surehook "+args, 1, remedy)
	}
}

func TestThePrintedCurlCommandWorks(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "curl")
	// Square signs the URL as well as the body.
	address, _ := startMock(t, "--provider square --secret-file secret.txt --status 202")
	for _, body := range []string{`{"a":"it\047s $HOME \\n ü"}\n\n`, `@event.json`, `\000\377\r\n\033[2J`, ``} {
		typed(t, `printf '`+body+`' | surehook sign --provider square --secret-file secret.txt --curl --url '`+address+`/a?b[]=1&c' > curl.sh &&
			sh -c "$(cat curl.sh) -s -w 'status %{http_code}'"`, 0, "status 202")
	}
}

func TestTriggerAndMock(t *testing.T) {
	t.Parallel()
	address, output := startMock(t, "--provider github --secret-file secret.txt")
	typed(t, "surehook trigger github "+address+" --secret-file secret.txt", 0, "200")
	typed(t, "surehook trigger github "+address+" --secret other --json", 1, `"statusCode":401`)
	testbed.API{T: t, URL: "http://" + address}.Must(401, "POST /", "\x1b[2J")
	story := regexp.MustCompile(`(?s)signature valid, id .*answering 200.*NOT valid: .*answering 401.*\\u001b\[2J`)
	testbed.Eventually(t, "the mock has told of each request", func() bool { return story.MatchString(output.String()) })

	address, _ = startMock(t, "--fail-rate 1 --latency 1ms")
	typed(t, "surehook trigger github "+address+" --secret a", 1, "500")

	s := testbed.Start(t, testbed.SQLite(t))
	s.Must(201, "PUT /v1/sources/a", `{"provider":"square","secret":"key"}`)
	typed(t, "surehook trigger square "+s.URL+"/in/a --secret key", 0, `200 {"status":"accepted"`)
}
