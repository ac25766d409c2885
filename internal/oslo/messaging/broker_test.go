package messaging

import (
	"sync"
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

// TestBroker shares one broker among all that need one.
func TestBroker(t *testing.T) {
	lab.Need(t)
	noLeaks(t)
	certificates := newCertificates(t)
	t.Setenv("RABBITMQ_ENABLED_PLUGINS", "rabbitmq_auth_mechanism_ssl")
	broker := lab.StartRabbitMQ(t, certificates.brokerSettings()...)
	run := func(name string, test func(*testing.T, *lab.RabbitMQ)) bool {
		return t.Run(name, func(t *testing.T) { test(t, broker) })
	}

	// These mostly wait, so all run at once, however few the cores.
	var together sync.WaitGroup
	for name, test := range map[string]func(*testing.T, *lab.RabbitMQ){
		"ConcurrentCallsGetTheirOwnResults": concurrentCallsGetTheirOwnResults,
		"CallsAreAnAdministrators":          callsAreAnAdministrators,
		"OddRepliesQuoteNoKey":              oddRepliesQuoteNoKey,
		"NoConsumerIsNoTimeout":             noConsumerIsNoTimeout,
		"ServerGoesDuringACall":             serverGoesDuringACall,
		"TimeoutDoublesPerMethod":           timeoutDoublesPerMethod,
		"CancelAndCloseEndACall":            cancelAndCloseEndACall,
		"EveryCallIsAnswered":               everyCallIsAnswered,
		"CastsRunOnceInOrder":               castsRunOnceInOrder,
		"QuorumQueuesAreAsPythonDeclares":   quorumQueuesAreAsPythonDeclares,
		"QueueLeftWithOtherFlags":           queueLeftWithOtherFlags,
		"DeletedQueuesComeBack":             deletedQueuesComeBack,
		"Failover":                          failover,
		"OutageIsLoggedOnce":                outageIsLoggedOnce,
		"CutConnectionFailsACall":           cutConnectionFailsACall,
		"SilentConnectionFailsACall":        silentConnectionFailsACall,
		"Login":                             login,
		"TLS":                               certificates.test,
	} {
		together.Go(func() { run(name, test) })
	}
	together.Wait()

	// These upset the whole broker.
	if run("BlockedBroker", blockedBroker) {
		run("FieldReport40BindingLostInARestart", fieldReport40)
	}
}
