"""A Ray cluster on loopback that contacts nothing else.

Left to itself, Ray looks outwards in three ways. It finds its address by a route to a public name
server. Its API server, which runs even with no dashboard and no usage statistics, asks the clouds'
metadata services who hosts it. And on a machine with TPUs it asks Google's.

As a program, it runs a Python file with such a cluster in place of the one that ray.init() starts.
"""

import contextlib
import os
import runpy
import sys
import tempfile
from secrets import token_hex
from unittest import mock

ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this keeps nodes on loopback.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_enable_metrics_collection": "0",
}
NODE = {
    "node_ip_address": "127.0.0.1",
    "num_gpus": 0,
    "resources": {"TPU": 0},
    "object_store_memory": 80 << 20,
    "include_dashboard": False,
    "include_log_monitor": False,
}


@contextlib.contextmanager
def local_cluster(workers):
    """Connects to a head that runs nothing, and this many nodes of one core each."""
    assert "ray" not in sys.modules, "Ray reads its environment as it is imported"
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, ENVIRONMENT, RAY_TMPDIR=folder, RAY_AUTH_TOKEN=token_hex()),
    ):
        import ray
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            with mock.patch("ray._private.node.Node.start_api_server"):
                cluster.add_node(num_cpus=0, no_monitor=True, **NODE)
            for _ in range(workers):
                cluster.add_node(num_cpus=1, **NODE)
            ray.init(address=cluster.address, _node_ip_address="127.0.0.1", log_to_driver=False)
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()


if __name__ == "__main__":
    with local_cluster(2), mock.patch("ray.init"):
        runpy.run_path(sys.argv[1], run_name="__main__")
