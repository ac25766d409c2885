package cloud

import (
	"bufio"
	"fmt"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/plumbline/plumbline/internal/lab"
)

const pingEvery = 50 * time.Millisecond

// Ping is a guest's steady ping.
type Ping struct {
	stop func()

	mu       sync.Mutex
	answered map[int]bool // by sequence number
	latest   int
}

// StartPing waits until the address answers, and then pings it 20 times a second.
func (g Guest) StartPing(t testing.TB, address string) *Ping {
	t.Helper()
	lab.Eventually(t, "traffic to "+address, g.Reaches(address))
	cmd := exec.Command("ip", "netns", "exec", string(g), "ping", "-ni", fmt.Sprint(pingEvery.Seconds()), address)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())

	p := &Ping{answered: map[int]bool{}}
	var reader sync.WaitGroup
	reader.Go(func() {
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			var sequence int
			if _, err := fmt.Sscanf(lines.Text(), "64 bytes from "+address+": icmp_seq=%d", &sequence); err == nil {
				p.mu.Lock()
				p.answered[sequence], p.latest = true, max(p.latest, sequence)
				p.mu.Unlock()
			}
		}
	})
	p.stop = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		reader.Wait()
		_ = cmd.Wait()
	})
	t.Cleanup(p.stop)
	p.awaitAnswers(t, 1)
	return p
}

func (p *Ping) count() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.answered)
}

func (p *Ping) awaitAnswers(t testing.TB, more int) {
	t.Helper()
	want := p.count() + more
	Await(t, "the ping's answers", func() error {
		if got := p.count(); got < want {
			return fmt.Errorf("%d have come, want %d", got, want)
		}
		return nil
	})
}

// Loss is what a ping has missed.
type Loss struct{ Lost, Sent int }

// Gap is the time for which no answers came, in all.
func (l Loss) Gap() time.Duration { return time.Duration(l.Lost) * pingEvery }

func (l Loss) String() string {
	return fmt.Sprintf("%d of %d pings lost (%v)", l.Lost, l.Sent, l.Gap())
}

// End waits for another second's worth of answers, and ends the ping.
func (p *Ping) End(t testing.TB) Loss {
	t.Helper()
	p.awaitAnswers(t, int(time.Second/pingEvery))
	p.stop()
	return Loss{Lost: p.latest - len(p.answered), Sent: p.latest}
}
