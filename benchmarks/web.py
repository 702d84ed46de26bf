"""A bounded load on a server of our own, on loopback.

python benchmarks/web.py REWRITER GENERATOR SENTENCES.txt LABEL
"""

import asyncio
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from time import perf_counter

import httpx
import numpy as np

CLIENTS = 32


async def measure(address, process, sentences, label):
    def megabytes():
        return (
            int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1])
            // 1024
        )

    limits = httpx.Limits(max_connections=None)
    async with httpx.AsyncClient(
        base_url=f"{address}api/runs", timeout=120, limits=limits, trust_env=False
    ) as client:

        async def ask(path, body):
            start = perf_counter()
            response = await client.post(path, json=body)
            return response.status_code, response.text, 1000 * (perf_counter() - start)

        async def in_turn(requests):
            return [await ask(*each) for each in requests]

        rewrites = [
            ("/0/rewrite", {"text": text, "to": label, "top": 4}) for text in sentences[:96]
        ]
        requests = rewrites + [("/1/generate", {"seed": seed}) for seed in range(96)]
        await ask(*rewrites[0])
        serial = await in_turn(requests)
        for name, part in (
            ("rewrite, with 3 alternatives", serial[:96]),
            ("10 samples", serial[96:]),
        ):
            middle, high = np.percentile([each[2] for each in part], [50, 95])
            print(f"Idle, {name}: median {middle:.0f} ms, 95th percentile {high:.0f} ms")
        for _ in range(4):
            found = await asyncio.gather(*(in_turn(requests[n::CLIENTS]) for n in range(CLIENTS)))
            pairs = [
                pair
                for n in range(CLIENTS)
                for pair in zip(found[n], serial[n::CLIENTS], strict=True)
            ]
            same = sum(own[0] == 200 and own[1] == alone[1] for own, alone in pairs)
            print(
                f"{CLIENTS} clients: {same} of {len(pairs)} answers as when alone; {megabytes()} MB"
            )
        burst = await asyncio.gather(*(ask(*each) for each in rewrites))
        refused = [each[2] for each in burst if each[0] == 503]
        statuses = dict(Counter(each[0] for each in burst))
        print(f"{len(burst)} at once: {statuses}; the slowest 503 took {max(refused):.0f} ms")


def main(rewriter, generator, sentences, label):
    command = [sys.executable, "-m", "counterfoil", "serve", rewriter, generator, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stderr.readline().split()[1]
            asyncio.run(
                measure(address, server.pid, Path(sentences).read_text().splitlines(), label)
            )
        finally:
            server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
