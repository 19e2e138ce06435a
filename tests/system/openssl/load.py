"""load.py PORT CA COUNT [PID]: makes full handshakes from 32 threads, and tallies the pages.

Given nginx's PID, it reloads nginx at every thousandth connection.
"""

import json
import os
import signal
import ssl
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from client import fetch

port, ca, count, *master = sys.argv[1:]
context = ssl.create_default_context(cafile=ca)


def connect(number: int) -> str:
    if master and number % 1000 == 500:
        os.kill(int(master[0]), signal.SIGHUP)
    try:
        return fetch(context, int(port))[0].partition("\r\n\r\n")[2]
    except OSError as error:
        return repr(error)


with ThreadPoolExecutor(32) as pool:
    print(json.dumps(Counter(pool.map(connect, range(int(count))))))
