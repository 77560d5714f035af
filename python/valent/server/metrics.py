"""What /metrics reports."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "valent_requests", "Scoring requests, by status", ["status"], registry=registry
        )
        self.latency = Histogram(
            "valent_request_latency_seconds",
            "Time to answer an accepted scoring request",
            buckets=[0.00025 * 2**power for power in range(18)],
            registry=registry,
        )
        self.batch_size = Histogram(
            "valent_batch_size",
            "Texts in a batch",
            buckets=[2**power for power in range(13)],
            registry=registry,
        )
        self.queue_depth = Gauge(
            "valent_queue_depth", "Requests that wait for the model", registry=registry
        )
