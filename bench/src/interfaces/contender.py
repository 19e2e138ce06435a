"""Answers an empty line with one exchange's times, and THREADS COUNT with a batch's, in µs."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter

import ringless

ALGORITHM = ringless.Algorithm(sys.argv[1])


def exchange() -> list[float]:
    start = perf_counter()
    key = ringless.PrivateKey.generate(ALGORITHM)
    public = key.public_key().public_bytes_raw()
    generated = perf_counter()
    secret, ciphertext = ringless.PublicKey.from_public_bytes(ALGORITHM, public).encapsulate()
    encapsulated = perf_counter()
    recovered = key.decapsulate(ciphertext)
    del key
    end = perf_counter()
    if recovered != secret:
        raise RuntimeError("Python disagrees with itself")
    return [1e6 * (generated - start), 1e6 * (encapsulated - generated), 1e6 * (end - encapsulated)]


def on_threads(threads: int, count: int) -> float:
    start = perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda _: [exchange() for _ in range(count)], range(threads)))
    return 1e6 * (perf_counter() - start)


for line in sys.stdin:
    answer = on_threads(*map(int, line.split())) if line.strip() else exchange()
    print(json.dumps(answer), flush=True)
