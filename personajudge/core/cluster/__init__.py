"""Spreading a run over a Dask cluster. Dask is imported only once a scheduler is named.

Each worker runs one task for the whole run, and is handed jobs. The cache and the limits stay with
the client, which the workers reach through queues on the scheduler.
"""

from personajudge.core.cluster.dispatch import Cluster, open_cluster

__all__ = ["Cluster", "open_cluster"]
