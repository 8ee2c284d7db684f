"""Starts `sim-dst serve` on loopback, and plays conversations against it as fast as it answers. Linux only."""

import asyncio
import json
import resource
import socket
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import aiohttp

CONNECTIONS = 16  # enough that each worker gets some
WORKERS = 2

Record = dict[str, Any]


def serve_under_load(command: list[str], dialogues: list[Record], seconds: float) -> Record:
    """The client shares the cores with the service. Growth is counted from the first fifth of the run."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*command, "--port", str(port), "--workers", str(WORKERS)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            ready = (line for line in server.stderr or () if "startup complete" in line)
            if len(list(islice(ready, WORKERS))) < WORKERS:
                raise RuntimeError(f"{' '.join(command)} did not start")
            return asyncio.run(_load(f"http://127.0.0.1:{port}", server.pid, cycle(dialogues), seconds))
        finally:
            server.terminate()


async def _load(address: str, server: int, dialogues: Iterator[Record], seconds: float) -> Record:
    waits: list[float] = []
    statuses: Counter[int] = Counter()
    started = time.perf_counter()

    async def converse(client: aiohttp.ClientSession) -> None:
        while time.perf_counter() - started < seconds:
            session = None
            for turn in next(dialogues)["turns"]:
                request = {name: turn.get(name) for name in ("user", "system", "system_acts")}
                sent = time.perf_counter()
                async with client.post("/track", json={**request, "session": session}) as response:
                    body = await response.read()
                waits.append(time.perf_counter() - sent)
                statuses[response.status] += 1
                session = json.loads(body)["session"] if response.ok else None

    async with aiohttp.ClientSession(address) as client:
        users = asyncio.gather(*(converse(client) for _ in range(CONNECTIONS)))
        await asyncio.sleep(seconds / 5)
        warm = _megabytes(server)
        await users
    return {
        "turns/s": len(waits) / (time.perf_counter() - started),
        "median ms": 1e3 * statistics.median(waits),
        "errors": len(waits) - statuses[200],
        "MB": warm,
        "growth MB": _megabytes(server) - warm,
    }


def _megabytes(process: int) -> float:
    """The resident memory of a process and its children."""
    own = int(Path(f"/proc/{process}/statm").read_text().split()[1]) * resource.getpagesize() / 1e6
    children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
    return own + sum(_megabytes(int(child)) for child in children)
