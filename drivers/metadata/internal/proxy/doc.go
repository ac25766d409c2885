// Package proxy is the one process that answers the guests of all networks, and
// the [Client] by which the agent steers it.
//
// It never enters a namespace and knows nothing of OVN. The agent opens each
// network's sockets and hands them over, with the guests that may ask there. So
// it needs no privilege, and goes on whatever becomes of the agent or of OVN.
//
// The traps that it guards against:
//   - Nova believes the headers that it gets, so none of a guest's is passed on.
//   - A guest can claim another's address, or succeed it while the agent is away.
//     So the agent pins each address to its port's MAC.
//   - Guests share the process and Nova, so each has bounds of its own.
package proxy
