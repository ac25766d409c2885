# neutron-periodic-workers, with a connection to OVN.
#
# In 2025.1 that program runs the check for dead VPN agents, but only API, RPC and
# maintenance workers connect to OVN and so know of any agent. The check therefore
# finds none. This announces the process as an RPC worker, and changes nothing else.
import neutron.cmd.eventlet  # first, because it patches the standard library

from neutron import manager, server, service
from neutron.server import periodic_eventlet
from neutron_lib.callbacks import events, registry, resources


def run():
    manager.init()
    registry.publish(resources.PROCESS, events.AFTER_INIT, service.RpcWorker([]).start)
    periodic_eventlet.eventlet_periodic_workers()


server.boot_server(run)
