// Package traffic holds what the cloud emulators share: the record of their traffic, and injected faults.
package traffic

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Fault makes requests fail.
type Fault struct {
	// Operation and Machine narrow it down. Empty matches all but requests for credentials.
	Operation, Machine string
	// Times is how many requests fail. Zero means all.
	Times int
	// Status is the HTTP status. Zero drops the connection with no answer.
	Status        int
	Code, Message string
	RetryAfter    time.Duration
}

// SignIn is the operation of a request for credentials.
const SignIn = "token"

// Request is one request that reached an emulator.
type Request struct {
	Operation, Machine string
	At                 time.Time
}

// Log records an emulator's traffic and holds its faults. The zero value is ready for concurrent use.
type Log struct {
	mu       sync.Mutex
	requests []Request
	commands map[string]int
	replies  []*strings.Builder
	runs     []Run
	faults   []*Fault
	random   *rand.Rand
	percent  int
	choices  []Fault
}

// Inject adds a fault. The earliest that matches a request applies.
func (l *Log) Inject(fault Fault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.faults = append(l.faults, &fault)
}

// FailRandomly makes a share of the requests, other than those for credentials, meet one of the faults.
// With none given, they meet a 500, a 503 or a dropped connection.
func (l *Log) FailRandomly(percent int, seed uint64, faults ...Fault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(faults) == 0 {
		faults = []Fault{
			{Status: http.StatusInternalServerError, Code: "InternalError", Message: "An internal error occurred."},
			{Status: http.StatusServiceUnavailable, Code: "ServiceUnavailable", Message: "The service is unavailable."},
			{},
		}
	}
	l.random, l.percent, l.choices = rand.New(rand.NewPCG(seed, 0)), percent, faults
}

// Heal removes all faults.
func (l *Log) Heal() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.faults, l.percent = nil, 0
}

// Arrive records a request, and returns the fault that it meets, if any.
func (l *Log) Arrive(operation, machine string) *Fault {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests = append(l.requests, Request{Operation: operation, Machine: machine, At: time.Now()})
	for i, fault := range l.faults {
		if (fault.Operation == operation || fault.Operation == "" && operation != SignIn) && (fault.Machine == "" || fault.Machine == machine) {
			if fault.Times--; fault.Times == 0 {
				l.faults = slices.Delete(l.faults, i, i+1)
			}
			return new(*fault)
		}
	}
	if operation != SignIn && l.percent > 0 && l.random.IntN(100) < l.percent {
		return new(l.choices[l.random.IntN(len(l.choices))])
	}
	return nil
}

// Requests returns all requests so far, in order.
func (l *Log) Requests() []Request {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.requests)
}

// Calls counts the requests about a machine, or about any machine if the name is empty.
func (l *Log) Calls(machine string) (n int) {
	for _, request := range l.Requests() {
		if request.Machine != "" && (machine == "" || request.Machine == machine) {
			n++
		}
	}
	return n
}

// Started records that a command was accepted.
func (l *Log) Started(machine string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.commands == nil {
		l.commands = map[string]int{}
	}
	l.commands[machine]++
	l.commands[""]++
}

// Commands counts the commands accepted for a machine, or for all if the name is empty.
func (l *Log) Commands(machine string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.commands[machine]
}

// Replies returns all that is readable in the body of each reply sent.
func (l *Log) Replies() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var replies []string
	for _, reply := range l.replies {
		replies = append(replies, Readable(reply.String()))
	}
	return replies
}

// Recording returns a handler that keeps the replies of next, before their client can see them.
func (l *Log) Recording(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tee := &teeWriter{ResponseWriter: w, log: l, body: &strings.Builder{}}
		l.mu.Lock()
		l.replies = append(l.replies, tee.body)
		l.mu.Unlock()
		next.ServeHTTP(tee, r)
	})
}

type teeWriter struct {
	http.ResponseWriter
	log  *Log
	body *strings.Builder
}

func (t *teeWriter) Write(p []byte) (int, error) {
	t.log.mu.Lock()
	t.body.Write(p)
	t.log.mu.Unlock()
	return t.ResponseWriter.Write(p)
}
