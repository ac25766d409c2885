// Package messaging speaks oslo.messaging's RPC over RabbitMQ, as caller and as
// server.
//
// Requests can carry tokens and replies carry keys, so no error or log line of
// this package quotes a body. A message may be 128 MiB at most, packed or
// unpacked; RabbitMQ 4 stops at 16 MiB unless it is told otherwise.
package messaging
