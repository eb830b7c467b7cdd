"""Reaching a cluster, and finding what it has."""

import math
import socket
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

import distributed
from distributed.comm import parse_address, parse_host_port

import cofacet

#: The bytes that a worker uses, and its limit.
Memory = tuple[float, float]

_ANSWER_SECONDS = 3
_GREETING_SECONDS = 10
_DEFAULT_PORT = 8786


def connect(address: str) -> distributed.Client:
    """Return a client of the scheduler at `address`, such as ``tcp://10.0.0.5:8786``.

    Unlike ``Client(address)``, it fails at once if nothing listens there, and checks that there
    are workers and that they have this version of cofacet. Close it, or use it in ``with``.

    Raises
    ------
    ValueError
        If it is no address.
    ConnectionError
        If no scheduler answers, or its workers cannot do the work.
    """
    scheme, host, port = _parse(address)
    host_and_port = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    try:
        # Dask would keep trying a closed port until its time is up.
        socket.create_connection((host, port), _ANSWER_SECONDS).close()
        client = distributed.Client(f"{scheme}://{host_and_port}", timeout=_GREETING_SECONDS)
    except (OSError, TypeError, UnicodeError) as error:  # TypeError: TLS is not set up.
        cause = getattr(error, "strerror", None) or error
        raise ConnectionError(
            f"No Dask scheduler answers at {address} ({cause}). Check the address, or start one "
            "there with: dask scheduler"
        ) from None
    try:
        _check_workers(client, address)
    except BaseException:
        client.close()
        raise
    return client


@contextmanager
def explaining_losses() -> Iterator[None]:
    """Turn Dask's own failures into errors that a command can show."""
    try:
        yield
    except distributed.KilledWorker as error:
        raise MemoryError(
            f"Workers kept dying on {error.task}, perhaps for lack of memory. See their logs."
        ) from None
    except CancelledError as error:
        raise ConnectionError(f"The cluster gave up the work: {error}") from None


def current_client() -> distributed.Client | None:
    try:
        return distributed.get_client()
    except ValueError:
        return None


def as_client(client: Any) -> distributed.Client:
    """That client, or for None the current one."""
    if client is None and (client := current_client()) is None:
        raise ValueError(
            "There is no Dask client. Make one first: distributed.Client() for workers on this "
            "machine, or cofacet.dask.connect(address) for a cluster."
        )
    if not isinstance(client, distributed.Client):
        raise ValueError(
            f"client must be a distributed.Client, got {client!r}. For an address, pass "
            "cofacet.dask.connect(address)."
        )
    return client


def count_threads(client: distributed.Client | None) -> int:
    """At least 1, since a cluster may start its workers only once there is work."""
    return cofacet.get_threads() if client is None else max(sum(client.nthreads().values()), 1)


def worker_memories(client: distributed.Client) -> list[Memory]:
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    return [(w["metrics"].get("memory", 0), w["memory_limit"] or math.inf) for w in workers]


def _parse(address: str) -> tuple[str, str, int]:
    try:
        scheme, place = parse_address(address)
        host, port = parse_host_port(place, _DEFAULT_PORT)
    except (TypeError, ValueError):
        scheme, host, port = "", "", 0
    if scheme not in ("tcp", "tls") or not host or not 0 < port < 2**16:
        raise ValueError(
            f"{address!r} is not the address of a scheduler. Write it as HOST:PORT, "
            "tcp://HOST:PORT or tls://HOST:PORT."
        )
    return scheme, host, port


def _version() -> str:
    return cofacet.__version__


def _check_workers(client: distributed.Client, address: str) -> None:
    versions = client.run(_version, on_error="return")
    if not versions:
        raise ConnectionError(
            f"The scheduler at {address} has no workers. Start some with: dask worker {address}"
        )
    for worker, version in versions.items():
        if version != _version():
            has = f"has cofacet {version}" if isinstance(version, str) else f"says: {version}"
            raise ConnectionError(
                f"The worker at {worker} {has}. Install cofacet {_version()} with its extra dask "
                "on the scheduler and on every worker."
            )
