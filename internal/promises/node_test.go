//go:build linux

package promises

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/surehook/surehook/internal/promises/clock"
	"github.com/surehook/surehook/internal/server"
	"github.com/surehook/surehook/internal/testbed"
)

// installation is a database, and the clock of the nodes that run on it.
type installation struct {
	*database
	t          *testing.T
	clockFile  string
	ahead      *atomic.Int64 // in seconds
	slowStarts int
}

func install(t *testing.T, config server.Config) *installation {
	in := &installation{database: openDatabase(t, config), t: t, clockFile: filepath.Join(t.TempDir(), "clock")}
	var err error
	in.ahead, err = clock.Open(in.clockFile)
	must(t, err)
	return in
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// now is the time on the nodes.
func (in *installation) now() time.Time {
	return time.Now().Add(time.Duration(in.ahead.Load()) * time.Second).UTC()
}

// node is a process of the program.
type node struct {
	testbed.API
	log    testbed.Buffer
	cmd    *exec.Cmd
	exited chan struct{}
}

var servingAt = regexp.MustCompile(`"msg":"serving","url":"([^"]+)"`)

func (in *installation) start(flags ...string) *node {
	binary, err := program()
	must(in.t, err)
	c, n := in.config, &node{API: testbed.API{T: in.t, Token: in.config.AdminToken}, exited: make(chan struct{})}
	n.cmd = exec.Command(binary, append([]string{"serve", "--listen", c.Listen, "--data", c.Data}, flags...)...)
	n.cmd.Env = append(os.Environ(), clock.Variable+"="+in.clockFile,
		"SUREHOOK_ADMIN_TOKEN="+c.AdminToken, "SUREHOOK_ENCRYPTION_KEY="+c.EncryptionKey, "SUREHOOK_DATABASE="+c.Database)
	n.cmd.Stdout, n.cmd.Stderr = &n.log, &n.log
	n.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(in.t, n.cmd.Start())
	go func() {
		_ = n.cmd.Wait() // wait reports the exit code
		close(n.exited)
	}()
	in.t.Cleanup(func() { n.stop(syscall.SIGKILL) })
	patiently(func() bool { return n.ended() || servingAt.MatchString(n.log.String()) })
	if n.ended() && strings.Contains(n.log.String(), "timeout") && in.slowStarts < 5 {
		in.slowStarts++
		return in.start(flags...) // the machine was too slow to connect in time
	} else if !servingAt.MatchString(n.log.String()) {
		in.t.Fatalf("the node did not start:\n%s", n.tail())
	}
	n.URL = servingAt.FindStringSubmatch(n.log.String())[1]
	return n
}

func (n *node) signal(s syscall.Signal) { _ = n.cmd.Process.Signal(s) } // it may have ended

// wait returns the exit code.
func (n *node) wait() int {
	<-n.exited
	return n.cmd.ProcessState.ExitCode()
}

func (n *node) stop(s syscall.Signal) int {
	n.signal(s)
	return n.wait()
}

func (n *node) ended() bool {
	select {
	case <-n.exited:
		return true
	default:
		return false
	}
}

// freeze returns once the process stands still.
func (n *node) freeze() {
	n.signal(syscall.SIGSTOP)
	var status syscall.WaitStatus
	_, err := syscall.Wait4(n.cmd.Process.Pid, &status, syscall.WUNTRACED, nil)
	must(n.T, err)
}

// port also ends the node's name in the database.
func (n *node) port() string { return n.URL[strings.LastIndex(n.URL, ":"):] }

func (n *node) tail() string {
	text := n.log.String()
	return text[max(0, len(text)-3000):]
}

// A connection for each request, so that none is sent twice behind the model's back, and none holds up a stop.
var once = &http.Client{Timeout: 3 * time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}

// ask makes one request. No reply counts as a 503: either way, it may or may not have been carried out.
func (n *node) ask(route, body string, headers ...string) (status int, reply string) {
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequest(method, n.URL+path, strings.NewReader(body))
	if err != nil {
		panic(err)
	}
	req.Header.Set("Authorization", "Bearer "+n.Token)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	res, err := once.Do(req)
	if err != nil {
		return http.StatusServiceUnavailable, err.Error()
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	if err != nil {
		return http.StatusServiceUnavailable, err.Error()
	}
	return res.StatusCode, string(text)
}

// patiently waits a minute for a condition. It counts its tries, so time in which the machine stood still is not held against it.
func patiently(holds func() bool) bool {
	for try := range 1200 {
		if holds() {
			return true
		}
		time.Sleep(time.Duration(min(try+1, 50)) * time.Millisecond)
	}
	return false
}
