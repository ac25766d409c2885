package lab

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/plumbline/plumbline/internal/wait"
)

// replay stands in for Neutron's RPC server, with the replies that a real one
// gave. It shares no code with the program's client. The files in dir are its
// state: see the package comment.
type replay struct {
	t        testing.TB
	url, dir string
	mu       sync.Mutex // of the files that it writes
}

type envelope struct {
	Version string `json:"oslo.version"`
	Message string `json:"oslo.message"`
}

type replayRequest struct {
	Method  string `json:"method"`
	ID      string `json:"_msg_id"`
	ReplyTo string `json:"_reply_q"`
	Admin   bool   `json:"_context_is_admin"`
	Args    struct {
		Router string         `json:"router_id"`
		Subnet string         `json:"subnet_id"`
		Status []statusUpdate `json:"status"`
	} `json:"args"`
}

type replayReply struct {
	ID      string          `json:"_msg_id"`
	Unique  string          `json:"_unique_id"`
	Result  json.RawMessage `json:"result"`
	Failure *string         `json:"failure"`
	Ending  bool            `json:"ending"`
}

type statusUpdate struct {
	ID          string                  `json:"id"`
	Status      string                  `json:"status"`
	EndsPending bool                    `json:"updated_pending_status"`
	Connections map[string]statusUpdate `json:"ipsec_site_connections"`
}

// serve answers until ctx ends, through any restart of the broker.
func (r *replay) serve(ctx context.Context) {
	for ok := true; ok; ok = wait.For(ctx, 50*time.Millisecond) {
		_ = r.withChannel(func(ch *amqp.Channel) error {
			defer context.AfterFunc(ctx, func() { _ = ch.Close() })()
			if _, err := ch.QueueDeclare("ipsec_driver", false, false, false, false, nil); err != nil {
				return err
			} else if err := ch.QueueBind("ipsec_driver", "ipsec_driver", "neutron", false, nil); err != nil {
				return err
			}
			deliveries, err := ch.Consume("ipsec_driver", "", true, false, false, false, nil)
			if err != nil {
				return err
			}
			for d := range deliveries {
				go r.answer(ctx, ch, d.Body)
			}
			return nil
		})
	}
}

func (r *replay) withChannel(use func(*amqp.Channel) error) error {
	conn, err := amqp.Dial(r.url)
	if err != nil {
		return err
	}
	defer conn.Close()
	ch, err := conn.Channel()
	if err != nil {
		return err
	} else if err := ch.ExchangeDeclare("neutron", "topic", false, false, false, false, nil); err != nil {
		return err
	}
	return use(ch)
}

func unwrap(body []byte, into any) error {
	var e envelope
	if err := json.Unmarshal(body, &e); err != nil {
		return err
	}
	return json.Unmarshal([]byte(e.Message), into)
}

func publish(ch *amqp.Channel, exchange, key string, body []byte) error {
	return ch.PublishWithContext(context.Background(), exchange, key, false, false, amqp.Publishing{ContentType: "application/json", ContentEncoding: "utf-8", Body: body})
}

func (r *replay) answer(ctx context.Context, ch *amqp.Channel, body []byte) {
	var request replayRequest
	if err := unwrap(body, &request); err != nil {
		r.t.Errorf("the agent sent what a server cannot read: %v", err)
		return
	}
	r.log(request.Method)
	for r.has("hold") && wait.For(ctx, 10*time.Millisecond) {
		continue
	}
	reply := replayReply{ID: request.ID, Unique: rand.Text(), Ending: true}
	var err error
	if reply.Result, err = r.result(request); err != nil {
		reply.Result, reply.Failure = nil, new(`{"class": "DBConnectionError", "module": "oslo_db.exception", "message": "it is gone", "tb": [], "args": [], "kwargs": {}}`)
	}
	message, _ := json.Marshal(reply)
	body, _ = json.Marshal(envelope{"2.0", string(message)})
	_ = publish(ch, "", request.ReplyTo, body) // The broker may have been stopped.
}

func (r *replay) has(name string) bool {
	_, err := os.Stat(filepath.Join(r.dir, name))
	return err == nil
}

func (r *replay) log(line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if file, err := os.OpenFile(filepath.Join(r.dir, "calls"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(file, line)
		_ = file.Close()
	}
}

func (r *replay) result(request replayRequest) (json.RawMessage, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	read := func(name string) (json.RawMessage, error) { return os.ReadFile(filepath.Join(r.dir, name+".json")) }
	switch request.Method {
	case "get_vpn_services_on_host":
		return r.services()
	case "get_vpn_transit_network_details":
		return read("transit-" + request.Args.Router)
	case "get_subnet_info":
		return read("subnet-" + request.Args.Subnet)
	}
	for _, service := range request.Args.Status {
		if request.Admin { // To any other context the rows look missing.
			r.setStatus(service.ID, service)
			for id, conn := range service.Connections {
				r.setStatus(id, conn)
			}
		}
	}
	return nil, nil
}

func (r *replay) setStatus(id string, update statusUpdate) {
	if path := filepath.Join("status", id); update.EndsPending || r.has(path) {
		_ = os.WriteFile(filepath.Join(r.dir, path), []byte(update.Status), 0o600) // A script that waits for it fails.
	}
}

// record is an object of a reply, whose other keys pass through as they are.
type record map[string]json.RawMessage

func (rec record) text(key string) (text string) {
	_ = json.Unmarshal(rec[key], &text)
	return text
}

func (rec record) connections() (conns []record) {
	_ = json.Unmarshal(rec["ipsec_site_connections"], &conns)
	return conns
}

func (r *replay) recordedServices() (services []record, err error) {
	text, err := os.ReadFile(filepath.Join(r.dir, "services.json"))
	if err == nil {
		err = json.Unmarshal(text, &services)
	}
	return services, err
}

func (r *replay) services() (json.RawMessage, error) {
	services, err := r.recordedServices()
	if err != nil {
		return nil, err
	}
	update := func(rec record) {
		if status, err := os.ReadFile(filepath.Join(r.dir, "status", rec.text("id"))); err == nil {
			rec["status"], _ = json.Marshal(string(status))
		}
	}
	hosted := []record{}
	for _, service := range services {
		conns := service.connections()
		for _, rec := range append(slices.Clip(conns), service) {
			update(rec)
		}
		if service["ipsec_site_connections"], _ = json.Marshal(conns); !r.has("without-" + service.text("router_id")) {
			hosted = append(hosted, service)
		}
	}
	return json.Marshal(hosted)
}

var (
	uuidPattern   = regexp.MustCompile(`(router\\": \{\\"id|router_ids?)(\\": \[?\\")[0-9a-f-]{36}`)
	uniquePattern = regexp.MustCompile(`(_unique_id\\": \\")\w+`)
)

// notify sends a recorded message again, about another router. It waits for the answer to a call.
func (r *replay) notify(name, router string, times int) {
	recorded, err := os.ReadFile(filepath.Join(r.dir, name+".json"))
	must(r.t, err)
	var request replayRequest
	must(r.t, unwrap(recorded, &request))
	must(r.t, r.withChannel(func(ch *amqp.Channel) error {
		if request.ID != "" {
			if _, err := ch.QueueDeclare(request.ReplyTo, false, false, true, false, nil); err != nil {
				return err
			}
		}
		for range times {
			body := uniquePattern.ReplaceAll(uuidPattern.ReplaceAll(recorded, []byte("${1}${2}"+router)), []byte("${1}"+rand.Text()))
			if err := publish(ch, "neutron", "ipsec_agent."+OVNHostname, body); err != nil || request.ID == "" {
				must(r.t, err)
				continue
			}
			Eventually(r.t, "the agent's answer", func() error {
				var reply replayReply
				if d, _, _ := ch.Get(request.ReplyTo, true); unwrap(d.Body, &reply) != nil || !reply.Ending || reply.Failure != nil {
					return fmt.Errorf("it is %q", d.Body)
				}
				return nil
			})
		}
		return nil
	}))
}
